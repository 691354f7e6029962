import ipaddress


def _version(text):
    try:
        return ipaddress.ip_address(text).version
    except ValueError:
        return None


def is_ip(ip_addr):
    return _version(ip_addr) is not None


def is_ipv4(ip_addr):
    return _version(ip_addr) == 4


def is_ipv6(ip_addr):
    return _version(ip_addr) == 6


def _relay(name):
    return lambda *args, **kwargs: __salt__["network." + name](*args, **kwargs)


interfaces, ip_addrs, ip_addrs6, subnets = map(_relay, ("interfaces", "ip_addrs", "ip_addrs6", "subnets"))
