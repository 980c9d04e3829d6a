"""The encodings in which people's tools save text."""

import math

# Bytes that several of these can read are in the first. A ranking by likelihood would misread some sound UTF-8.
_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}


def encoding_of(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    fits = from_bytes(sample, cp_isolation=list(_CODECS), threshold=math.inf, preemptive_behaviour=False)
    names = {name for fit in fits for name in fit.could_be_from_charset}
    return next((codec for name, codec in _CODECS.items() if name in names), "utf-8-sig")
