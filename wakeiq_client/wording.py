"""Stored text and figures, as they are put into a line."""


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


def printable(line: str) -> str:
    """Stored text must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
