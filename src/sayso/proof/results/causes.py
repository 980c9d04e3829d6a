"""Why a test failed, from the words of its failure."""

import re

from sayso.model.text import printable
from sayso.proof.results.records import Cause

_MISSING = (
    r"\b(?:ImportError|ModuleNotFoundError|NameError|ReferenceError|NoMethodError|NoSuchMethodError)\b"
    r"|AttributeError: (?!'NoneType').{0,200} (?:has no|does not have the) attribute|unexpected keyword argument"
    r"| is not a (?:function|constructor)|Cannot find (?:module|package|name)|does not provide an export"
    r"|ERR_MODULE_NOT_FOUND|Failed to (?:resolve import|load url)|error TS(?:2304|2305|2307|2339|2551|2724)"
    r"|: undefined: | undefined \(type |unknown field |no required module provides|is not in (?:std|GOROOT)"
    r"|error\[E0(?:026|405|412|422|425|432|433|531|559|560|599|609)\]|error: cannot find (?:macro|symbol)"
    r"|[Uu]nresolved reference|error CS(?:0103|0117|0246|1061)|undefined reference to|implicit declaration of"
    r"|Call to undefined |uninitialized constant"
)
_ASSERTION = (
    r"Assertion(?:Failed)?Error|ERR_ASSERTION|^(?:E +|Error: )?assert[ .(]|DID NOT (?:RAISE|WARN)|^Failed: "
    r"|\bexpect\(.{0,80}\)\."
    r"|assertion.{0,30} failed|did not panic|ComparisonFailure|^ *operator: |DocTestFailure|^Expected:"
)
_BUILD = (
    r"\[build failed\]|error\[E\d+\]|could not compile|error TS\d+|COMPILATION ERROR|Compilation failed|error CS\d+"
    r"|\.(?:c|cc|cpp|h|swift|java):\d+(?::\d+)?: error: |\bSyntaxError\b"
)
_ERROR = r"\b(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?: |^panic: |Segmentation fault"
_PATTERNS = ((Cause.MISSING, _MISSING), (Cause.ASSERTION, _ASSERTION), (Cause.BUILD, _BUILD))
_READ = 20_000


def cause_in(text: str) -> Cause | None:
    """A traceback quotes the test's source, assertions and all, so the first line has the first say."""
    text = printable(text)
    for part in (text.strip().partition("\n")[0], text if len(text) <= 2 * _READ else text[:_READ] + text[-_READ:]):
        for cause, pattern in _PATTERNS:
            if re.search(pattern, part, re.MULTILINE):
                return cause
    return Cause.ERROR if re.search(_ERROR, text[-_READ:], re.MULTILINE) else None
