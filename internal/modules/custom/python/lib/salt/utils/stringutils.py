import fnmatch
import re


def to_bytes(s, encoding=None, errors="strict"):
    if not isinstance(s, (str, bytes, bytearray)):
        raise TypeError("expected text or bytes, not " + type(s).__name__)
    return s.encode(encoding or "utf-8", errors) if isinstance(s, str) else bytes(s)


def to_str(s, encoding=None, errors="strict", normalize=False):
    return s if isinstance(s, str) else to_bytes(s).decode(encoding or "utf-8", errors)


to_unicode = to_str


def to_num(text):
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def to_none(text):
    return text if str(text).strip() else None


def is_quoted(value):
    return value[0] if isinstance(value, str) and value[:1] in ("'", '"') and value[0] == value[-1] else ""


def dequote(value):
    return value[1:-1] if is_quoted(value) else value


def contains_whitespace(text):
    return any(letter.isspace() for letter in text)


def expr_match(line, expr):
    try:
        return fnmatch.fnmatch(line, expr) or bool(re.fullmatch(expr, line))
    except re.error:
        return False


def get_diff(a, b, *args, **kwargs):
    import difflib

    a, b = (text.splitlines(True) if isinstance(text, str) else text for text in (a, b))
    return "".join(difflib.unified_diff(a, b, *args, **kwargs))
