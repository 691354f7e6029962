network-settings:
  file.managed:
    - name: /etc/lab/network.conf
    - makedirs: True
    - contents: |
        domain = {{ grains['domain'] }}
        additional_network = {{ grains['additional_network'] }}
        additional_network_mask = {{ grains['additional_network_mask'] }}
