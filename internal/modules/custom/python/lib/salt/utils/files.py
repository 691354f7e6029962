import contextlib
import os
import shutil
import stat
import tempfile


def fopen(name, mode="r", *args, **kwargs):
    if "b" not in mode and len(args) < 2:
        kwargs.setdefault("encoding", "utf-8")
    return open(name, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(name, mode="r", *args, **kwargs):
    with fopen(name, mode, *args, **kwargs) as file:
        if os.name != "nt":  # as in Salt, Windows goes without
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX if set(mode) & set("wa+") else fcntl.LOCK_SH)
        yield file


@contextlib.contextmanager
def set_umask(mask):
    before = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if before is not None:
            os.umask(before)


def mkstemp(*args, close_fd=True, **kwargs):
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def remove(path):
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(path):
    with contextlib.suppress(OSError):
        os.remove(path)


def rm_rf(path):
    (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.remove)(path)


def is_empty(path):
    return os.path.exists(path) and os.path.getsize(path) == 0


def normalize_mode(mode):
    return None if mode is None else str(mode).replace("0o", "0").strip("\"'").lstrip("0").zfill(4)


def st_mode_to_octal(mode):
    return "{:04o}".format(stat.S_IMODE(mode))
