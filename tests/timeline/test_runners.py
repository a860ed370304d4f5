"""Test runners' output. The samples are cut from real runs, but for the forms marked as written."""

import subprocess
import sys

import pytest

from wakeiq_client import suite_runs
from wakeiq_client.transcripts.stretch import Stretch

GO = """c/c_test.go:2:11: undefined: y
--- FAIL: TestBad (0.00s)
    --- FAIL: TestBad/one_case (0.00s)
FAIL
FAIL\texample.test/shop/a\t0.002s
ok  \texample.test/shop/b\t0.002s
FAIL\texample.test/shop/c [build failed]
?   \texample.test/shop/d\t[no test files]
FAIL"""
JEST = """FAIL j/a.test.js
  ● cart › rounds up
FAIL j/b.test.js
  ● Test suite failed to run
Test Suites: 2 failed, 2 total
Tests:       1 failed, 1 passed, 2 total
Snapshots:   0 total
Time:        0.252 s"""
VITEST = """ FAIL  v/b.test.mjs [ v/b.test.mjs ]
 FAIL  v/a.test.mjs > cart > rounds up
 Test Files  2 failed (2)
      Tests  1 failed | 1 passed (2)
   Duration  250ms (transform 15ms, setup 0ms, import 19ms, tests 5ms, environment 0ms)"""
NEXTEST = """        FAIL [   0.076s] (2/2) shop tests::rounds
    test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.07s
     Summary [   0.077s] 2 tests run: 1 passed, 1 failed, 1 skipped"""
RSPEC = """Finished in 0.01 seconds (files took 0.06146 seconds to load)
3 examples, 1 failure, 1 pending
rspec ./spec/a_spec.rb[1:3] # Cart rounds up"""
CARGO = "test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.25s\n"
DOTNET = """  Failed Shop.CartTests.Rounds [12 ms]
Failed!  - Failed:     1, Passed:    16, Skipped:     0, Total:    17, Duration: 1 m 4 s - Cart.dll (net8.0)
Passed!  - Failed:     0, Passed:     2, Skipped:     1, Total:     3, Duration: 1 s - Api.dll (net8.0)"""
MAVEN = """[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in CartTest
[ERROR] shop.CartTest.rounds(int)[1] -- Time elapsed: 0.01 s <<< FAILURE!
[ERROR]   CartTest.rounds:17 expected: <1> but was: <2>
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0"""
QUOTING = "---- Captured stdout call ----\n=== 3 failed, 9 passed in 1.00s ===\n"
GO_EVENT = r'{"Time":"2026-03-09T12:00:00Z","Action":"output","Test":"TestB","Output":"--- FAIL: TestB (0.00s)\n"}'
UNITTEST = "FAIL: test_u (a.T.test_u)\nRan 42 tests in 1.5s\n\nFAILED (failures=2, skipped=1)"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("go test ./...", GO, (None, 2, 0, None, ("TestBad (example.test/shop/a)", "example.test/shop/c"))),
        ("go test -v", "--- PASS: TestOk (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tshop\t0.002s", (1, 0, 1, None, ())),
        ("jest", JEST, (1, 2, 0, 0.252, ("cart › rounds up", "j/b.test.js"))),
        ("vitest", VITEST, (1, 2, 0, 0.25, ("v/b.test.mjs", "v/a.test.mjs > cart > rounds up"))),
        ("mocha", "    1) rounds up\n  1 passing (2ms)\n  1 pending\n  1 failing", (1, 1, 1, 0.002, ("rounds up",))),
        ("node --test", "not ok 2 - rounds\n# tests 2\n# pass 1\n# fail 1", (1, 1, 0, None, ("rounds",))),
        ("bun test", "(fail) cart > rounds [0.16ms]\n 1 pass\n 1 fail", (1, 1, 0, None, ("cart > rounds",))),
        ("cargo test", CARGO * 2, (8, 0, 2, 0.5, ())),
        ("cargo nextest run", NEXTEST, (1, 1, 1, 0.077, ("tests::rounds",))),
        ("gradle test", "A > b FAILED\n3 tests completed, 1 failed, 1 skipped", (1, 1, 1, None, ("A > b",))),
        ("rspec", RSPEC, (1, 1, 1, 0.01, ("Cart rounds up",))),
        ("rake test", "A#test_b [m.rb:1]:\n2 runs, 1 assertions, 1 failures, 0 errors", (1, 1, 0, None, ("A#test_b",))),
        ("python -m unittest", UNITTEST, (39, 2, 1, 1.5, ("a.T.test_u",))),
        ("pytest", "== 1 failed, 40 passed, 2 subtests passed, 4 rerun in 3.20s ==", (40, 1, 0, 3.2, ())),
        ("pytest", QUOTING + "== short test summary info ==\n1 failed, 2 passed in 3s", (2, 1, 0, 3, ())),
        ("pytest -rN", QUOTING + "1 failed, 2 passed in 3s", (2, 1, 0, 3, ())),
        ("pytest", "SUBFAILED(i=0) a.py::T::test_v - No\n1 failed in 3s", (0, 1, 0, 3, ("a.py::T::test_v",))),
        ("go test -json ./...", GO_EVENT, (None, 1, 0, None, ("TestB",))),
        ("pytest -qq", "..F.s   [ 71%]\n.x   [100%]\nFAILED a.py::test_b", (4, 1, 1, None, ("a.py::test_b",))),
        # written
        ("pytest", "== 1,200 passed, 2 errors in 75.00s (0:01:15) ==", (1200, 2, 0, 75, ())),
        ("dotnet test", DOTNET, (18, 1, 1, 65, ("Shop.CartTests.Rounds",))),
        ("dotnet test", "Test summary: total: 3, failed: 0, succeeded: 2, skipped: 1, duration: 2s", (2, 0, 1, 2, ())),
        ("mvn test", MAVEN, (2, 1, 0, None, ("CartTest.rounds",))),
        ("phpunit", "1) A::testB\nTests: 3, Assertions: 3, Failures: 1.", (2, 1, 0, None, ("A::testB",))),
        ("turbo test", "api:test: Tests: 1 failed, 2 passed, 3 total\nui:test: 4 passing (1s)", (6, 1, 0, 1, ())),
    ],
    ids=lambda value: value[:18] if isinstance(value, str) else "",
)
def test_counts_time_and_names(command, output, expected):
    assert suite_runs.read(command, output)[:5] == expected


@pytest.mark.parametrize("output", ["2 errors", "3 examples", "24 files, 3 warnings in 2s", "Time: 3 s", "ok  go  on"])
def test_other_tallies_are_no_run(output):
    assert suite_runs.read("make", output) is None


def test_a_real_run_of_pytest(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_a(): pass\ndef test_b(): assert 0, '9 passed in 1s'\n")
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "--color=yes"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    run = suite_runs.read(" ".join(command), done.stdout, done.returncode)
    assert (run.passed, run.failing, run.is_whole, run.is_clean) == (1, ("test_it.py::test_b",), True, False)


@pytest.mark.parametrize(
    ("command", "output", "exit_status", "after"),
    [
        ("pytest", "9 passed in 1s", 0, []),
        ("pytest", "FAILED c.py::test_z\n1 failed, 8 passed in 1s", 1, ["c.py::test_z"]),
        ("pytest a.py", "2 passed in 1s", 0, ["b.py::test_y"]),
        ("pytest -k test_y", "1 passed in 1s", 0, ["a.py::test_x"]),
        ("pytest c.py", "FAILED c.py::test_z\n1 failed in 1s", 1, ["a.py::test_x", "b.py::test_y", "c.py::test_z"]),
        ("pytest | tail -1", "2 failed, 7 passed in 1s", 0, ["a.py::test_x", "b.py::test_y"]),
        ("pytest", "9 passed in 1s", 139, ["a.py::test_x", "b.py::test_y"]),
        ("cat old.log", "9 passed in 1s", 0, ["a.py::test_x", "b.py::test_y"]),
    ],
)
def test_the_tests_still_failing(command, output, exit_status, after):
    stretch = Stretch("codex", None, ["a.py::test_x", "b.py::test_y"])
    stretch.ran(command, output, exit_status)
    assert stretch.failing_tests == after
