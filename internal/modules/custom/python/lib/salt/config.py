def minion_config(*args, **kwargs):
    return __opts__.copy()
