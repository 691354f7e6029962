# What every way into a Windows host must converge. The pillar key `name` keeps the runs apart.
{% set name = pillar['name'] %}
{% set folder = 'C:\\Pinch tests\\' ~ name %}

folder:
  file.directory:
    - name: {{ folder }}
    - makedirs: True

page:
  file.managed:
    - name: {{ folder }}\café.txt
    - source: salt://converge/page.jinja
    - template: jinja
    - require:
      - file: folder

command:
  cmd.run:
    - name: echo ran>>"{{ folder }}\ran.txt"
    - creates: {{ folder }}\ran.txt
    - require:
      - file: folder

value:
  reg.present:
    - name: HKLM\SOFTWARE\Pinch tests
    - vname: {{ name }}
    - vdata: set by {{ grains['id'] }}
