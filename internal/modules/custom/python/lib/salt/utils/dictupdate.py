import copy
from collections.abc import Mapping

from pinch.link import link


def update(dest, upd, recursive_update=True, merge_lists=False):
    for key, new in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            new = update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            new = copy.deepcopy(old) + [item for item in new if item not in old]
        dest[key] = new
    return dest


def merge(obj_a, obj_b, strategy="smart", renderer="yaml", merge_lists=False):
    return link.ask("merge", obj_a, obj_b, strategy, merge_lists)


def merge_recurse(obj_a, obj_b, merge_lists=False):
    return merge(obj_a, obj_b, "recurse", merge_lists=merge_lists)


def set_dict_key_value(in_dict, keys, value, delimiter=":", ordered_dict=False):
    *parents, last = keys.split(delimiter)
    here = in_dict
    for key in parents:
        if not isinstance(here.get(key), dict):
            here[key] = {}
        here = here[key]
    here[last] = value
    return in_dict
