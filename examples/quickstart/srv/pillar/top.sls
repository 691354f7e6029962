base:
  '*':
    - site
  'role:db':
    - match: grain
    - database
