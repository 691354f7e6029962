def targets(conditioned_raw, tgt, tgt_type, ipv="ipv4"):
    """Return every host, and leave the matching to Pinch."""
    __context__["pinch.unmatched"] = True
    return conditioned_raw
