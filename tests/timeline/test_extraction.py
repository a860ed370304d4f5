import sys

import pytest

from benchmarks import extraction as labelled
from timeline.extraction import extract


def found(text, command=""):
    return {one.entity: f"{one.value} {one.unit}".strip() for one in extract(text, command).found}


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


def test_precision_on_the_tuning_lines():
    precision, recall, _ = labelled.score("tuning")
    assert precision >= 0.98
    assert recall >= 0.8


def test_a_failing_test_states_nothing():
    assert found("CPU 75%\napi is offline\n1 failed, 1 passed in 0.01s") == {}


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [
        ("coverage report", "a.py  5  1  80%\n-----\nTOTAL           5      1    80%", {"coverage": "80 %"}),
        ("cargo build", "    Finished `dev` profile [unoptimized] target(s) in 1m 16s", {"build time": "76 s"}),
        ("pytest --cov -k cart", "TOTAL  50  45  10%\n1 passed in 0.1s", {}),
        ("", "Successfully installed zope-event-5.0 six-1.16.0", {"zope-event": "5.0", "six": "1.16.0"}),
        ("", "Successfully installed " + "a-1 " * 100 + "six-1.16.0", {"a": "1", "six": "1.16.0"}),
        ("", "Successfully installed " + "a-1" * 40 + "?", {}),
        ("npm --version && deno --version", "10.2.4\n2.1.0", {}),
        (
            "timeout 5 .venv/bin/python --version",
            f"Python {sys.version.split()[0]}",
            {"python": sys.version.split()[0]},
        ),
        ("npm ls", "n@1.0.0 /srv/n\n├── is-number@7.0.0\n└── vite@7.3.8", {"is-number": "7.0.0", "vite": "7.3.8"}),
        (
            "vite build",
            "dist/index.html   0.08 kB │ gzip: 0.09 kB\ndist/assets/a.js  0.73 kB │ gzip: 0.41 kB\n✓ built in 79ms",
            {"bundle size": "0.73 kB", "build time": "79 ms"},
        ),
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
    ids=lambda value: str(value)[:20],
)
def test_tool_output(command, text, expected):
    assert found(text, command) == expected


def test_a_misfit_is_left_out(agent):
    agent.observe("cpu", "2 cores")
    result = agent.extract_observations(text="CPU 75%, disk 40%")
    assert [one["entity"] for one in result["observations"]] == ["disk"]
    assert "measured in cores" in result["notes"][0]


def test_neither_a_status_nor_an_old_log_line_displaces_a_value(agent):
    agent.observe("redis", "7.0.15", "state")
    agent.extract_observations(text="The API is up. Redis is down.\n2024-11-01T10:00:00Z api is down")
    held = {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]}
    assert held == {"redis": "7.0.15", "redis status": "down", "api": "up"}
