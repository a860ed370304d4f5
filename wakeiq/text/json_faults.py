"""Say why a text is not JSON, in words that tell how to mend it."""

import json

_BY_WHAT_STANDS_THERE = {
    ("```", "~~~"): "a Markdown code fence; remove the lines of backticks",
    ("//", "/*", "#", "<!--"): "a comment, which JSON does not allow; remove it",
    ("'", "“", "”", "‘", "„"): "a quotation mark other than JSON's straight \"",
    ("True", "False", "None"): "a word of Python's; JSON has true, false and null",
}


def explain(text: str) -> str | None:
    """Such as "line 3 has a comma before its closing bracket". None if it is JSON."""
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"line {error.lineno} has {cause(error)}"
    except (ValueError, RecursionError):
        return "it is nested too deeply, or has a number too long to read"
    return None


def cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    # Python points at the comma from 3.13 on, and at the bracket before that.
    if after.removeprefix(",").lstrip().startswith(("]", "}")) and (before.endswith(",") or after.startswith(",")):
        return "a trailing comma before a closing bracket; remove it"
    for marks, named in _BY_WHAT_STANDS_THERE.items():
        if after.startswith(marks):
            return named
    if not after or error.msg.startswith("Unterminated"):
        return "an early end, as if it was cut off"
    if not before or error.msg == "Extra data":
        return f"text outside the JSON (`{after[:20].splitlines()[0]}`); remove it"
    return f"a fault at column {error.colno} ({error.msg.removesuffix(' at').lower()})"
