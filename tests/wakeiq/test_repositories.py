"""One repository, one project: real git repositories on one side, the server on the other."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.doors import commit, eventually, git
from wakeiq import projects
from wakeiq_client.repository import Repository, remote_path


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def new_repository(tmp_path):
    def make(place, remote=None):
        root = commit(tmp_path / place, f"Start {place}", {"README.md": place})
        commit(root, "Go on", {"src/main.py": "pass"})
        if remote:
            git(root, "remote", "add", "origin", f"git@git.example.test:{remote}.git")
        return root

    return make


def move_remote(root, remote):
    git(root, "remote", "set-url", "origin", f"https://git.example.test/{remote}")
    return root


def clone(root, target, *options):
    git(root, "clone", *options, root.as_uri(), target)
    return target


def resolve(agent, folder):
    return agent.rest("POST", "/projects/resolve", **Repository(str(folder)).identity())


def work_in(agent, folder):
    """As a session does: ask for the name, then save to it."""
    return agent.save_context(project=resolve(agent, folder)["project"], content=f"About {folder}")["project"]


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("git@github.com:acme/api.git", "acme/api"),
        ("https://me:hunter2@example.com/acme/api/", "acme/api"),
        ("https://example.com/acme/api.git?token=hunter2", "acme/api"),
        ("ssh://git@host:22/a/billing/backend/api.git", "a/billing/backend/api"),
        ("https://acme@dev.azure.com/acme/Big%20Shop/_git/api", "acme/Big Shop/api"),
        ("git@ssh.dev.azure.com:v3/acme/Big%20Shop/api", "acme/Big Shop/api"),
        ("https://bitbucket.example.com/scm/shop/api.git", "shop/api"),
        ("git@git.sr.ht:~sam/api", "~sam/api"),
        ("/srv/api.git", ""),
        ("file:///srv/api.git", ""),
        ("C:\\code\\api", ""),
        ("https://[broken/api", ""),
    ],
)
def test_a_remote_is_known_by_its_whole_path(url, path):
    assert remote_path(url) == path


def test_subfolders_and_worktrees_share_the_project(agent, new_repository, tmp_path):
    root = new_repository("api")
    git(root, "worktree", "add", tmp_path / "elsewhere")
    assert [work_in(agent, one) for one in (root, root / "src", tmp_path / "elsewhere")] == ["api"] * 3


def test_each_worktree_has_its_own_branch(new_repository, tmp_path):
    root = new_repository("api")
    git(root, "worktree", "add", "-b", "fix/cart", tmp_path / "fix")
    git(root, "worktree", "add", "--detach", tmp_path / "detached")
    folders = (root, tmp_path / "fix", tmp_path / "detached", tmp_path)
    assert [Repository(str(folder)).branch for folder in folders] == ["main", "fix/cart", "", ""]


def test_subgroups_are_separate_projects(agent, new_repository):
    remotes = ["a/billing/backend/api", "a/search/backend/api"]
    assert [work_in(agent, new_repository(remote, remote)) for remote in remotes] == remotes


@pytest.mark.parametrize("begun_as", ["backend/api", "api"])
def test_a_project_with_a_shorter_name_is_joined_by_one_repository(agent, new_repository, begun_as):
    agent.save("Stored earlier", project=begun_as)
    first, second = (new_repository(team, f"a/{team}/backend/api") for team in ("billing", "search"))
    assert work_in(agent, first) == begun_as
    assert f"of this name has the project `{begun_as}`" in resolve(agent, second)["notes"][0]
    assert [work_in(agent, one) for one in (second, first)] == ["a/search/backend/api", begun_as]


def test_a_name_alone_joins_a_bare_project_once(agent):
    agent.save("Begun by an agent", project="api")
    asked = ("acme/api", "other/api", "acme/api")
    assert [agent.rest("POST", "/projects/resolve", project=name)["project"] for name in asked] == [
        "api",
        "other/api",
        "api",
    ]


@pytest.mark.parametrize("is_git", [True, False])
def test_two_folders_of_one_name_are_separate_even_before_a_save(agent, new_repository, tmp_path, is_git):
    folders = [tmp_path / "work/api", tmp_path / "play/api"]
    for folder in folders:
        new_repository(str(folder)) if is_git else folder.mkdir(parents=True)
    names = [resolve(agent, folder)["project"] for folder in folders]
    assert names[0] == "api" != names[1]
    assert [work_in(agent, folder) for folder in reversed(folders)] == names[::-1]


def test_an_unrelated_folder_does_not_join_a_remote_of_its_name(agent, new_repository):
    stranger = new_repository("play/api")
    assert resolve(agent, stranger)["project"] == "api"
    assert work_in(agent, new_repository("work/api", "acme/api")) == "acme/api"
    assert work_in(agent, stranger).startswith("api-")


def test_a_moved_remote_keeps_its_project_for_later_clones_too(agent, new_repository, tmp_path):
    root = new_repository("ledger", "old/ledger")
    work_in(agent, root)
    assert work_in(agent, move_remote(root, "new/books")) == "old/ledger"
    assert work_in(agent, move_remote(clone(root, tmp_path / "fresh"), "new/books")) == "old/ledger"


def test_a_shallow_clone_follows_its_moved_remote(agent, new_repository, tmp_path):
    shallow = move_remote(clone(new_repository("ledger"), tmp_path / "ci", "--depth=1"), "old/ledger")
    assert Repository(str(shallow)).identity()["repository"]["first_commit"] == ""
    work_in(agent, shallow)
    assert work_in(agent, move_remote(shallow, "new/ledger")) == "old/ledger"


def test_a_fork_is_a_project_of_its_own_and_is_told_of_the_other(agent, new_repository, tmp_path):
    root = new_repository("api")
    work_in(agent, root)
    git(root, "remote", "add", "origin", "git@git.example.test:acme/api")
    assert work_in(agent, root) == "api"
    fork = move_remote(clone(root, tmp_path / "fork/api"), "sam/api")
    assert "same first commit has the project `api`" in resolve(agent, fork)["notes"][0]
    assert work_in(agent, fork) == "sam/api"


def test_a_renamed_folder_keeps_its_project(agent, new_repository, tmp_path):
    root = new_repository("draft")
    work_in(agent, root)
    assert work_in(agent, root.rename(tmp_path / "final")) == "draft"


def test_a_copy_shares_the_project_only_under_the_same_name(agent, new_repository, tmp_path):
    root = new_repository("starter")
    work_in(agent, root)
    assert work_in(agent, clone(root, tmp_path / "laptop/starter")) == "starter"
    assert work_in(agent, clone(root, tmp_path / "bakery")) == "bakery"


def test_a_folder_that_becomes_a_repository_keeps_its_project(agent, new_repository, tmp_path):
    (tmp_path / "notes").mkdir()
    work_in(agent, tmp_path / "notes")
    assert work_in(agent, new_repository("notes", "acme/handbook")) == "notes"


def test_another_repository_in_the_same_place_is_another_project(agent, new_repository):
    root = new_repository("scratch", "acme/api")
    work_in(agent, root)
    shutil.rmtree(root)
    assert work_in(agent, new_repository("scratch", "other/web")) == "other/web"


def test_a_renamed_and_merged_project_is_still_found(agent, new_repository):
    root = new_repository("api")
    work_in(agent, root)
    agent.save("Elsewhere", project="platform")
    agent.rest("POST", "/projects/rename", project="api", name="backend")
    agent.rest("POST", "/projects/merge", project="backend", into="platform")
    assert work_in(agent, root) == "platform"


def test_a_name_in_gits_settings_wins(agent, new_repository):
    for place in ("web", "api"):
        root = new_repository(place, f"acme/{place}")
        git(root, "config", "wakeiq.project", "shop")
        assert work_in(agent, root) == "shop"


def test_a_limited_token_learns_of_no_other_project(team, agent, new_repository):
    root = new_repository("ledger", "secret/ledger")
    work_in(agent, root)
    found = resolve(team.token("limited", project="own"), move_remote(root, "new/ledger"))
    assert found == {"project": "new/ledger", "notes": []}


def test_a_read_only_token_claims_nothing(team, agent, new_repository):
    agent.save("Begun by an agent", project="api")
    assert resolve(team.token("reader", read_only=True), new_repository("one", "other/api"))["project"] == "api"
    assert work_in(agent, new_repository("two", "acme/api")) == "api"


def test_an_import_finds_the_project_of_a_folder_that_is_gone(team, agent, new_repository, tmp_path):
    root = new_repository("checkout", "acme/api")
    work_in(agent, root)
    shutil.rmtree(root)
    assert projects.for_folder(team.caller, root).name == "acme/api"
    assert projects.for_folder(team.caller, tmp_path / "unseen/api").name == "acme/api"
    assert projects.for_folder(team.caller, tmp_path / "x", remote_url="git@host:acme/web.git").name == "acme/web"


class TestSettings:
    @pytest.fixture(autouse=True)
    def _repository(self, new_repository, tmp_path, monkeypatch):
        self.root, self.cache, self.monkeypatch = new_repository("api", "acme/api"), tmp_path / "data", monkeypatch

    def captures(self):
        """Answers only once it has the same answer from the cache, with no git to ask."""

        def without_git():
            with_git = Repository(str(self.root), str(self.cache))
            with_git.identity()
            with self.monkeypatch.context() as patch:
                patch.setenv("PATH", os.devnull)
                cached = Repository(str(self.root), str(self.cache))
                return cached.identity() == with_git.identity() and cached.project == "acme/api" and cached

        at_once = Repository(str(self.root), str(self.cache)).captures(True)
        assert eventually(without_git).captures(True) == at_once
        return at_once

    def test_an_included_file_is_noticed_when_it_appears_and_changes(self):
        git(self.root, "config", "include.path", "private")
        assert self.captures()
        (self.root / ".git/private").write_text("[include]\npath = ../deeper\n")
        (self.root / "deeper").write_text("[wakeiq]\ncapture = off\n")
        assert not self.captures()
        (self.root / "deeper").write_text("[wakeiq]\ncapture = yes\n")
        assert self.captures()

    def test_a_conditional_include_follows_the_branch(self, home):
        assert self.captures()
        (home / ".gitconfig").write_text('[includeIf "onbranch:client/**"]\npath = ~/quiet\n')
        (home / "quiet").write_text("[wakeiq]\ncapture = false # not here\n")
        assert self.captures()
        git(self.root, "checkout", "-b", "client/audit")
        assert not self.captures()

    def test_a_repository_overrules_the_user(self, home, tmp_path):
        (home / ".gitconfig").write_text("[wakeiq]\ncapture = false\n")
        assert not Repository(str(tmp_path)).captures(True)
        assert not self.captures()
        git(self.root, "config", "wakeiq.capture", "true")
        assert self.captures()

    def test_settings_in_the_environment_count(self, monkeypatch):
        assert self.captures()
        for name, value in {"COUNT": "1", "KEY_0": "wakeiq.capture", "VALUE_0": "false"}.items():
            monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
        assert not self.captures()

    def test_settings_that_git_cannot_read_mean_no_capture(self):
        (self.root / ".git/config").write_text("[wakeiq\ncapture = false")
        assert not Repository(str(self.root)).captures(True)

    def test_no_credential_is_cached(self):
        git(self.root, "remote", "set-url", "origin", "https://me:hunter2@example.com/acme/api")
        assert self.captures()
        assert not [path for path in self.cache.rglob("*.*") if "hunter2" in path.read_text()]

    def test_a_first_commit_that_outlasts_the_hook_is_there_for_the_next(self, monkeypatch):
        """The hook's process ends at once, and leaves git running."""
        hook = f"Repository({str(self.root)!r}, {str(self.cache)!r}).identity(patience=0); os._exit(0)"
        subprocess.run([sys.executable, "-c", f"import os; from {Repository.__module__} import Repository; {hook}"])
        repository = Repository(str(self.root), str(self.cache))
        monkeypatch.setenv("PATH", os.devnull)
        assert len(eventually(lambda: repository.identity()["repository"]["first_commit"])) == 40

    def test_the_first_commit_is_gits(self):
        commits = subprocess.check_output(["git", "-C", self.root, "rev-list", "HEAD"], text=True).split()
        assert Repository(str(self.root), str(self.cache)).identity()["repository"]["first_commit"] == commits[-1]


def test_two_hosts_may_each_have_a_repository_of_one_path(agent, new_repository):
    ours, theirs = new_repository("one/api", "acme/api"), new_repository("two/api", "acme/api")
    assert work_in(agent, ours) == "acme/api" != work_in(agent, theirs)
    assert resolve(agent, ours)["project"] == "acme/api"
