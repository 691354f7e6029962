def split(orig, sep=None):
    return iter(orig.split(sep))
