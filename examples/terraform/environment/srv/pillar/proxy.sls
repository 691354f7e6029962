proxy:
  cache_size: 10G
