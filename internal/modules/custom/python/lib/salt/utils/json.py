import functools
import json
from json import load, loads


def _plain(value):
    if hasattr(value, "value"):  # __grains__ and its like
        return value.value()
    raise TypeError("a {} cannot be written as JSON".format(type(value).__name__))


dump = functools.partial(json.dump, ensure_ascii=False, default=_plain)
dumps = functools.partial(json.dumps, ensure_ascii=False, default=_plain)
