/etc/example-ca:
  file.directory:
    - mode: '0700'

root certificate:
  cmd.run:
    - name: openssl req -x509 -newkey ed25519 -nodes -days 3650 -subj '/CN=Example CA' -keyout ca.key -out ca.crt
    - cwd: /etc/example-ca
    - creates: /etc/example-ca/ca.crt
    - require:
      - file: /etc/example-ca
