/etc/motd:
  file.managed:
    - contents: |
        {{ grains['id'] }} ({{ grains['os'] }} {{ grains['osrelease'] }})
        {{ pillar['motd'] }}
