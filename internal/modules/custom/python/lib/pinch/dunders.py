"""__salt__, __grains__ and their like, which ask Pinch for what they hold."""
import collections.abc
import copy
import importlib
import types

from pinch import environ
from pinch.link import Refusal, link

# The functions of each module that is loaded, by the key that Pinch gave it.
LOADED = {}
GONE = object()


def ask(op, *args):
    try:
        return link.ask(op, *args)
    except Refusal as refusal:
        from salt.exceptions import CommandExecutionError

        raise CommandExecutionError(str(refusal)) from None


class Data(collections.abc.MutableMapping):
    """Grains, pillar or options. Each key is fetched when it is read; a write lasts until the call returns."""

    def __init__(self, name, defaults=()):
        self._name, self._defaults = name, dict(defaults)

    def __getitem__(self, key):
        request, place = link.request(), (self._name, key)
        if place not in request.written and place not in request.read:
            found = ask("item", self._name, key)
            request.read[place] = found[0] if found else self._defaults.get(key, GONE)
        item = request.written[place] if place in request.written else request.read[place]
        if item is GONE:
            raise KeyError(key)
        return item

    def __setitem__(self, key, item):
        link.request().written[self._name, key] = item

    def __delitem__(self, key):
        self[key]  # raises KeyError if it is missing
        self[key] = GONE

    def __iter__(self):
        keys = dict.fromkeys(ask("keys", self._name) + list(self._defaults))
        keys.update((key, item) for (name, key), item in link.request().written.items() if name == self._name)
        return iter([key for key, item in keys.items() if item is not GONE])

    def __len__(self):
        return sum(1 for _ in self)

    def value(self):
        return dict(self)

    copy = __copy__ = value

    def __deepcopy__(self, memo):
        return copy.deepcopy(dict(self), memo)

    def __repr__(self):
        return repr(dict(self))


class Context(dict):
    def value(self):
        return self


def builtin(kind, name):
    """Return a function that calls one of Pinch's own, or a program."""

    def call(*args, **kwargs):
        request = link.request()
        written = {key: item for (owner, key), item in request.written.items() if owner == "opts" and item is not GONE}
        try:
            with environ.shared():
                result, code = ask("call", kind, name, args, kwargs, written, call.builtin_only)
        finally:
            request.read.clear()  # the function may have changed a grain
        if code and name.startswith("state."):
            CONTEXT["retcode"] = code
        return result

    call.__name__, call.builtin_only = name.partition(".")[2], False
    return call


class Functions(collections.abc.Mapping):
    """__salt__ or __states__. A tree's own functions call each other directly, so any object can pass between them."""

    def __init__(self, kind):
        self._kind = kind

    def __getitem__(self, name):
        try:
            key = link.ask("find", self._kind, str(name))
        except Refusal:
            raise KeyError(name) from None
        return LOADED[key][name.partition(".")[2]] if key else builtin(self._kind, name)

    def __getattr__(self, module):
        if module.startswith("_"):
            raise AttributeError(module)
        return Namespace(self, module)

    def __iter__(self):
        return iter(ask("names", self._kind, False))

    def __len__(self):
        return sum(1 for _ in self)

    def __bool__(self):
        return True

    def value(self):
        return self


class Namespace:
    """salt.cmd, in salt.cmd.run()."""

    def __init__(self, functions, module):
        self._functions, self._module = functions, module

    def __getattr__(self, name):
        try:
            return self._functions[self._module + "." + name]
        except KeyError:
            raise AttributeError("the function '{}.{}' is not available".format(self._module, name)) from None


class Utils(dict):
    """__utils__: the tree's _utils, and then salt.utils."""

    def __missing__(self, name):
        module, _, function = name.partition(".")
        for package in ("salt.loaded.ext.utils.", "salt.utils."):
            try:
                return getattr(importlib.import_module(package + module), function)
            except ImportError as error:
                if error.name != package + module:
                    raise
            except AttributeError:
                pass
        raise KeyError(name)

    def __contains__(self, name):
        try:
            return bool(self[name])
        except KeyError:
            return False

    def value(self):
        return self


class BuiltinLoader:
    """Makes salt.modules.NAME and salt.states.NAME, whose functions are Pinch's own even where the tree overrides them."""

    FILE_NAMES = {
        "cmdmod": "cmd", "sysmod": "sys", "aptpkg": "pkg", "yumpkg": "pkg", "useradd": "user", "groupadd": "group",
        "linux_shadow": "shadow", "systemd_service": "service", "linux_sysctl": "sysctl",
    }

    def create_module(self, spec):
        _, kind, stem = spec.name.split(".", 2)
        prefix, module = self.FILE_NAMES.get(stem, stem) + ".", types.ModuleType(spec.name)
        names = [name for name in ask("names", kind, True) if name.startswith(prefix)]
        if not names:
            raise ImportError("Pinch has no " + spec.name, name=spec.name)
        for name in names:
            function = builtin(kind, name)
            function.builtin_only = True
            setattr(module, function.__name__, function)
        if stem == "cmdmod":  # grains modules use these, as Salt gives them no __salt__
            module._run_quiet, module._run_all_quiet, module._retcode_quiet = module.shell, shelled(module.run_all), shelled(module.retcode)
        return module

    def exec_module(self, module):
        pass


def shelled(function):
    return lambda *args, **kwargs: function(*args, **dict({"python_shell": True}, **kwargs))


CONTEXT = Context()
DUNDERS = {
    "__salt__": Functions("modules"),
    "__states__": Functions("states"),
    "__utils__": Utils(),
    "__grains__": Data("grains"),
    "__pillar__": Data("pillar"),
    "__opts__": Data("opts"),
    "__running__": Data("running"),
    "__context__": CONTEXT,
    "__proxy__": {},
}
