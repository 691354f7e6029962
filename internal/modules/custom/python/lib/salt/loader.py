def minion_mods(*args, **kwargs):
    return __salt__


def states(*args, **kwargs):
    return __states__


def utils(*args, **kwargs):
    return __utils__


def grains(*args, **kwargs):
    return __grains__.copy()
