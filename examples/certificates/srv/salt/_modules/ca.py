import re


def sign(name, request):
    """Return a certificate for a name in our domain. Of the request, only the key is used."""
    if not re.fullmatch(r"[a-z0-9-]+\.example\.test", name):
        raise ValueError(f"{name} is not in our domain")
    signed = __salt__["cmd.run_all"](
        [
            "openssl", "req", "-x509", "-in", "/dev/stdin", "-days", "90", "-subj", f"/CN={name}",
            "-CA", "/etc/example-ca/ca.crt", "-CAkey", "/etc/example-ca/ca.key",
            "-addext", f"subjectAltName=DNS:{name}", "-addext", "basicConstraints=critical,CA:FALSE",
        ],
        stdin=request,
    )
    if signed["retcode"]:
        raise ValueError(signed["stderr"])
    return signed["stdout"]
