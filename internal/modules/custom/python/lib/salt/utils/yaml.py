from pinch.link import Refusal, link


class YAMLError(Exception):
    pass


def _ask(*question):
    try:
        return link.ask(*question)
    except Refusal as refusal:
        raise YAMLError(str(refusal)) from None


def safe_load(stream, Loader=None):
    return _ask("yaml_load", stream.read() if hasattr(stream, "read") else stream)


def safe_dump(data, stream=None, Dumper=None, **options):
    text = _ask("yaml_dump", data, dict({"default_flow_style": None}, **options))
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
