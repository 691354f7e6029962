"""The helper's end of the link to Pinch. It is run first, and fetches all other code over the link."""
import collections.abc
import importlib.machinery
import itertools
import json
import linecache
import math
import os
import queue
import sys
import threading
import types

CONTAINERS = {"list": list, "tuple": tuple, "set": set}
TREE_FOLDERS = ("_utils", "_libs", "_modules", "_states", "_grains")
LOADED = "salt.loaded.ext."


class Refusal(Exception):
    """An error that Pinch answered with."""


def tag(value):
    """Spell a value as codec.go describes. Any other object becomes its text."""
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeError:
            return ["str", value.encode(errors="surrogateescape").hex()]
        return value
    if isinstance(value, float) and not math.isfinite(value):
        return ["float", repr(value)]
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return ["bytes", value.hex()]
    if isinstance(value, collections.abc.Mapping):
        return ["dict"] + [tag(part) for key, item in value.items() for part in (plain_key(key), item)]
    if isinstance(value, tuple):
        return ["tuple"] + [tag(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return ["set"] + [tag(plain_key(item)) for item in value]
    if isinstance(value, (list, range, collections.deque, collections.abc.MappingView, types.GeneratorType, map, filter, zip)):
        return ["list"] + [tag(item) for item in value]
    return tag(str(value))


def plain_key(key):
    if isinstance(key, tuple):
        return tuple(plain_key(part) for part in key)
    return key if key is None or isinstance(key, (str, bytes, int, float)) else str(key)


def untag(value):
    if not isinstance(value, list):
        return value
    kind, items = value[0], [untag(item) for item in value[1:]]
    if kind == "dict":
        return dict(zip(items[::2], items[1::2]))
    if kind in CONTAINERS:
        return CONTAINERS[kind](items)
    if kind == "float":
        return float(items[0])
    raw = bytes.fromhex(items[0])
    return raw if kind == "bytes" else raw.decode(errors="surrogateescape")


class Request:
    """One call from Pinch, with what its code has read from, and written to, grains, pillar and options."""

    def __init__(self, number):
        self.number, self.read, self.written = number, {}, {}


class Link:
    def __init__(self):
        # Modules and their children keep standard input and output to themselves.
        self.input, self.output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.writing, self.numbers, self.waiting = threading.Lock(), itertools.count(1), {}
        self.local, self.active = threading.local(), []
        self.idle, self.for_main = threading.Lock(), queue.Queue()

    def request(self):
        """The request that this thread serves. A module's own threads count as part of the latest."""
        return getattr(self.local, "request", None) or self.active[-1]

    def send(self, message):
        line = json.dumps(tag(message)).encode() + b"\n"
        with self.writing:
            self.output.write(line)
            self.output.flush()

    def ask(self, op, *args):
        number, answer = next(self.numbers), queue.Queue()
        self.waiting[number] = answer
        self.send({"id": number, "request": self.request().number, "op": op, "args": args})
        reply = answer.get()
        if "error" in reply:
            raise Refusal(reply["error"])
        return reply["value"]

    def listen(self):
        for line in self.input:
            message = untag(json.loads(line.decode()))
            if "reply" in message:
                self.waiting.pop(message["reply"]).put(message)
            elif self.idle.acquire(False):  # only the main thread may use signals
                self.for_main.put(message)
            else:
                threading.Thread(target=lambda m=message: self.reply(self.serve(m)), daemon=True).start()
        if self.active:
            os._exit(1)  # Pinch is gone, and no answer will come
        self.for_main.put(None)

    def serve(self, message):
        request = self.local.request = Request(message["id"])
        self.active.append(request)
        import pinch.ops

        try:
            return {"request": request.number, "value": untag(tag(getattr(pinch.ops, message["op"])(*message["args"])))}
        except BaseException as error:  # sys.exit() too fails just this call
            return {"request": request.number, "error": pinch.ops.describe(error)}
        finally:
            self.active.remove(request)

    def reply(self, answer):
        sys.stdout.flush()
        self.send(answer)

    def run(self):
        self.output.write(b"\n")  # ends whatever was printed before
        self.send({"request": 0})
        threading.Thread(target=self.listen, daemon=True).start()
        for message in iter(self.for_main.get, None):
            answer = self.serve(message)
            self.idle.release()
            self.reply(answer)


def execute(module, path, source):
    """Run source as a module, so that tracebacks can quote it."""
    text = source.decode(errors="replace") if isinstance(source, bytes) else source
    linecache.cache[path] = (len(text), None, text.splitlines(True), path)
    module.__file__ = path
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)


class Finder:
    """Imports modules from Pinch. The first finder has Pinch's own; the last has what the host's Python lacks."""

    def __init__(self, first):
        self.first = first

    def find_spec(self, name, path=None, target=None):
        stem = name.replace(".", "/")
        if self.first != (name.split(".")[0] in ("salt", "pinch")):
            return None
        if name.startswith("salt.loaded") and name.count(".") <= LOADED.count("."):
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        if name.startswith(LOADED):
            stems = ["_" + stem[len(LOADED):]]
        elif name.startswith(("salt.modules.", "salt.states.")):
            return importlib.machinery.ModuleSpec(name, sys.modules["pinch.dunders"].BuiltinLoader())
        else:
            stems = [stem] if self.first else [folder + "/" + stem for folder in TREE_FOLDERS] + [stem]
        found = link.ask("source", [stem + end for stem in stems for end in ("/__init__.py", ".py")])
        if found:
            return importlib.machinery.ModuleSpec(name, self, loader_state=found, is_package=found[0].endswith("/__init__.py"))
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        path, source = module.__spec__.loader_state
        if not module.__name__.startswith("pinch"):
            module.__dict__.update(sys.modules["pinch.dunders"].DUNDERS)
        execute(module, path, source)


link = Link()
sys.modules["pinch.link"] = sys.modules["__main__"]
sys.meta_path[:] = [Finder(first=True)] + sys.meta_path + [Finder(first=False)]
link.run()
