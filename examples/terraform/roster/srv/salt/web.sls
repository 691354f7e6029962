web-settings:
  file.managed:
    - name: /etc/shop/web.conf
    - makedirs: True
    - contents: |
        database = {{ pillar['database']['address'] }}:{{ pillar['database']['port'] }}
