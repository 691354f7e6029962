proxy-settings:
  file.managed:
    - name: /etc/lab/proxy.conf
    - makedirs: True
    - contents: |
        upstream = {{ grains['server']['address'] }}:{{ grains['server']['port'] }}
        cache_size = {{ pillar['proxy']['cache_size'] }}
