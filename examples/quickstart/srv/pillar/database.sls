site:
  port: 5432
