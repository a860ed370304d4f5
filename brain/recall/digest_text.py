"""Word a digest inside a budget: the largest pieces of work in a line each, the next by name, the rest counted."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from brain.recall.digests import Digest, Piece
from brain.recall.open_items import OpenItem
from brain.sessions import fates
from brain.sessions.models import Fate
from wakeiq.api.replies import Block, Layout, clip, counted, giving, joined, one_line

AGENTS_CHARS = 1950
MOST_PIECES = 24  # more do not fit in that
_SHARE_FOR_OPEN_ITEMS = 0.2
_SHARE_FOR_NAMES = 0.3
_LEFT_OUT_CHARS = 110
_NAME_CHARS = 48
_MEMBERS_NAMED = 4
# Of what was asked and of how it ended, as room gets short.
_LINE_SIZES = ((140, 220), (110, 160), (80, 110))
_OPEN_CHARS = 130
_WHOLE_CHARS = 400
_WAY_TO_A_NAME = re.compile(r"(?:https?://)?(?:[\w.@-]{1,80}/){2,12}(?=[^\W\d]|\d{4}-)")


def words(digest: Digest, layout: Layout, most_chars: int = AGENTS_CHARS) -> Block:
    budget, opening = min(layout.budget, most_chars), _totals(digest, layout)
    left_open = [item for piece in digest.pieces for item in piece.open_items]
    whole = [_line(digest, piece, _WHOLE_CHARS, _WHOLE_CHARS) for piece in digest.pieces]
    still_open = [_open_line(item, _WHOLE_CHARS) for item in left_open]
    if len(everything := _together(digest, opening, whole, [], still_open)) <= budget:
        return everything
    room = budget - len(opening) - _LEFT_OUT_CHARS
    in_turn = filter(None, chain(*zip_longest(*(piece.open_items for piece in digest.pieces))))
    still_open = _first_within([_open_line(item, _OPEN_CHARS) for item in in_turn], room * _SHARE_FOR_OPEN_ITEMS)
    room -= len(joined(["Left open:", *still_open])) + 1
    for sizes in _LINE_SIZES:
        lines = [_line(digest, piece, *sizes) for piece in digest.pieces]
        if len(joined(lines)) < room:
            break
    else:
        lines = _first_within(lines, room * (1 - _SHARE_FOR_NAMES))
    room -= len(joined([*lines, "Also: ."])) + 1
    names = _first_within([Block(f"{_name(piece)};") for piece in digest.pieces[len(lines) :]], room)
    return _together(digest, opening, lines, names, still_open)


def _together(digest: Digest, opening: str, lines: list[Block], names: list[Block], still_open: list[Block]) -> Block:
    parts: list[Block | str] = [opening, *lines]
    if names:
        parts.append(f"Also: {joined(names, ' ').text.removesuffix(';')}.")
    if still_open:
        parts += ["Left open:", *still_open]
    unnamed = digest.pieces[len(lines) + len(names) :]
    pieces = digest.pieces_left_out + len(unnamed)
    sessions = digest.sessions_left_out + sum(piece.session_count for piece in unnamed)
    items = sum(len(piece.open_items) for piece in digest.pieces) - len(still_open)
    left_out = [f"{counted(pieces, 'smaller piece')} ({counted(sessions, 'session')})"] if pieces else []
    left_out += [counted(items, "open item")] if items else []
    if left_out:
        parts.append(f"Left out: {', '.join(left_out)}. See `wakeiq digest --full`.")
    return joined(parts)


def _first_within(lines: Iterable[Block], room: float) -> list[Block]:
    kept = []
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return kept


def _totals(digest: Digest, layout: Layout) -> str:
    days = " to ".join(
        dict.fromkeys(at.astimezone(layout.zone).date().isoformat() for at in (digest.since, digest.until))
    )
    counts = [counted(digest.sessions, "session")]
    counts += [counted(digest.branches, "branch", "branches")] if digest.branches else []
    counts += [counted(digest.commits, "commit")] if digest.commits else []
    counts += [f"{counted(digest.files_changed, 'file')} changed"] if digest.files_changed else []
    by = f", by {_some(digest.members)}" if len(digest.members) > 1 else ""
    return f"{days}: {', '.join(counts)}{by}."


def _line(digest: Digest, piece: Piece, asked_chars: int, ended_chars: int) -> Block:
    details = [counted(piece.session_count, "session")] if piece.session_count > 1 else []
    details += [f"in `{one_line(piece.project)}`"] if len({one.project for one in digest.pieces}) > 1 else []
    details += [_some(piece.members)] if len(digest.members) > 1 and piece.members else []
    details += _fate(piece)
    details += [f"{counted(len(piece.failing_tests), 'test')} failing"] if piece.failing_tests else []
    branch = f"`{_branch(piece)}` " if piece.is_a_branch else ""
    ended = f" → {_short(piece.ended, ended_chars)}" if piece.ended else ""
    asked = _short(piece.asked, asked_chars)
    return Block(f"- {branch}“{asked}”{ended}" + (f" ({', '.join(details)})" if details else ""))


def _name(piece: Piece) -> str:
    name = f"`{_branch(piece)}`" if piece.is_a_branch else f"“{_short(piece.main_commit or piece.asked, _NAME_CHARS)}”"
    return f"{name} ({_fate(piece)[0]})" if piece.fate in (Fate.NOT_MERGED, Fate.REVERTED) else name


def _short(text: str, most_chars: int) -> str:
    """Folders and hosts are the first to go."""
    text = one_line(text)
    return text if len(text) <= most_chars else clip(_WAY_TO_A_NAME.sub("…/", text), most_chars)


def _branch(piece: Piece) -> str:
    return clip(one_line(piece.branch).rpartition("/")[2], _NAME_CHARS)


def _fate(piece: Piece) -> list[str]:
    return [fates.warning(piece.fate, piece.fate_at, []) or piece.fate] if piece.fate else []


def _open_line(item: OpenItem, most_chars: int) -> Block:
    return giving(f"- {clip(item.text, most_chars)} (id: {item.id})", item.id)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MEMBERS_NAMED} more" if len(names) > _MEMBERS_NAMED else ""
    return ", ".join(clip(one_line(name), 20) for name in names[:_MEMBERS_NAMED]) + more
