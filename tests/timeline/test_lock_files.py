"""Versions from lock files, in the shapes that each tool writes."""

import json

import pytest

from tests.doors import commit, eventually, git
from wakeiq_client import lockfiles, manifests
from wakeiq_client.repository import Repository

# In each workspace the members agree on `ms`, and differ on `zod`.
WORKSPACE = {"ms": "2.10", "zod (a)": "3.0.0", "zod (b)": "4.0.0"}
A, B = {"dependencies": {"ms": "^2", "zod": "^3"}}, {"name": "b", "devDependencies": {"zod": "^4"}}
NPM = {
    "packages": {
        "": {"workspaces": ["a", "b"]},
        "a": A,
        "b": B | {"dependencies": {"a": "*", "old": "npm:ms@1"}},
        "node_modules/a": {"resolved": "a", "link": True},
        "node_modules/ms": {"version": "2.10", "dependencies": {"deep": "1"}},
        "node_modules/deep": {"version": "1.0.0"},
        "node_modules/old": {"name": "ms", "version": "1.0.0"},
        "node_modules/zod": {"version": "3.0.0"},
        "b/node_modules/zod": {"version": "4.0.0"},
    }
}
PNPM = """lockfileVersion: '9.0'
importers:
  .: {}
  a:
    dependencies:
      ms: {specifier: ^2, version: 2.10}
      zod:
        specifier: 'catalog:'
        version: 3.0.0(ms@2.10)
  b:
    devDependencies:
      a: {specifier: 'workspace:*', version: 'link:../a'}
      zod: {specifier: ^4, version: 4.0.0}
packages:
  deep@1.0.0: {}
"""
YARN_CLASSIC = 'ms@^2, "ms@>=2":\n  version "2.10"\n\nzod@^3:\n  version "3.0.0"\n\nzod@^4:\n  version "4.0.0"\n'
YARN = """__metadata:
  version: 8
"a@workspace:*, a@workspace:a":
  version: 0.0.0-use.local
  resolution: "a@workspace:a"
  dependencies: {ms: "catalog:", zod: "npm:^3"}
"b@workspace:b":
  version: 0.0.0-use.local
  resolution: "b@workspace:b"
  dependencies: {a: "workspace:*", zod: "npm:^4"}
"ms@npm:^2": {version: 2.10}
"zod@npm:^3, zod@npm:~3.0": {version: 3.0.0}
"zod@npm:^4": {version: 4.0.0}
"""
BUN = f"""{{
  "workspaces": {{"": {{"name": "root",}}, "a": {json.dumps(A)}, "b": {json.dumps(B)},}},
  "packages": {{
    "ms": ["ms@2.10", "", {{}}, ""],
    "zod": ["zod@3.0.0", "", {{}}, ""],
    "b/zod": ["zod@4.0.0", "", {{}}, ""],
  }}
}}"""
UV = """package = [
  { name = "a", source = { editable = "a" }, dependencies = [{ name = "ms" }, { name = "zod", version = "3.0.0" }] },
  { name = "b", source.virtual = "b", dev-dependencies.dev = [{ name = "a" }, { name = "zod", version = "4.0.0" }] },
  { name = "deep", version = "1.0.0" },
  { name = "ms", version = "2.10", dependencies = [{ name = "deep" }] },
  { name = "zod", version = "3.0.0" },
  { name = "zod", version = "4.0.0" },
]"""
CARGO = """package = [
  { name = "a", version = "0.1.0", dependencies = ["ms", "zod 3.0.0"] },
  { name = "b", version = "0.1.0", dependencies = ["a", "zod 4.0.0 (registry+r)"] },
  { name = "deep", version = "1.0.0", source = "registry+r" },
  { name = "ms", version = "2.10", source = "registry+r", dependencies = ["deep"] },
  { name = "zod", version = "3.0.0", source = "registry+r" },
  { name = "zod", version = "4.0.0", source = "registry+r" },
]"""
GO = """go 1.22
toolchain go1.22.4
require (
    example.test/a v1.2.3 // pinned
    example.test/b v1.0.0 // indirect
    example.test/c v1.0.0
)
require example.test/d v1.0.0
exclude (
    example.test/e v1.0.0
)
replace example.test/c => ../c
replace example.test/d v1.0.0 => example.test/fork v1.1.0
"""
BUNDLER = """GEM
  specs:
    nokogiri (1.16.0-arm64-darwin)
      racc (~> 1.4)
    nokogiri (1.16.0-x86_64-linux)
    racc (1.7.3)
    rails (8.0.0.rc1)

DEPENDENCIES
  nokogiri
  rails (~> 8.0)

RUBY VERSION
   ruby 3.3.0p0
"""
POETRY = '[[package]]\nname = "Zope.Event"\nversion = "5.0"\n[[package]]\nname = "click"\nversion = "8.1.0"\n'


def versions(files):
    return lockfiles.versions({path: text.encode() for path, text in files.items()})


@pytest.mark.parametrize(
    "files",
    [
        {"package-lock.json": json.dumps(NPM)},
        {"pnpm-lock.yaml": PNPM},
        {"yarn.lock": YARN},
        {
            "yarn.lock": YARN_CLASSIC,
            "package.json": '{"workspaces": ["./*"]}',
            "a/package.json": json.dumps(A),
            "b/package.json": json.dumps(B),
        },
        {"bun.lock": BUN},
        {"uv.lock": UV},
        {"Cargo.lock": CARGO},
        {"a/requirements.txt": "ms==2.10\nzod==3.0.0", "b/requirements.txt": "zod==4.0.0"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_no_member_of_a_workspace_stands_for_all(files):
    assert versions(files) == WORKSPACE


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".nvmrc": "lts/*", ".tool-versions": "nodejs 20.11.1\r\nruby latest\r\njava 17.x"}, {"node": "20.11.1"}),
        ({".nvmrc": "# why\nv22\n", "web/.nvmrc": "18"}, {"node": "22", "node (web)": "18"}),
        ({"mise.toml": "[tools]\ngo = { version = '1.22' }\nnode = ['20', '18']"}, {"go": "1.22", "node": "20"}),
        ({"package.json": '{"packageManager": "pnpm@9.1.0+sha256.abc"}'}, {"pnpm": "9.1.0"}),
        ({"pnpm-lock.yaml": "lockfileVersion: 5.4\ndependencies:\n  '@s/ui': 1.2.0_a@1"}, {"@s/ui": "1.2.0"}),
        (
            {"package-lock.json": '{"dependencies": {"ms": {"version": "2.1.3"}}}', "package.json": json.dumps(A)},
            {"ms": "2.1.3"},
        ),
        (
            {"requirements.txt": "-r a.txt\nDjango[x] == 5.2.1 ; os_name != 'nt' \\\n  --hash=sha256:0\nb>=2\nc==3.*"},
            {"Django": "5.2.1"},
        ),
        (
            {"poetry.lock": POETRY, "pyproject.toml": "# click here\n[tool.poetry.dependencies]\nzope_event = '*'"},
            {"Zope.Event": "5.0"},
        ),
        ({"Pipfile.lock": '{"default": {"a": {"version": "==1.0"}}}', "Pipfile": "[packages]\nA = '*'"}, {"a": "1.0"}),
        ({"go.mod": GO}, {"go": "1.22.4", "example.test/a": "1.2.3", "example.test/d": "1.1.0"}),
        ({"Gemfile.lock": BUNDLER}, {"ruby": "3.3.0", "nokogiri": "1.16.0", "rails": "8.0.0.rc1"}),
        (
            {
                "composer.lock": '{"packages": [{"name": "a/b", "version": "v1.2.0"}, {"name": "c/d"}]}',
                "composer.json": '{"require": {"a/b": "^1"}}',
            },
            {"a/b": "1.2.0"},
        ),
    ],
)
def test_exact_direct_versions_only(files, expected):
    assert versions(files) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"Cargo.lock": CARGO, "a/Cargo.lock": CARGO.replace("2.10", "1.0"), "a/Cargo.toml": 'package.name = "a"'},
        {
            "pnpm-lock.yaml": PNPM,
            "package-lock.json": json.dumps(NPM).replace("2.10", "1.0"),
            "package.json": '{"packageManager": "pnpm@latest"}',
        },
    ],
    ids=["a member's own", "another manager's"],
)
def test_a_lock_file_that_is_left_over_counts_for_nothing(files):
    assert versions(files) == WORKSPACE


def test_a_workspace_that_agrees_keeps_the_plain_name():
    found = versions({"pnpm-lock.yaml": PNPM, "tool/requirements.txt": "ms==1.0"})
    assert found == WORKSPACE | {"ms (tool)": "1.0"}


def test_a_member_among_the_fixtures_counts_for_nothing():
    assert versions({"pnpm-lock.yaml": PNPM.replace("  b:", "  fixtures/b:")}) == {"ms": "2.10", "zod": "3.0.0"}


def test_no_name_goes_stale_as_members_part_and_agree_again(agent):
    def after(versions):
        agent.rest("POST", "/sessions/start", project="shop", versions=versions)
        return {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]}

    after({"zod": "3.0.0"})
    assert after({"zod (a)": "3.0.0", "zod (b)": "4.0.0"})["zod"] == "differs by member"
    assert after({"zod": "4.1.0"}) == dict.fromkeys(("zod", "zod (a)", "zod (b)"), "4.1.0")


@pytest.mark.parametrize("broken", ["", "[]", "<<<<<<< HEAD\n{: [", '{"packages": 1, "workspaces": []}', "[" * 5000])
def test_a_broken_file_spoils_no_other(broken):
    assert versions(dict.fromkeys(lockfiles.NAMES, broken) | {".nvmrc": "22"}) == {"node": "22"}


def test_only_the_default_branch_and_the_projects_own_folders_count(tmp_path):
    files = {"apps/web/.nvmrc": "22", "examples/old/.nvmrc": "16", "tests/requirements.txt": "six==1.0"}
    root = commit(tmp_path / "shop", "Start", files)
    git(root, "switch", "-c", "upgrade")
    commit(root, "Try Node 24", {"apps/web/.nvmrc": "24"})
    assert manifests.versions(Repository(str(root))) == {"node": "22"}


def test_files_are_parsed_again_only_when_they_change(tmp_path, monkeypatch):
    root, parsed, parse = commit(tmp_path / "shop", "Start", {".nvmrc": "18"}), [], lockfiles.versions
    monkeypatch.setattr(lockfiles, "versions", lambda files: parsed.append(files) or parse(files))
    seen = []
    for files in ({"a.txt": "1"}, {"a.txt": "2"}, {".nvmrc": "22"}):
        commit(root, "Change", files)
        seen.append(manifests.versions(Repository(str(root)), str(tmp_path / "cache"))["node"])
    assert (seen, len(parsed)) == (["18", "18", "22"], 2)


def test_a_large_file_is_parsed_outside_the_hook(tmp_path, monkeypatch):
    root = commit(tmp_path / "shop", "Start", {"pnpm-lock.yaml": PNPM + "  more@1.0.0: {}\n" * 10_000})
    monkeypatch.delattr(lockfiles, "versions")
    assert eventually(lambda: manifests.versions(Repository(str(root)), str(tmp_path / "cache"))) == WORKSPACE
