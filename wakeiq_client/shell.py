"""Split a shell's command line into the programs that it runs. Nothing is expanded."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache

_LONGEST = 8000
_OPERATORS = "();<>|&\n"
_HEREDOC = re.compile(r"(?<!<)<<-? ?['\"]?([A-Za-z_]\w*)")
_JOINED_STREAMS = re.compile(r"\d?>&\d")

Words = list[str]


def pipelines(line: str) -> list[list[Words]]:
    """The pipelines that print to the terminal, each as its programs' words. None if the line cannot be read."""
    return list(_grouped(iter(_tokens(line))))


@lru_cache(maxsize=16)  # a line is read for where it goes, for how it failed, and for what it printed
def _tokens(line: str) -> tuple[str, ...]:
    script = _JOINED_STREAMS.sub(" ", "\n".join(_script_lines(line)))
    if len(script) > _LONGEST:
        return ()
    lexer = shlex.shlex(script + "\n", posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        return tuple(lexer)
    except ValueError:  # an open quote
        return ()


def _script_lines(line: str) -> Iterator[str]:
    """Without comments and the bodies of here-documents."""
    ends_at = None
    for one in line.replace("\\\n", " ").splitlines():
        if ends_at:
            if one.strip() == ends_at:
                ends_at = None
        elif not one.lstrip().startswith("#"):
            if heredoc := _HEREDOC.search(one):
                ends_at = heredoc[1]
            yield one


def _grouped(tokens: Iterator[str]) -> Iterator[list[Words]]:
    pipeline: list[Words] = [[]]
    prints = True
    for token in tokens:
        words = pipeline[-1]
        if not token or token.strip(_OPERATORS):
            words.append(token)
        elif token.lstrip("&").startswith(("<", ">")):
            next(tokens, None)
            stream = words.pop() if words and words[-1] in ("1", "2") else "1"
            if ">" in token and stream == "1":
                prints = False
        elif token.strip("()\n") in ("|", "|&"):
            pipeline.append([])
        else:
            if prints and (programs := [program for program in pipeline if program]):
                yield programs
            pipeline, prints = [[]], True
