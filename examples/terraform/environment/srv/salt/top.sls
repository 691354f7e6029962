base:
  '*':
    - common
    - {{ grains['role'] }}
