"""Keeps os.environ and the job's environment the same, as they are in Salt's one process."""
import contextlib
import os
import threading

from pinch.link import link

LOCK = threading.Lock()
# What each side held when they were last compared. The interpreter sets a few variables of its own.
SEEN = {"python": dict(os.environ), "job": {}}


def differences(old, new):
    return {name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)}


def exchange():
    with LOCK:
        job = link.ask("environ", differences(SEEN["python"], dict(os.environ)))
        for name, text in differences(SEEN["job"], job).items():
            if text is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = text
        SEEN.update(python=dict(os.environ), job=job)


@contextlib.contextmanager
def shared():
    """Surround a call from either side to the other."""
    exchange()
    try:
        yield
    finally:
        exchange()
