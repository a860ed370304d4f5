import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import extraction as labelled
from timeline.extraction import extract, prose, tools


def found(text, command=""):
    return {one.entity: f"{one.value} {one.unit}".strip() for one in extract(text, command)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BTC: $43,250 and ETH 3,500 USD", {"BTC": "43250 USD", "ETH": "3500 USD"}),
        ("deployed at 14:00", {"deploy": "deployed"}),
        ("alert fired", {"alert": "fired"}),
        ("api online, db offline", {"api": "online", "db": "offline"}),
        ("The cache is healthy but search is degraded", {"cache": "healthy", "search": "degraded"}),
        ("CPU 75%, latency 230 ms", {"cpu": "75 %", "latency": "230 ms"}),
        ("CI is green\nCI is red\nCI is green", {"ci": "green"}),
        ("CPU is 10%. CPU is 95%. CPU is 10%.", {"cpu": "10 %"}),
        ("The build took 2m 15s", {"build time": "135 s"}),
        ("MRR is $45 K", {"mrr": "45000 USD"}),
        ("Bandwidth is 100 MBps", {"bandwidth": "100 MB/s"}),
        ("See ctx_abcdefghijkl for why.\nCoverage is 85%", {"coverage": "85 %"}),
        ("Targets:\n- p95 latency: 200 ms\n- coverage: 90%\nCPU is 5%", {"cpu": "5 %"}),
        ("p95 latency is 250ms 2 minutes after the deploy", {"p95 latency": "250 ms"}),
        ("BTC is $45 b/c of news", {"BTC": "45 USD"}),
        ("# Status of each service\n- redis is down (no response)", {"redis": "down"}),
        ("cpu: 500m", {}),
        ("Coverage: 90% (goal)", {}),
        ("BTC hit $69,000 in November 2021", {}),
        ("The API is down on Sundays", {}),
        ("Alert me if CPU hits 90%", {}),
        ("I sold BTC and paid a $5 fee", {}),
        ("see https://example.com/btc/$43250", {}),
    ],
)
def test_prose(text, expected):
    assert found(text) == expected


def test_precision_on_the_labelled_lines():
    for name in ("tuning", "held_out"):
        precision, recall, _ = labelled.score(name)
        assert precision >= 0.98
        assert recall >= 0.6


def test_real_tools_on_this_machine(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_a(): pass\ndef test_b(): assert not 'CPU 75%', 'api is offline'\n")

    def output(*command):
        return subprocess.run(
            command, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True
        ).stdout

    run = found(output(sys.executable, "-m", "pytest", "--color=yes"))
    assert run | {"test time": ""} == {"tests failed": "1", "tests passed": "1", "test time": ""}
    assert found(output(sys.executable, "--version")) == {"python": sys.version.split()[0]}


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [
        ("coverage report", "a.py  5  1  80%\n-----\nTOTAL           5      1    80%", {"coverage": "80 %"}),
        (
            "cargo test",
            "    Finished `test` profile [unoptimized + debuginfo] target(s) in 1.16s\n"
            + "test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.25s\n" * 2,
            {
                "build time": "1.16 s",
                "tests passed": "8",
                "tests failed": "0",
                "tests skipped": "2",
                "test time": "0.5 s",
            },
        ),
        ("npm ls", "n@1.0.0 /srv/n\n├── is-number@7.0.0\n└── vite@7.3.8", {"is-number": "7.0.0", "vite": "7.3.8"}),
        (
            "vite build",
            "dist/index.html   0.08 kB │ gzip: 0.09 kB\ndist/assets/a.js  0.73 kB │ gzip: 0.41 kB\n✓ built in 79ms",
            {"bundle size": "0.73 kB", "build time": "79 ms"},
        ),
        (
            "vitest",
            " Test Files  1 passed (1)\n      Tests  3 passed | 1 skipped (4)",
            {"tests passed": "3", "tests skipped": "1"},
        ),
        ("pytest", "== 41 passed, 2 errors ==", {"tests passed": "41", "tests failed": "2"}),
        ("ruff", "2 errors", {}),
        (
            "python -m unittest",
            "Ran 42 tests in 1.5s\n\nFAILED (failures=2, skipped=1)",
            {"tests failed": "2", "tests passed": "39", "test time": "1.5 s"},
        ),
        ("node --test", "# tests 1\n# pass 1\n# fail 0", {"tests passed": "1", "tests failed": "0"}),
        ("df -h", "/dev/vda        252G   25G   78G  25% /\ntmpfs  24G  0  24G  0% /dev/shm", {"disk /": "25 %"}),
        ("node --version", "v20.20.2", {"node": "20.20.2"}),
        ("", "$ npm -v\n11.19.1", {"npm": "11.19.1"}),
        ("", "v20.20.2", {}),
        (
            "",
            'openjdk version "17.0.15" 2025-04-15\nOpenJDK Runtime Environment (build 17.0.15+6)',
            {"openjdk": "17.0.15"},
        ),
        ("", "gcc (Debian 12.2.0-14+deb12u1) 12.2.0\nCopyright (C) 2022", {"gcc": "12.2.0"}),
        ("", "Redis server v=7.0.15 sha=00000000:0 malloc=jemalloc-5.3.0", {"redis": "7.0.15"}),
        ("", "git version 2.39.5\n 24 files changed, 123 insertions(+), 44 deletions(-)", {"git": "2.39.5"}),
        ("git log", "    CPU is at 90%, api is down", {}),
    ],
    ids=range(18),
)
def test_tool_output(command, text, expected):
    assert found(text, command) == expected


def test_a_clean_run_clears_the_failures_and_a_misfit_is_left_out(agent):
    agent.observe("cpu", "2 cores")
    agent.extract_observations(text="=== 2 failed, 9 passed in 1.20s ===")
    agent.extract_observations(text="=== 1 passed in 0.10s ===")
    assert agent.get_entity_history(entity="tests failed")["observations"][0]["value"] == "2"
    agent.extract_observations(text="=== 11 passed in 1.10s ===")
    assert agent.detect_change(entity="tests failed")["change"]["current_value"] == "0"
    result = agent.extract_observations(text="CPU 75%, disk 40%")
    assert [one["entity"] for one in result["observations"]] == ["disk"]
    assert "measured in cores" in result["notes"][0]


@pytest.mark.parametrize(
    ("runs", "failed"),
    [
        (["3 failed, 400 passed in 9s", "1 failed in 1s", "1 passed in 1s"], "1"),
        (["3 failed, 40 passed in 9s", "40 passed, 3 skipped in 9s"], "0"),
        (["5 failed, 200 passed in 3s", "Ran 0 tests in 0.000s\n\nOK"], "5"),
        (["3 tests failed", "All 43 tests pass now"], "0"),
    ],
)
def test_only_a_whole_run_clears_failures(agent, runs, failed):
    for text in runs:
        agent.extract_observations(text=text)
    assert agent.get_entity_history(entity="tests failed")["observations"][0]["value"] == failed


def test_neither_a_status_nor_an_old_log_line_displaces_a_value(agent):
    agent.observe("redis", "7.0.15", "state")
    agent.extract_observations(text="The API is up. Redis is down.\n2024-11-01T10:00:00Z api is down")
    held = {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]}
    assert held == {"redis": "7.0.15", "redis status": "down", "api": "up"}


class Watched:
    """Stands in for a pattern, and notes how much text it is run on."""

    def __init__(self, pattern, lengths):
        self.pattern, self.lengths = pattern, lengths

    def __getattr__(self, method):
        return lambda *given: self.lengths.append(len(given[-1])) or getattr(self.pattern, method)(*given)


PIECES = ["cpu ", "1", ",", ".", " ", "\n", "is ", "$", "%", "a-", "up ", "BTC ", "=", " passed", "(", "v1.", "\x1b["]


@settings(max_examples=8)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=12).map("".join).filter(bool))
def test_work_is_linear_on_a_mebibyte_of_any_text(unit):
    """A backtracking pattern only ever sees short pieces, and each character a bounded number of times."""
    lengths = []
    with pytest.MonkeyPatch.context() as patch:
        for module, name in ((prose, "_MEASURE"), (prose, "_STATE"), (prose, "_URL"), (tools, "_TEST_SUMMARY")):
            patch.setattr(module, name, Watched(getattr(module, name), lengths))
        extract((unit * (2**20 // len(unit) + 1))[: 2**20])
    assert max(lengths, default=0) <= 300
    assert sum(lengths) <= 4 * 2**20
