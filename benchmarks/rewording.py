"""The same prompt as another person, or the same one in a hurry, might have typed it."""

import re
from collections.abc import Callable
from random import Random

_OPENINGS = ("please", "pls", "hey,", "ok so", "hi,", "sorry,", "one more thing:", "btw", "hm", "question:", "so")
_CLOSINGS = ("please", "thanks", "thank you!", "thx", "pls", "if you can", "cheers", ":)")


def recased(text: str, random: Random) -> str:
    return text.lower() if text != text.lower() else text.capitalize()


def repunctuated(text: str, random: Random) -> str:
    bare = re.sub(r"[,.?!:;](?=\s|$)|['’`]", "", text)
    return bare if bare != text else text + random.choice(".?!")


def polite(text: str, random: Random) -> str:
    if random.random() < 0.5:
        return f"{random.choice(_OPENINGS)} {text}"
    return f"{text} {random.choice(_CLOSINGS)}"


def mistyped(text: str, random: Random) -> str:
    """Two letters inside one word change places."""
    if not (words := list(re.finditer(r"[^\W\d_]{4,}", text))):
        return text
    word = random.choice(words)
    at = random.randrange(word.start() + 1, word.end() - 1)
    return f"{text[:at]}{text[at + 1]}{text[at]}{text[at + 2 :]}"


WAYS: tuple[Callable[[str, Random], str], ...] = (recased, repunctuated, polite, mistyped)


def reworded(text: str, random: Random) -> str:
    for way in random.sample(WAYS, 2):
        text = way(text, random)
    return text
