server:
  port: 8443
