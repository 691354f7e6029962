"""What Pinch asks of the helper."""
import functools
import inspect
import logging
import os
import sys
import traceback
import types

from pinch import environ
from pinch.dunders import CONTEXT, DUNDERS, LOADED, Data
from pinch.link import LOADED as PACKAGE, execute, link

MODULES = {}
INITIALISED = set()
SOURCES = set()
NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Misuse(Exception):
    """A fault in how a function was called, rather than in the function."""


class Relay(logging.Handler):
    def emit(self, record):
        if link.active:
            link.ask("log", record.levelno, self.format(record))


def start(level):
    environ.exchange()
    logging.Logger.trace = logging.Logger.garbage = functools.partialmethod(logging.Logger.log, 5)
    logging.Logger.profile = functools.partialmethod(logging.Logger.log, 15)
    log = logging.Logger._log
    logging.Logger._log = lambda *args, exc_info_on_loglevel=None, **kwargs: log(*args, **kwargs)
    logging.root.addHandler(Relay())
    logging.root.setLevel(level)


def describe(error):
    """Return an error's text, with the last place in the tree's own code unless it was raised to be read."""
    if isinstance(error, Misuse) or any(cls.__name__ == "SaltException" for cls in type(error).__mro__):
        return str(error)
    logging.debug("%s", traceback.format_exc())
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError):
        places, text = places + [(error.filename or "", error.lineno)], error.msg
    own = ["{}:{}: ".format(*place) for place in places if place[0].startswith("salt://") or place[0] in SOURCES]
    return "{}{}: {}".format("".join(own[-1:]), type(error).__name__, text)


def new_module(name, path, source):
    module = sys.modules[name] = types.ModuleType(name)
    module.__dict__.update(DUNDERS)
    if path.endswith("/__init__.py"):
        module.__path__ = []
    SOURCES.add(path)
    execute(module, path, source)
    return module


def load(key, kind, stem, path, source):
    """Load a module, and return its names and each function's arguments, or else why it declines."""
    module = new_module(PACKAGE + kind + "." + stem, path, source)
    defaults = module.__opts__ if isinstance(module.__opts__, dict) else ()
    if kind != "grains":  # which set up a __salt__ of their own
        module.__dict__.update(DUNDERS)
    module.__opts__ = Data("opts", defaults)
    if "__init__" in module.__dict__:
        module.__dict__["__init__"](module.__opts__)
    name, reason = stem, None
    if hasattr(module, "__virtual__"):
        name = module.__virtual__()
        if isinstance(name, tuple):
            name, reason = name[0], name[1]
        if not name:
            return {"declined": str(reason or "its __virtual__() returned False")}
        if not isinstance(name, str):
            name = getattr(module, "__virtualname__", stem)
    MODULES[key], LOADED[key] = module, dict(exported(module))
    return {
        "names": [name] + list(getattr(module, "__virtual_aliases__", ())),
        "functions": {name: [p.name for p in parameters(function) if p.kind in NAMED] for name, function in LOADED[key].items()},
    }


def exported(module):
    aliases = getattr(module, "__func_alias__", {})
    for name in getattr(module, "__load__", dir(module)):
        function = getattr(module, name)
        own = inspect.isfunction(function) and (function.__module__.startswith(PACKAGE) or hasattr(function, "builtin_only"))
        if (own or isinstance(function, functools.partial)) and not name.startswith("_") and not getattr(function, "unavailable", False):
            yield aliases.get(name, name), function


def parameters(function):
    return list(inspect.signature(function).parameters.values())


@environ.shared()
def call(key, name, args, kwargs):
    """Call an execution function, and return its value and exit status."""
    function = LOADED[key][name]
    try:
        inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError as error:
        raise Misuse(error) from None
    CONTEXT.pop("retcode", None)
    result = function(*args, **kwargs)
    return [result, CONTEXT.pop("retcode", 0)]


@environ.shared()
def state(key, name, args, low, umask):
    """Call a state function. Of the engine's own arguments, which low has too, it gets those that it names."""
    functions = LOADED[key]
    for module in list(MODULES.values()):
        module.__dict__.update(__env__=low["__env__"], __low__=low, __instance_id__=str(id(link)))
    if "mod_init" in functions and key not in INITIALISED and functions["mod_init"](low):
        INITIALISED.add(key)
    signature = parameters(functions[name])
    named = [p for p in signature if p.kind in NAMED]
    kwargs = {p.name: args.get(p.name, low.get(p.name)) for p in named if p.name in args or p.name in low}
    missing = [p.name for p in named if p.default is p.empty and p.name not in kwargs]
    if missing:
        raise Misuse("{state}.{fun} needs the argument '{0}'".format(missing[0], **low))
    if any(p.kind is p.VAR_KEYWORD for p in signature):
        kwargs = dict(args, **kwargs)
    elif name != "mod_watch":
        for unknown in (arg for arg in args if arg not in kwargs):
            raise Misuse("{state}.{fun} has no argument '{0}'".format(unknown, **low))
    before = None if umask is None else os.umask(umask)
    try:
        return functions[name](**kwargs)
    finally:
        if before is not None:
            os.umask(before)


def grains(key, name):
    function = LOADED[key][name]
    offered = {"grains": DUNDERS["__grains__"], "proxy": None}
    return function(**{p.name: offered[p.name] for p in parameters(function) if p.name in offered})


@environ.shared()
def script(path, source, variables):
    """Return what run() does, in an SLS file or a template."""
    module = new_module(PACKAGE + "script", path, source)
    for name in ("salt", "grains", "pillar", "opts"):
        module.__dict__.setdefault(name, DUNDERS["__{}__".format(name)])
    module.__dict__.update(variables)
    if not callable(getattr(module, "run", None)):
        raise Misuse("it has no function run()")
    return module.run()


def roster(path, source, target, kind):
    loaded = load(path, "roster", os.path.basename(path)[: -len(".py")], path, source)
    if "declined" in loaded:
        raise Misuse("it declines to load: " + loaded["declined"])
    hosts = LOADED[path]["targets"](target, kind)
    return {"hosts": hosts, "matched": not CONTEXT.pop("pinch.unmatched", False)}
