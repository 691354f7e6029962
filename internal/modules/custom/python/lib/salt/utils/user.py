import getpass
import os

WINDOWS = os.name == "nt"
if not WINDOWS:
    import grp
    import pwd


def get_user():
    return getpass.getuser() if WINDOWS else pwd.getpwuid(os.geteuid()).pw_name


def get_uid(user=None):
    if WINDOWS:
        return None
    try:
        return os.geteuid() if user is None else pwd.getpwnam(user).pw_uid
    except KeyError:
        return None


def get_gid(group=None):
    if WINDOWS:
        return None
    try:
        return os.getegid() if group is None else grp.getgrnam(group).gr_gid
    except KeyError:
        return None
