import functools


def alias_function(fun, name, doc=None):
    @functools.wraps(fun)
    def alias(*args, **kwargs):
        return fun(*args, **kwargs)

    alias.__name__, alias.__doc__ = name, doc or fun.__doc__
    return alias


def namespaced_function(function, global_dict, **ignored):
    alias = alias_function(function, function.__name__)
    alias.__module__ = global_dict["__name__"]
    return alias
