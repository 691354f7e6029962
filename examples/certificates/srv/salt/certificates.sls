authority:
  salt.state:
    - tgt: ca
    - sls: authority

requests:
  salt.state:
    - tgt: 'web*'
    - sls: request

# A step of its own, because its template reads what the other two made.
certificates:
  salt.state:
    - tgt: 'web*'
    - sls: certificate
    - require: [authority, requests]
