from pinch.link import link

STATE_INTERNAL_KEYWORDS = frozenset(link.ask("keywords") + ["state", "fun", "__env__", "__sls__", "__id__"])
