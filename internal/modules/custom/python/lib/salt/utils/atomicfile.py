import contextlib
import os
import shutil
import tempfile

from salt.utils.files import fopen, safe_rm

atomic_rename = os.replace


@contextlib.contextmanager
def atomic_open(filename, mode="w"):
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(filename) or ".", prefix=".pinch-")
    try:
        with fopen(descriptor, mode) as file:
            yield file
        if os.path.isfile(filename):
            old = os.stat(filename)
            if hasattr(os, "chown"):
                os.chown(draft, old.st_uid, old.st_gid)
            shutil.copymode(filename, draft)
        os.replace(draft, filename)
    finally:
        safe_rm(draft)
