{% set server = grains['server'] %}

client-settings:
  file.managed:
    - name: /etc/lab/client.conf
    - makedirs: True
    - contents: |
        server = {{ server['hostname'] }} at {{ server['address'] }}:{{ server['port'] }}
        proxy = {{ grains['proxy']['hostname'] }} at {{ grains['proxy']['address'] }}
