import re
from urllib.parse import urlparse


def parse(url):
    if not url.startswith("salt://"):
        return url, None
    path, _, saltenv = url[len("salt://"):].partition("?saltenv=")
    return path, saltenv or None


def create(path, saltenv=None):
    return "salt://" + path + ("?saltenv=" + saltenv if saltenv else "")


def validate(url, protos):
    return urlparse(url).scheme in protos


def redact_http_basic_auth(output):
    return re.sub(r"(?i)(?<=://)[^\s/]*@", "<redacted>@", output)
