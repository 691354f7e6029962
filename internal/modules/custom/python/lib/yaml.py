"""Stands in for PyYAML, which Salt always has, on a host that lacks it."""
import functools

import salt.utils.yaml
from salt.utils.yaml import YAMLError, load, safe_load

dump = safe_dump = functools.partial(salt.utils.yaml.safe_dump, default_flow_style=False)
Loader = SafeLoader = FullLoader = Dumper = SafeDumper = None
