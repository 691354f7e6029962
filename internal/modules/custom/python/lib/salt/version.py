__version__ = __grains__["saltversion"]
__version_info__ = tuple(__grains__["saltversioninfo"])
