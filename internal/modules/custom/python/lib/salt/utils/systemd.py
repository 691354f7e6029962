import os


def booted(context=None):
    return os.path.exists("/run/systemd/system")
