"""Stands in for PyYAML, which Salt always has, on a host that lacks it."""
from salt.utils.yaml import YAMLError, dump, load, safe_dump, safe_load

Loader = SafeLoader = FullLoader = Dumper = SafeDumper = None
