"""Every value in the `data` or `stringData` of a Kubernetes Secret, whatever its name.

No parser will do, since a manifest arrives cut short, in a diff, with line numbers or in the middle of a sentence.
"""

import re
from collections.abc import Iterator

from wakeiq_client.masking.values import Span, is_filled_in

_SECTIONS = ("data", "stringData")
_IS_A_SECRET = r"""["']?kind ?["']?: {0,9}["']?Secret\b"""
_YAML_LINE = r"""(?mx)
    ^ (?:\ {0,9}\d{1,6}[\t→:|])?                             # a line number
    (?P<indent> (?:[ \t>+]|-(?!--))*+ )                      # with the marks of a list, a diff or a quotation
    (?P<content> (?:["']?(?P<key>[\w.-]++)["']?:(?!\S)[ \t]*+)? (?P<value>.*) )
"""
_BRACE_OR_PAIR = r"""(?x)
    [{}] | (?<![\w.-]) (?P<key>[\w.-]++) \ ?["']? : \s{0,40}+
    (?: (?P<opens>\{) | "(?!\{)(?P<double>[^"]*+)" | '(?P<single>[^']*+)' | (?P<bare>[^\s"',{}][^\s,{}]*+) )?
"""


class _Mapping:
    def __init__(self, column: int = 0) -> None:
        self.column = column  # in YAML
        self.keys: set[str] = set()
        self.is_a_secret = False
        self.values: list[tuple[int, str]] = []  # of its sections, each with where it starts


def find(text: str) -> Iterator[Span]:
    if "Secret" not in text or "kind" not in text or not re.search(_IS_A_SECRET, text):
        return
    for mapping in (*_in_yaml(text), *_in_braces(text)):
        for start, value in mapping.values if mapping.is_a_secret else ():
            if is_filled_in(value):
                yield start, start + len(value), "Kubernetes secret"


def _in_yaml(text: str) -> list[_Mapping]:
    """`kind` may come before the data or after it, so values are gathered for every mapping."""
    every: list[_Mapping] = []
    around: list[_Mapping] = []
    in_section_of: _Mapping | None = None
    entry_column = 0
    for line in re.finditer(_YAML_LINE, text):
        column, key = len(line["indent"]), line["key"]
        if not line["content"].strip() or line["content"].startswith(("#", "{{")):
            continue
        if in_section_of and column > in_section_of.column:
            entry_column = entry_column or column
            part = "value" if column <= entry_column else "content"  # deeper lines are those of one long value
            in_section_of.values.append(_scalar(line.start(part), line[part]))
            continue
        in_section_of, entry_column = None, 0
        starts_another = line["indent"].endswith("- ") or line["content"].startswith(("---", "```"))
        while around and around[-1].column > column:
            around.pop()
        if around and around[-1].column == column and (starts_another or key in around[-1].keys):
            around.pop()
        if not key:
            continue
        if not around or around[-1].column < column:
            around.append(_Mapping(column))
            every.append(around[-1])
        mapping = around[-1]
        if not line["indent"].startswith("-"):  # a diff repeats the keys that it removes
            mapping.keys.add(key)
        mapping.is_a_secret |= bool(re.match(_IS_A_SECRET, line["content"]))
        if key in _SECTIONS:
            in_section_of = mapping
            pairs = re.compile(_BRACE_OR_PAIR).finditer(text, *line.span("value"))  # data: {name: value}
            mapping.values += map(_value_of, pairs)
    return every


def _scalar(start: int, written: str) -> tuple[int, str]:
    """Without its quotes, or the comment after it."""
    value = written.rstrip()
    if value.startswith(("'", '"')) and value.count(value[0]) > 1:
        return start + 1, value[1 : value.rindex(value[0])].rstrip()
    return start, "" if re.fullmatch(r"[|>][\d+-]*", value) else value.partition(" #")[0].rstrip()


def _in_braces(text: str) -> list[_Mapping]:
    every = [_Mapping()]
    around = every[:]
    depth_in_section = 0
    for token in re.finditer(_BRACE_OR_PAIR, text):
        opens, closes = bool(token[0] == "{" or token["opens"]), token[0] == "}"
        if depth_in_section or (opens and token["key"] in _SECTIONS):
            depth_in_section += opens - closes
            around[-1].values.append(_value_of(token))
        elif opens:
            around.append(_Mapping())
            every.append(around[-1])
        elif closes and len(around) > 1:
            around.pop()
        elif re.match(_IS_A_SECRET, token[0]):
            around[-1].is_a_secret = True
    return every


def _value_of(token: re.Match[str]) -> tuple[int, str]:
    part = next((part for part in ("double", "single", "bare") if token[part]), None)
    return (token.start(part), token[part].rstrip()) if part else (0, "")
