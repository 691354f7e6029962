import functools
import importlib
import sys

from salt import Package

sys.modules[__name__].__class__ = Package


def memoize(function):
    results = {}

    @functools.wraps(function)
    def remembered(*args, **kwargs):
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = function(*args, **kwargs)
        return results[key]

    return remembered


def _met(dependency):
    if not isinstance(dependency, str):
        return bool(dependency)
    try:
        return bool(importlib.import_module(dependency))
    except ImportError:
        return False


def depends(*dependencies, fallback_function=None):
    """Leave a function out of its module unless each dependency is true, or names a module that can be imported."""

    def decorate(function):
        if all(map(_met, dependencies)):
            return function
        function.unavailable = True
        return fallback_function or function

    return decorate


def identical_signature_wrapper(original, wrapper):
    return functools.wraps(original)(wrapper)
