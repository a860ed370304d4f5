"""The manual's examples run, and what it lists matches the code. docs/architecture.md explains the fences."""

import inspect
import json
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from docs import generate_tools
from tests.doors import WAKEIQ, commit, missing
from wakeiq import cli
from wakeiq.api.mcp.tools import tools
from wakeiq.config import Config
from wakeiq.jobs.schedule import all_jobs

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUN_ELSEWHERE = ("benchmarks.md", "python.md")  # the second by tests/installed, with the frameworks that it shows
WITH_EXAMPLES = sorted(
    path.name
    for path in DOCS.glob("*.md")
    if path.name not in RUN_ELSEWHERE and {"sh", "python"} & dict(FENCE.findall(path.read_text())).keys()
)


class Reader:
    """Follows a page in a small repository. Shell variables and Python names last from block to block."""

    def __init__(self, wakeiq):
        self.wakeiq, self.agent, self.printed = wakeiq, wakeiq.start(), ""
        self.folder = commit(wakeiq.folder / "checkout", "Pin Node", {".nvmrc": "18.20.4\n"})
        self.names = {name: partial(self.call, name) for name in tools()}

    def call(self, tool, **arguments):
        if tools()[tool].effect == "reads":
            self.printed += self.agent.text(tool, **arguments) + "\n"
        return getattr(self.agent, tool)(**arguments)

    def python(self, code):
        self.printed = ""
        exec(code, self.names)

    def sh(self, code):
        code = code.replace("127.0.0.1:8765", f"127.0.0.1:{self.wakeiq.port}")
        kept = " ".join(re.findall(r"^(\w+)=", code, re.MULTILINE))
        keep = f"for name in {kept}; do declare -p $name; done >> ../shell; declare -f >> ../shell"
        script = f"touch ../shell; . ../shell; set -eo pipefail\n{code}\n{keep}"
        environment = self.wakeiq.environment
        path = f"{Path(WAKEIQ).parent}:{environment['PATH']}"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            env=environment | {"PATH": path, "no_proxy": "*"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.printed = done.stdout + done.stderr
        assert done.returncode == 0, code + self.printed

    def output(self, expected):
        for line in expected.splitlines():
            assert re.search(".*".join(map(re.escape, line.split("…"))), self.printed), f"{line}\n\n{self.printed}"


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_the_examples_run(page, install):
    if not all(map(shutil.which, ("bash", "curl", "jq") if page == "rest.md" else ("bash",))):
        missing("the examples need bash, curl and jq")
    reader = Reader(install())
    steps = {"sh": reader.sh, "python": reader.python, "text output": reader.output}
    for kind, code in FENCE.findall((DOCS / page).read_text()):
        if kind not in ("sh not-run", "python not-run", "ini", "text"):
            steps[kind](code)


def test_the_list_of_tools_is_current():
    assert generate_tools.PAGE.read_text() == generate_tools.page(), "Run: python docs/generate_tools.py"


def test_each_promise_names_a_test_that_exists():
    named = re.findall(r"`(tests/\S+)::(\w+)`", (DOCS / "data-and-backups.md").read_text())
    assert named
    assert [name for path, name in named if f"def {name}(" not in (ROOT / path).read_text()] == []


def anchors(path):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_resolve():
    broken = []
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


REFERENCE = DOCS / "commands-and-settings.md"
OF_MANY_COMMANDS = {"--help", "--user", "--project", "--text"}  # added by code that they share


def command_sources():
    ours = {name: app for name, app in get_commands().items() if app in ("wakeiq", "brain")}
    commands = {name: load_command_class(app, name) for name, app in ours.items()}
    code = {name: one.definition.run if hasattr(one, "definition") else type(one) for name, one in commands.items()}
    sources = {name: Path(inspect.getfile(defined)) for name, defined in code.items()}
    return sources | {
        name: ROOT / f"wakeiq_client/{module.replace('.', '/')}.py" for name, module in cli.OF_THE_CLIENT.items()
    }


def options_in(source):
    return set(re.findall(r'add_argument\(\s*"(--[\w-]+)"', source.read_text()))


def test_every_setting_is_documented():
    settings = {field.validation_alias or f"WAKEIQ_{name.upper()}" for name, field in Config.model_fields.items()}
    of_clients = {"WAKEIQ_URL", "WAKEIQ_TOKEN", "WAKEIQ_HOOK_TIMEOUT"}
    assert set(re.findall(r"^\| `([A-Z_]+)` \|", REFERENCE.read_text(), re.MULTILINE)) == settings | of_clients


def test_every_command_is_in_the_manual_and_in_the_help():
    assert set(re.findall(r"^\| `wakeiq (\w+)", REFERENCE.read_text(), re.MULTILINE)) == command_sources().keys()
    assert set(re.findall(r"^  (\w+)  ", cli.USAGE, re.MULTILINE)) == command_sources().keys()


@pytest.mark.parametrize("command", sorted(command_sources()))
def test_every_option_is_documented(command):
    sources = command_sources()
    sharing_the_file = "|".join(name for name in sources if sources[name] == sources[command])
    rows = "".join(re.findall(rf"^\| `wakeiq (?:{sharing_the_file})\b.*", REFERENCE.read_text(), re.MULTILINE))
    assert [option for option in options_in(sources[command]) if f"`{option}`" not in rows] == []


def test_every_job_is_documented():
    assert [name for name in all_jobs() if f"| `{name}` |" not in REFERENCE.read_text()] == []


def test_what_a_page_or_a_message_says_to_type_exists():
    packages = ("wakeiq", "wakeiq_client", "contexts", "timeline", "playbooks", "brain")
    files = [*ROOT.glob("templates/**/*.html"), *(path for name in packages for path in ROOT.glob(f"{name}/**/*.py"))]
    typed = {line for path in files for line in re.findall(r"[`>]wakeiq ([a-z][^`<\n]*)", path.read_text())}
    assert "login" in typed
    sources, unknown = command_sources(), []
    for line in sorted(typed):
        source = sources.get(re.split(r"\W", line)[0])
        if not source or set(re.findall(r"--[\w-]+", line)) - options_in(source) - OF_MANY_COMMANDS:
            unknown.append(line)
    assert unknown == []


def test_the_manual_names_the_versions_of_the_agents_that_are_tested():
    pinned = json.loads((ROOT / "tests/clients/package.json").read_text())["dependencies"].values()
    assert set(re.findall(r"\| run, (\S+) \|", (DOCS / "agents.md").read_text())) == set(pinned)
