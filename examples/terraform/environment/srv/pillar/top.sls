base:
  server:
    - server
  proxy:
    - proxy
