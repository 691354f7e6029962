{#- Everything goes under the login's home, so this needs no root. #}
{%- set folder = salt['environ.get']('HOME') ~ '/' ~ pillar.site.name %}

site-folder:
  file.directory:
    - name: {{ folder }}
    - mode: '0750'

site-settings:
  file.managed:
    - name: {{ folder }}/settings.conf
    - source: salt://site/settings.conf.j2
    - template: jinja
    - require:
      - file: site-folder

site-reload:
  cmd.run:
    - name: echo "reloading {{ pillar.site.name }}"
    - onchanges:
      - file: site-settings
