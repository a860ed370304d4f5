"""Both errors of masking: made-up secrets that it misses, and what it changes in ordinary text and in transcripts."""

import argparse
import json
import random
import re
import string
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wakeiq_client.masking import MASK, mask

LABELLED = Path(__file__).with_name("labelled")
SETS = ("tuning", "held_out")
_SLOT = re.compile(r"«([^«»]*)»")
_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALNUM,
    "letters": string.ascii_letters,
    "upper": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "url": _ALNUM + "-_",
    "base64": _ALNUM + "+/",
}
_WORDS = "maple tiger harbor winter purple falcon copper monkey garden rocket silver dragon".split()
_FILLINGS = 12
_TELLING_CHARS = 6  # a secret is missed if this much of it, in a row, is left


def forms(name: str, part: str) -> list[str]:
    lines = (LABELLED / f"{name}_{part}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n").replace("␛", "\x1b") for line in lines if not line.startswith("# ")]


def made_up(slot: str, chance: random.Random) -> str:
    def drawn(alphabet: str, length: int) -> str:
        return "".join(chance.choices(alphabet, k=length))

    if "|" in slot:
        prefix, alphabet, length = slot.split("|")
        return prefix + drawn(_ALPHABETS[alphabet], int(length))
    if slot == "token":
        uuid = "-".join(drawn(_ALPHABETS["hex"], length) for length in (8, 4, 4, 4, 12))
        keys = [drawn(_ALPHABETS[name], chance.randint(20, 48)) for name in ("alnum", "hex", "url", "base64")]
        return chance.choice([uuid, *keys])
    first, second, third = chance.sample(_WORDS, 3)
    styles = [
        drawn(_ALNUM, chance.randint(10, 24)),
        f"{first}{chance.randint(10, 9999)}",
        f"{first.title()}{second.title()}{chance.randint(1, 99)}",
        f"{first.title()}{chance.randint(1990, 2030)}!",
        f"{first.title()}_{second}{chance.randint(1, 99)}".replace("o", "0").replace("e", "3"),
        f"{first}-{second}-{third}-{chance.randint(1, 99)}",
    ]
    if slot == "password":
        styles += [
            drawn(_ALNUM, 2) + drawn(_ALNUM + "!@#$%^&*()+=?", 14),
            f"{first.title()}@{chance.randint(100, 999)}",
        ]
    return chance.choice(styles)


def misses(part: str) -> tuple[float, list[str]]:
    """The share of texts in which a secret is left, and those texts."""
    chance, missed = random.Random(0), []
    texts = forms("secrets", part) * _FILLINGS
    for form in texts:
        pieces = _SLOT.split(form)
        pieces[1::2] = [made_up(slot, chance) for slot in pieces[1::2]]
        masked = mask("".join(pieces))[0]
        runs = (secret[at : at + _TELLING_CHARS] for secret in pieces[1::2] for at in range(len(secret)))
        if any(len(run) == _TELLING_CHARS and run in masked and run not in form for run in runs):
            missed.append(masked)
    return len(missed) / len(texts), missed


def wrongly_masked(part: str) -> list[str]:
    return [masked for text in forms("not_secrets", part) if (masked := mask(text)[0]) != text]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _report_on_transcripts(folder: Path) -> None:
    changed: Counter[str] = Counter()
    characters, seconds = 0, 0.0
    for path in sorted(folder.rglob("*.jsonl")):
        with path.open(encoding="utf-8") as lines:
            texts = [text for line in lines if line.strip() for text in _strings(json.loads(line))]
        began = time.process_time()
        results = [mask(text)[0] for text in texts]
        characters, seconds = characters + sum(map(len, texts)), seconds + time.process_time() - began
        for text, masked in zip(texts, results, strict=True):
            if masked != text:
                kept = set(masked.splitlines())
                changed.update(line.strip() for line in text.splitlines() if line not in kept and MASK not in line)
    for line, count in changed.most_common():
        print(f"{count}× {line[:300]}\n   {mask(line)[0][:300]}")
    print(f"{len(changed)} distinct lines changed in {characters / 1e6:.1f} M characters, in {seconds:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", nargs="?", type=Path, help="a folder of JSON Lines files; changes are printed")
    parser.add_argument("--faults", choices=SETS, help="list each error on one set")
    options = parser.parse_args()
    for part in SETS:
        (share, missed), wrong = misses(part), wrongly_masked(part)
        print(f"{part}: {share:.1%} of secrets missed; {len(wrong)} of {len(forms('not_secrets', part))} texts changed")
        if options.faults == part:
            print(*map(repr, [*sorted(missed), *wrong]), sep="\n")
    if options.transcripts:
        _report_on_transcripts(options.transcripts)


if __name__ == "__main__":
    main()
