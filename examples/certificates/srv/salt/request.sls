/etc/example-tls:
  file.directory:
    - mode: '0700'

key and request:
  cmd.run:
    - name: openssl req -new -newkey ed25519 -nodes -subj /CN=request -keyout host.key -out host.csr
    - cwd: /etc/example-tls
    - creates: /etc/example-tls/host.csr
    - require:
      - file: /etc/example-tls
