"""No pattern or parser takes time that grows faster than its input. New ones are found by themselves.

For a deeper search, set GROWTH_EFFORT to a number above 1.
"""

import os
import random
import re
from contextlib import suppress
from datetime import UTC
from functools import cache

import pytest

from brain.transfer.folder import Folder
from brain.transfer.items import Options
from brain.transfer.sources import recognise
from tests import growth
from tests.growth import Pump, Use
from wakeiq.errors import Refused
from wakeiq_client import lockfiles
from wakeiq_client.masking import mask
from wakeiq_client.setup import jsonc

EFFORT = int(os.environ.get("GROWTH_EFFORT", "1"))
# Shapes that trouble code without a pattern: nesting, marks that never close, and many small parts.
UNITS = [" ", "\n", "a", "1", "a ", "a. ", "- a\n", "# a\n", "a,", "[", "(", "{", '"', "`", "<", "*", "> ", "a/", "缓"]
PLAIN = [Pump("", unit, "!") for unit in UNITS]


def pumps_for(use):
    chance = random.Random(ascii(use.pattern.pattern))
    return PLAIN[:4] + growth.pumps(use.pattern.pattern, chance, 2 * EFFORT, use.pattern.flags)


def first_fault(function, pumps, length=2000):
    return next((pump for pump in pumps if growth.outgrows(function, pump, length)), None)


@cache
def pumps_near(package):
    return [pump for use in growth.uses() if use.module.startswith(package) for pump in pumps_for(use)]


@pytest.mark.parametrize("module", sorted({use.module for use in growth.uses()}))
def test_patterns_are_linear(module):
    own = [use for use in growth.uses() if use.module == module]
    faults = [
        (use.name, use.pattern.pattern[:80], pump) for use in own if (pump := first_fault(use.run, pumps_for(use)))
    ]
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.parametrize("name", growth.parsers())
def test_parsers_are_linear(name):
    module, parse = growth.parsers()[name]
    near = pumps_near(module)
    picked = random.Random(name).sample(near, min(len(near), 15 * EFFORT))
    assert first_fault(parse, PLAIN + picked) is None


@pytest.mark.parametrize("name", sorted(lockfiles.NAMES))
def test_lock_file_readers_are_linear(name):
    lines = ["a==1\n", "a 1\n", "a@1:\n  version 1\n", '[[package]]\nname = "a"\nversion = "1"\n', " ", "\n"]
    pumps = [Pump("", line, "") for line in lines]
    assert first_fault(lambda text: lockfiles.versions({name: text.encode()}), pumps) is None


@pytest.mark.parametrize(
    ("name", "start", "units"),
    [
        ("notes.md", "# Notes\n", ["[a](", "[[a", "<!--", "`a", "- a\n", "## a\n", "a  ", "| a "]),
        ("AGENTS.md", "Never:\n", ["- Push to main\n", "  - a\n", "> ", "a\n", "Never:\n- a b\n\n"]),
        ("adr/0001-a.md", "# 1. A\n\nStatus: Accepted\n\n", ["Supersedes ADR-0002 ", "[a](0002-b.md) ", "Status: "]),
        ("CHANGELOG.md", "# Changes\n", ["## 1.0.0 - 2026-03-09\n- a\n", "## [", "- a\n"]),
        ("values.csv", "date,cpu\n", ["2026-03-09,1\n", "a,", '"', "1"]),
        ("memories.json", "[", ['{"memory": "a"},', "[", " ", "// a\n"]),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[-5:] else "",
)
def test_importers_are_linear(name, start, units, tmp_path):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)

    def read(text):
        path.write_text(text)
        with suppress(Refused, ValueError):
            list(recognise(path, Folder(tmp_path, "notes"), Options(UTC)).items())

    assert first_fault(read, [Pump(start, unit, "") for unit in units]) is None


def test_an_agents_settings_are_read_in_linear_time():
    def read(text):
        with suppress(ValueError):
            jsonc.Document(text)

    assert first_fault(read, [Pump("{", unit, "}") for unit in ('"a": 1,', "/* ", "// a\n", " ", '"', "\\")]) is None


def test_a_row_of_labels_is_masked_in_linear_time():
    units = [label + link for label in ("token", "key", "pw") for link in (":", "=a.", "=(", " is ", '="', ">")]
    assert first_fault(mask, [Pump("", unit, "") for unit in units]) is None


def test_long_manifests_env_files_and_keys_are_masked_in_linear_time():
    in_a_secret = ["  a: bcde\n", "data:\n a: bcde\n", "kind: Secret\n", '"data":{', '{"a":"', "- ", "{}", "a: {"]
    pumps = [Pump("kind: Secret\ndata:\n", unit, "") for unit in in_a_secret]
    pumps += [Pump("", unit, "") for unit in ("A_PASSWORD=a b ", "A_PASSWORD=a b\n", "redis://a:b@c/", "cGFzc3dvcmQ9")]
    pumps += [Pump("-----END PRIVATE KEY-----", unit, "") for unit in ("Qw9" * 8 + "\n", "Qw9" * 8 + ".", "1 ")]
    assert first_fault(mask, pumps) is None


@pytest.mark.parametrize("source", [r"Installed ((?:[\w.-]+-\d[\w.+]*\s?)+)$", r"\s+$", r"<a>.*?</a>"])
def test_a_slow_pattern_is_caught(source, monkeypatch):
    monkeypatch.setattr(growth, "FROZEN_SECONDS", 0.3)
    use = Use("", "", re.compile(source), "findall")
    assert first_fault(use.run, pumps_for(use))


def test_each_way_of_keeping_a_pattern_is_found():
    found = {(use.module.rpartition(".")[2], use.name) for use in growth.uses()}
    assert {("tools", "_ASSET"), ("tools", "_COMPILED"), ("notations", "_LINK"), ("places", "pattern")} <= found
    assert {"wakeiq_client.masking.mask", "timeline.extraction.extract"} <= growth.parsers().keys()
