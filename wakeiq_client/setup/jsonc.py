"""Edit JSON that may have comments, leaving every other character as it was."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_TOKEN = re.compile(
    r'(?:[\s\ufeff]|//[^\n]*|/\*.*?\*/)*+("(?:[^"\\]|\\.)*+"|[{}\[\]:,]|[^\s{}\[\]:,"/]+|.|\Z)', re.DOTALL
)


@dataclass
class Node:
    start: int  # of its key, if it has one
    end: int
    value: Any
    children: dict[Any, "Node"] = field(default_factory=dict)
    comma: int | None = None  # where the comma after it is


class Document:
    def __init__(self, text: str) -> None:
        """Raises ValueError if the text is not an object."""
        self._set(text if text.strip("\ufeff \r\n\t") else "{}\n")

    def get(self, *path: Any) -> Any:
        return node.value if (node := self._find(path)) else None

    def is_bare(self, *path: Any) -> bool:
        """Whether it is an object or a list with nothing in it, not even a comment."""
        node = self._find(path)
        return (
            node is not None and self.text[node.start : node.end - 1].rstrip().endswith(("{", "[")) and not node.value
        )

    def put(self, path: tuple[str, ...], value: Any) -> None:
        if self.get(*path) == value:
            return None
        self.remove(*path)
        if len(path) > 1 and not self._find(path[:-1]):
            return self.put(path[:-1], {path[-1]: value})
        return self._insert(path[:-1], dict, f"{json.dumps(path[-1])}: {json.dumps(value, indent=2)}")

    def append(self, path: tuple[str, ...], value: Any) -> None:
        return self._insert(path, list, json.dumps(value, indent=2)) if self._find(path) else self.put(path, [value])

    def remove(self, *path: Any) -> None:
        if not (node := self._find(path)) or not (parent := self._find(path[:-1])):
            return
        siblings, text = list(parent.children.values()), self.text
        comma = node.comma if node.comma is not None or len(siblings) == 1 else siblings[-2].comma
        start = len(text[: node.start].rstrip(" \t").removesuffix("\n").removesuffix("\r"))
        # The line break stays unless the entry had its line to itself: a comment may need it.
        start = start if re.match(r",?[ \t]*\r?\n", text[node.end :]) else node.start
        cuts = [(start, node.end)]
        if comma is not None:
            cuts.append((comma, comma + 1))
        for first, last in sorted(cuts, reverse=True):
            text = text[:first] + text[last:]
        self._set(text)

    def _insert(self, path: tuple[str, ...], kind: type, entry: str) -> None:
        parent, text = self._find(path), self.text
        if not parent or not isinstance(parent.value, kind):
            raise ValueError(f"`{'.'.join(path)}` is not {'a list' if kind is list else 'an object'}")
        line_break = "\r\n" if "\r\n" in text else "\n"
        outer, inner = (line_break + "  " * depth for depth in (len(path), len(path) + 1))
        head, last = text[: parent.end - 1].rstrip(), next(reversed(parent.children.values()), None)
        gap = text[len(head) : parent.end - 1]
        if last and last.comma is None:
            head = f"{head[: last.end]},{head[last.end :]}"
        self._set(head + inner + entry.replace("\n", inner) + (gap if "\n" in gap else outer) + text[parent.end - 1 :])

    def _find(self, path: tuple[Any, ...]) -> Node | None:
        node: Node | None = self._root
        for step in path:
            node = node and node.children.get(step)
        return node

    def _set(self, text: str) -> None:
        self.text, self._position = text, 0
        self._root = self._parse(*self._next())
        if self._next()[0] or not isinstance(self._root.value, dict):
            raise ValueError("it is not one JSON object")

    def _next(self) -> tuple[str, int]:
        match = _TOKEN.match(self.text, self._position)
        assert match
        self._position = match.end()
        return match[1], match.start(1)

    def _parse(self, token: str, start: int) -> Node:
        if token not in ("{", "["):
            return Node(start, self._position, self._scalar(token, start))
        closer, children = "}" if token == "{" else "]", dict[Any, Node]()
        token, at = self._next()
        while token != closer:
            key = self._scalar(token, at) if closer == "}" else len(children)
            if closer == "}" and (not isinstance(key, str) or self._next()[0] != ":"):
                raise self._fault(at)
            child = children[key] = self._parse(*(self._next() if closer == "}" else (token, at)))
            child.start = at
            token, at = self._next()
            if token == ",":
                child.comma, (token, at) = at, self._next()
            elif token != closer:
                raise self._fault(at)
        values = {key: child.value for key, child in children.items()}
        return Node(start, self._position, values if closer == "}" else list(values.values()), children)

    def _scalar(self, token: str, at: int) -> Any:
        try:
            return json.loads(token)
        except ValueError:
            raise self._fault(at) from None

    def _fault(self, at: int) -> ValueError:
        return ValueError(f"line {self.text.count(chr(10), 0, at) + 1} is not valid JSON")
