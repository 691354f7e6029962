import base64
import hashlib

from salt.utils.stringutils import to_bytes


def _digest(name):
    return lambda instr: hashlib.new(name, to_bytes(instr)).hexdigest()


md5_digest, sha1_digest, sha256_digest, sha512_digest = map(_digest, ("md5", "sha1", "sha256", "sha512"))


def base64_b64encode(instr):
    return base64.b64encode(to_bytes(instr)).decode()


def base64_b64decode(instr):
    raw = base64.b64decode(to_bytes(instr))
    try:
        return raw.decode()
    except UnicodeError:
        return raw


def get_hash(path, form="sha256", chunk_size=65536):
    return __salt__["file.get_hash"](path, form)
