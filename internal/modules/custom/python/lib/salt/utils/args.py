import shlex

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs):
    return {name: value for name, value in kwargs.items() if not name.startswith("__")}


def invalid_kwargs(invalid_kwargs, raise_exc=True):
    message = "These keyword arguments are not valid: " + ", ".join(invalid_kwargs)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s, **kwargs):
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val, mapper=None):
    items = val if isinstance(val, list) else [item.strip() for item in str(val).split(",")]
    return [mapper(item) if mapper else item for item in items]
