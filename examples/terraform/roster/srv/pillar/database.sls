# Each salt_host's pillar is merged into this.
database:
  port: 5432
