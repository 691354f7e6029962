/etc/example-tls/ca.crt:
  file.managed:
    - contents: {{ salt['mine.get']('ca', 'ca_certificate').ca | json }}

{#- A published call also runs in a preview, so ask only when the certificate is missing or ends within 30 days. #}
{%- if salt['cmd.retcode']('openssl x509 -checkend 2592000 -in /etc/example-tls/host.crt', ignore_retcode=True) %}
{%- set request = salt['file.read']('/etc/example-tls/host.csr') %}
/etc/example-tls/host.crt:
  file.managed:
    - contents: {{ salt['publish.publish']('ca', 'ca.sign', [grains.id ~ '.example.test', request]).ca | json }}
{%- endif %}
