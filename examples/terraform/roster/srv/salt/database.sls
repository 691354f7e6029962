database-settings:
  file.managed:
    - name: /etc/shop/database.conf
    - makedirs: True
    - contents: |
        port = {{ pillar['database']['port'] }}
        allow = {{ pillar['database']['clients'] | join(' ') }}
