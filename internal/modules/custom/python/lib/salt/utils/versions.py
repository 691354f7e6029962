import functools
import operator
import re

OPERATORS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}


@functools.total_ordering
class LooseVersion:
    """Runs of digits compare as numbers, and sort after runs of letters."""

    def __init__(self, vstring=""):
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[^\d.]+", self.vstring)]

    def _key(self):
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other):
        return self._key() == type(self)(other)._key()

    def __lt__(self, other):
        return self._key() < type(self)(other)._key()

    def __hash__(self):
        return hash(tuple(self._key()))

    def __str__(self):
        return self.vstring


class Version(LooseVersion):
    """Trailing zeros do not count, and a pre-release such as 1.0rc1 comes before 1.0."""

    STAGES = {"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "rc": -1}

    def _key(self):
        release, stage, number = re.match(r"v?([\d.]*)[-_]?([a-z]*)\.?(\d*)", self.vstring.lower()).groups()
        parts = [int(part) for part in release.split(".") if part]
        while parts and parts[-1] == 0:
            parts.pop()
        return tuple(parts), self.STAGES.get(stage, 1 if stage or number else 0), int(number or 0)


StrictVersion = parse = Version


def version_cmp(pkg1, pkg2, ignore_epoch=False):
    a, b = (LooseVersion(str(text).split(":", 1)[-1] if ignore_epoch else text) for text in (pkg1, pkg2))
    return (a > b) - (a < b)


def compare(ver1="", oper="==", ver2="", cmp_func=None, ignore_epoch=False):
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return oper in OPERATORS and order is not None and OPERATORS[oper](order, 0)


def warn_until(*args, **kwargs):
    """Salt's deprecation schedule does not apply to Pinch."""
