"""Fit a Markdown reply into an agent's budget, and say what was left out."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from wakeiq import limits

SMALLEST_BUDGET = 500
_LEFT_OUT = "[{what} left out to fit {budget} characters. Ask for less, or add ?max_chars= to the server's URL.]"


@dataclass(frozen=True, slots=True)
class Layout:
    zone: tzinfo
    budget: int = limits.REPLY_CHARS

    def time(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).isoformat(timespec="seconds").replace("+00:00", "Z")

    def less(self, blocks: list[str]) -> "Layout":
        """The layout with the room that is left after these blocks."""
        return replace(self, budget=self.budget - _length(blocks)) if blocks else self

    def share(self, sections: dict[str, list[str]]) -> list[str]:
        """A block for each titled list. They take turns at the room, so that none crowds out the others."""
        kept: dict[str, list[str]] = {title: [] for title, lines in sections.items() if lines}
        room = self.budget - sum(len(title) + 24 for title in kept)
        for turn in range(max(map(len, sections.values()))):
            for title, lines in kept.items():
                if len(lines) == turn < len(sections[title]) and len(line := sections[title][turn]) < room:
                    lines.append(line)
                    room -= len(line) + 1
        left_out = {title: len(sections[title]) - len(lines) for title, lines in kept.items()}
        return [
            "\n".join([f"{title}:", *lines, *([f"[{left_out[title]} more left out]"] if left_out[title] else [])])
            for title, lines in kept.items()
        ]

    def fit(self, blocks: list[str], notes: list[str]) -> str:
        """Whole blocks from the start, then the notes."""
        if _length(blocks + notes) - 2 <= self.budget:
            return "\n\n".join(blocks + notes)
        notes = [clip(" ".join(notes), self.budget // 3)] if notes else []
        room = self.budget - _length([*notes, _LEFT_OUT]) - 30
        kept: list[str] = []
        for block in blocks:
            if len(block) > room:
                break
            kept.append(block)
            room -= len(block) + 2
        rest = blocks[len(kept) :]
        what = f"{len(rest)} more {'entry' if len(rest) == 1 else 'entries'}"
        if rest and room > self.budget // 2:  # one block too large for any reply is cut rather than dropped
            kept.append(rest[0][:room].rpartition("\n")[0] or rest[0][:room])
            what = f"{_length(rest) - len(kept[-1]) - 2} characters"
        return "\n\n".join([*kept, _LEFT_OUT.format(what=what, budget=self.budget), *notes])


def clip(text: str, length: int) -> str:
    """At most `length` characters, ending at a word where there is one."""
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    return (cut.rpartition(" ")[0] if " " in cut[length // 2 :] else cut).rstrip(" ,;:") + "…"


def one_line(text: str) -> str:
    """Stored text as it is quoted: on one line it can never pass for a heading or another item."""
    return " ".join(text.split())


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _length(blocks: list[str]) -> int:
    return sum(len(block) + 2 for block in blocks)
