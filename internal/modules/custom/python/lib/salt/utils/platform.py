import platform
import sys


def _runs_on(prefix):
    return lambda: sys.platform.startswith(prefix)


def is_proxy():
    return False


def is_aarch64():
    return platform.machine() == "aarch64"


is_linux, is_windows, is_darwin = _runs_on("linux"), _runs_on("win"), _runs_on("darwin")
is_freebsd, is_netbsd, is_openbsd = _runs_on("freebsd"), _runs_on("netbsd"), _runs_on("openbsd")
is_sunos, is_aix = _runs_on("sunos"), _runs_on("aix")
is_smartos = is_junos = is_proxy
