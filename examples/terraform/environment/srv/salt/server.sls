server-settings:
  file.managed:
    - name: /etc/lab/server.conf
    - makedirs: True
    - mode: '0600'
    - show_changes: False
    - contents: |
        port = {{ pillar['server']['port'] }}
        admin_password = {{ pillar['server']['admin_password'] | json }}

# Terraform exports this grain, and hands it to the other machines.
server_port:
  grains.present:
    - value: {{ pillar['server']['port'] }}
