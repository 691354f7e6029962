import functools

import salt.utils.path
from salt.exceptions import CommandNotFoundError


def which_bin(exes):
    def decorate(function):
        @functools.wraps(function)
        def checked(*args, **kwargs):
            if not salt.utils.path.which_bin(exes):
                raise CommandNotFoundError("{} is not installed".format(" or ".join(exes)))
            return function(*args, **kwargs)

        return checked

    return decorate


def which(exe):
    return which_bin([exe])
