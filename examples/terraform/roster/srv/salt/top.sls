base:
  'role:database':
    - match: grain
    - database
  'role:web':
    - match: grain
    - web
