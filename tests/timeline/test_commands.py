"""Which command lines are read, and whether they run the whole suite."""

import pytest

from wakeiq_client.commands import commands, reportable

WHOLE = [
    "pytest -q",
    "pytest -v",
    ".venv/bin/python -m pytest",
    "python3.12 -W error -m pytest -n auto --tb short --cov src tests/",
    "uv run --frozen --with pytest pytest",
    "timeout -k 5 300 nice -n 10 poetry run pytest",
    "CI=1 env -u HOME coverage run -m pytest",
    "cd /srv/shop && source .venv/bin/activate && pytest 2>&1 | tail -20",
    "(cd api; pytest) 2>/dev/null",
    'bash -lc "uv run pytest"',
    'pytest; echo "exit: $?"',
    "cat > tests/test_a.py <<'END'\nit's (not closed\nEND\npytest",
    "docker compose exec -T web pytest",
    "python manage.py test",
    "python -m unittest discover",
    "npx --yes vitest@3 --run",
    "pnpm -r test",
    "yarn jest --coverage",
    "npm run test:ci",
    "node --test",
    "bun test",
    "mise run fmt && mise run test",
    "make -j 4 check",
    "go test -race -count 1 -tags integration ./...",
    "cargo +nightly nextest run --workspace",
    "./gradlew clean build",
    "./mvnw -q verify",
    "bundle exec rspec --format progress",
    "dotnet test Shop.sln -c Release",
]
PARTIAL = [
    "pytest tests/test_a.py::test_b",
    "pytest -q tests/unit",
    "pytest -k 'cart and not slow'",
    "pytest --lf",
    "python -m pytest -m slow",
    "python manage.py test shop.tests",
    "npm test -- cart",
    "npm test -w api",
    "pnpm --filter api test",
    "npm run test:e2e",
    "npx jest -t rounds",
    "npx vitest --run cart",
    "make test TESTS=cart",
    "go test ./cart",
    "go test -run=TestCart ./...",
    "cargo test rounds",
    "cargo test -p cart",
    "./gradlew :cart:test",
    "./gradlew test --tests CartTest",
    "./gradlew build -x test",
    "mvn -Dtest=CartTest test",
    "rspec spec/cart_spec.rb:12",
    "dotnet test --filter Cart",
]


@pytest.mark.parametrize("line", WHOLE + PARTIAL)
def test_a_line_says_whether_it_picks_tests(line):
    testing = [command for command in commands(reportable(line)) if command.runs_tests]
    assert [command.is_partial for command in testing] == [line in PARTIAL]


@pytest.mark.parametrize(
    "line", ["npm run build", "df -h", "node --version", "uv run ruff --version", "coverage report"]
)
def test_a_reporting_command_is_read(line):
    assert reportable(line) == line


@pytest.mark.parametrize(
    "line",
    [
        "cat old.log",
        "pytest > log; tail log",
        "git stash && pytest",
        "echo '41 passed' && pytest",
        "ssh ci pytest",
        "time grep -r pytest .",
        "git commit -m 'fix; pytest'",
        "go run ./cmd/report",
        "pytest 'not closed",
        "",
    ],
)
def test_other_output_is_not_read(line):
    assert reportable(line) == ""


@pytest.mark.parametrize(
    ("folder", "line", "is_whole"),
    [
        ("server", "go test ./...", True),
        (".", "cd server && go test ./...", True),
        ("server", "cd server && go test ./...", True),
        ("server/cart", "go test ./...", False),
        ("server", "cd cart && go test -race ./... | tail", False),
    ],
)
def test_go_runs_its_whole_suite_only_from_the_root_of_its_module(tmp_path, folder, line, is_whole):
    (tmp_path / "server/cart").mkdir(parents=True)
    (tmp_path / "server/go.mod").touch()
    (sent,) = commands(reportable(line, str(tmp_path / folder)))
    assert sent.is_partial != is_whole
