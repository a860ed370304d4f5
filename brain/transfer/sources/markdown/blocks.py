"""Markdown's structure, as a flat list of the blocks that the readers ask about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Rule files put lists inside tags such as <rules>, which must not make them HTML.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_UNUSUAL_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE_AT_START = re.compile("(?m)^[\u200b\u2060\ufeff]+")
_RST_RULE = re.compile(r"([-=~^\"+*#`])\1{2,}[ \t]*")
_TYPED_BULLET = re.compile(r"(?m)^( *)[•◦▪‣–][ \t]")


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["heading", "paragraph", "item", "row", "code"]
    text: str  # an item's is empty, since its paragraphs follow it; code's is its language
    start: int  # its first line, from 0
    end: int  # the line after its last
    level: int = 0  # of a heading; for the rest, how many list items they are inside


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def tidied(text: str) -> str:
    """With the spaces and bullets that word processors write made into Markdown's."""
    spaced = _UNUSUAL_SPACE.sub(" ", _INVISIBLE_AT_START.sub("", without_comments(text)))
    return _TYPED_BULLET.sub(r"\1- ", spaced)


def with_markdown_underlines(text: str) -> str:
    """reStructuredText underlines headings with any mark, and may overline them. Every line keeps its number."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if _RST_RULE.fullmatch(line):
            lines[number] = ""
            if number and (title := lines[number - 1].strip()):
                lines[number - 1] = re.sub(r"^(\d+)\. ", r"\1\\. ", title)  # or it would start a list
                lines[number] = "===" if line[0] == "=" else "---"
    return "\n".join(lines)


def parse(text: str) -> list[Block]:
    return list(_blocks(SyntaxTreeNode(_PARSER.parse(tidied(text))), 0))


def _blocks(parent: SyntaxTreeNode, depth: int) -> Iterator[Block]:
    for node in parent.children:
        start, end = node.map or (0, 0)
        if node.type == "heading" and not depth and end - start <= 2:
            yield Block("heading", node.children[0].content.replace("\\.", "."), start, end, int(node.tag[1]))
        elif node.type in ("heading", "paragraph"):  # a paragraph above a rule of dashes is no heading
            yield Block("paragraph", node.children[0].content, start, end, depth)
        elif node.type in ("fence", "code_block"):
            yield Block("code", node.info.strip(), start, end, depth)
        elif node.type == "table":
            yield from (Block("row", row, start, end, depth) for row in _rows(node))
        elif node.type == "list_item":
            yield Block("item", "", start, end, depth)
            yield from _blocks(node, depth + 1)
        else:
            yield from _blocks(node, depth)


def _rows(table: SyntaxTreeNode) -> Iterator[str]:
    """Cells with bars between them. A table of one row of values also reads as "heading | value"."""
    rows = [[cell.children[0].content for cell in row.children] for part in table.children for row in part.children]
    if len(rows) == 2:
        yield from (" | ".join(pair) for pair in zip(*rows, strict=False))
    yield from (" | ".join(row) for row in rows)
