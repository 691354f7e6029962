import sys

from salt import Package
from salt.exceptions import SaltException, SaltRenderError

sys.modules[__name__].__class__ = Package


class SerializationError(SaltException, RuntimeError):
    pass


class DeserializationError(SaltRenderError, RuntimeError):
    pass


def raising(kind, function):
    def call(*args, **kwargs):
        try:
            return function(*args, **kwargs)
        except Exception as error:
            raise kind(error) from None

    return call
