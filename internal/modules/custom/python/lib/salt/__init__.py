"""The parts of Salt's library that a tree's own modules commonly import, written for Pinch."""
import importlib
import sys
import types


class Package(types.ModuleType):
    """Imports a submodule when it is first named. Code relies on Salt having imported most of them already."""

    def __getattr__(self, name):
        if not name.startswith("__"):
            try:
                return importlib.import_module(self.__name__ + "." + name)
            except ImportError:
                pass
        raise AttributeError("Pinch has no {}.{}".format(self.__name__, name))


sys.modules[__name__].__class__ = Package
