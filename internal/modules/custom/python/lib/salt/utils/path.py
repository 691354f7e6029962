import os
from os import readlink, walk as os_walk
from os.path import islink


def which(exe=None):
    return __salt__["cmd.which"](exe) if exe else None


def which_bin(exes):
    return next(filter(None, map(which, exes)), None)


def join(first, *rest):
    return os.path.normpath(os.path.join(first, *(part.lstrip(os.sep) for part in rest)))


def expand(path):
    return os.path.abspath(os.path.expanduser(os.path.expandvars(path)))
