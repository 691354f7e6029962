release {{ pillar.release }}:
  test.succeed_with_changes
