"""Fit a Markdown reply into an agent's budget, and say what was left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo

from wakeiq import limits
from wakeiq_client.shared import clip as clip
from wakeiq_client.shared import counted as counted
from wakeiq_client.shared import one_line as one_line

SMALLEST_BUDGET = 500
_LEFT_OUT = "[{what} left out to fit {budget} characters. Ask for less, or add ?max_chars= to the server's URL.]"


@dataclass(frozen=True, slots=True)
class Block:
    """A part of a reply, and what it gives the reader. Whatever is cut from the text is cut from `ids` too."""

    text: str = ""
    # The id of each context or bullet that it gives, and where in the text that begins.
    ids: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.text)

    def cut(self, length: int) -> "Block":
        """At the end of a line, if there is one."""
        text = self.text[:length].rpartition("\n")[0] or self.text[:length]
        return Block(text, {uid: start for uid, start in self.ids.items() if start < len(text)})


# Plain text stands for a block that gives no context or bullet.
Blocks = Sequence[Block | str]


def giving(text: str, *ids: str) -> Block:
    return Block(text, dict.fromkeys(ids, 0))


def joined(parts: Iterable[Block | str], separator: str = "\n") -> Block:
    texts, ids, offset = [], dict[str, int](), 0
    for part in parts:
        block = Block(part) if isinstance(part, str) else part
        for uid, start in block.ids.items():
            ids.setdefault(uid, offset + start)
        texts.append(block.text)
        offset += len(block) + len(separator)
    return Block(separator.join(texts), ids)


@dataclass(frozen=True, slots=True)
class Layout:
    zone: tzinfo
    budget: int = limits.REPLY_CHARS

    def time(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).isoformat(timespec="seconds").replace("+00:00", "Z")

    def less(self, blocks: Blocks) -> "Layout":
        """The layout with the room that is left after these blocks."""
        return replace(self, budget=self.budget - _length(blocks)) if blocks else self

    def share(self, sections: Mapping[str, Blocks]) -> list[Block]:
        """A block for each titled list. They take turns at the room, so that none crowds out the others."""
        kept: dict[str, list[Block | str]] = {title: [] for title, lines in sections.items() if lines}
        room = self.budget - sum(len(title) + 24 for title in kept)
        for turn in range(max(map(len, sections.values()))):
            for title, lines in kept.items():
                if len(lines) == turn < len(sections[title]) and len(line := sections[title][turn]) < room:
                    lines.append(line)
                    room -= len(line) + 1
        for title, lines in kept.items():
            if left_out := len(sections[title]) - len(lines):
                lines.append(f"[{left_out} more left out]")
        return [joined([f"{title}:", *lines]) for title, lines in kept.items()]

    def fit(self, blocks: Blocks, notes: list[str]) -> Block:
        """Whole blocks from the start, then the notes."""
        if _length([*blocks, *notes]) - 2 <= self.budget:
            return joined([*blocks, *notes], "\n\n")
        notes = [clip(" ".join(notes), self.budget // 3)] if notes else []
        room = self.budget - _length([*notes, _LEFT_OUT]) - 30
        kept: list[Block | str] = []
        for block in blocks:
            if len(block) > room:
                break
            kept.append(block)
            room -= len(block) + 2
        rest = blocks[len(kept) :]
        what = f"{len(rest)} more {'entry' if len(rest) == 1 else 'entries'}"
        if rest and room > self.budget // 2:  # one block too large for any reply is cut rather than dropped
            kept.append(joined(rest[:1]).cut(room))
            what = f"{_length(rest) - len(kept[-1]) - 2} characters"
        return joined([*kept, _LEFT_OUT.format(what=what, budget=self.budget), *notes], "\n\n")


def _length(blocks: Blocks) -> int:
    return sum(len(block) + 2 for block in blocks)
