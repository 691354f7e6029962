from collections.abc import Mapping

from pinch.link import link


def is_true(value=None):
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def _convert(data, leaf, keep_tuples):
    if isinstance(data, Mapping):
        return {_convert(key, leaf, True): _convert(item, leaf, keep_tuples) for key, item in data.items()}
    if isinstance(data, (list, tuple)):
        items = [_convert(item, leaf, keep_tuples) for item in data]
        return tuple(items) if keep_tuples and isinstance(data, tuple) else items
    return leaf(data)


def decode(data, encoding=None, errors="strict", preserve_tuples=False, **ignored):
    return _convert(data, lambda v: v.decode(encoding or "utf-8", errors) if isinstance(v, bytes) else v, preserve_tuples)


def encode(data, encoding=None, errors="strict", preserve_tuples=False, **ignored):
    return _convert(data, lambda v: v.encode(encoding or "utf-8", errors) if isinstance(v, str) else v, preserve_tuples)


decode_dict = decode_list = decode
encode_dict = encode_list = encode


def compare_dicts(old=None, new=None):
    old, new = old or {}, new or {}
    differing = [key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key]]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in differing}


def compare_lists(old=None, new=None):
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def traverse_dict_and_list(data, key, default=None, delimiter=":"):
    found = link.ask("traverse", data, key, delimiter)
    return found[0] if found else default


traverse_dict = traverse_dict_and_list


def exactly_n(iterable, amount=1):
    return sum(map(bool, iterable)) == amount


def exactly_one(iterable):
    return exactly_n(iterable)


def is_list(value):
    return isinstance(value, list)


def is_dictlist(data):
    return isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data)


def repack_dictlist(data):
    packed = {}
    for item in data:
        packed.update(item if isinstance(item, dict) else {item: None})
    return packed
