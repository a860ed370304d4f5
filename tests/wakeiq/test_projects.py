from datetime import timedelta

import pytest
from django.utils import timezone

from tests.doors import ToolRefused
from wakeiq import projects
from wakeiq.api.operations import all_operations
from wakeiq.models import Project


def names(agent):
    return [project["name"] for project in agent.rest("GET", "/projects")["projects"]]


def test_case_and_outer_spaces_do_not_matter(agent):
    first = agent.save_context(project="Shop", content="one")
    second = agent.save_context(project="  sHOP ", content="two")
    assert (first["notes"], second["notes"], second["project"]) == (["`Shop` is a new project."], [], "Shop")


def test_a_bare_name_means_the_one_repository_that_ends_so(agent):
    agent.save("one", project="acme/api")
    agent.save("two", project="acme/my_api")
    assert agent.save_context(project="api", content="three")["project"] == "acme/api"
    agent.save("four", project="other/api")
    with pytest.raises(ToolRefused, match=r"acme/api.*other/api|other/api.*acme/api"):
        agent.save("five", project="api")


def test_deleting_takes_one_project_and_only_by_its_full_name(agent):
    gone, kept = agent.save("Checkout uses Stripe"), agent.save("Checkout has an API", project="shop-api")
    agent.save("elsewhere", project="acme/web")
    assert len(agent.search("checkout", project=None)) == 2
    agent.rest("DELETE", "/projects", project="shop")
    assert agent.search("checkout", project=None) == agent.load(project="shop-api") == [kept]
    assert agent.load() == agent.search("checkout") == []
    agent.rest("GET", f"/contexts/{gone}", 404)
    agent.rest("DELETE", "/projects", 422, project="")
    agent.rest("DELETE", "/projects", 404, project="web")
    assert names(agent) == ["acme/web", "shop-api"]
    assert agent.search("checkout") != [agent.save("Checkout is new")] == agent.search("checkout")


def test_old_names_keep_working_after_renaming_and_merging(team, agent):
    first, second = agent.save("Carts expire nightly"), agent.save("Carts hold ten items", project="store")
    assert agent.search("carts", project="store") == [second]
    limited = team.token("limited", project="shop")
    agent.rest("POST", "/projects/rename", 409, project="shop", name="Store")
    agent.rest("POST", "/projects/rename", project="shop", name="market")
    assert limited.load() == [first]
    agent.rest("POST", "/projects/merge", project="market", into="store")
    assert set(agent.search("carts")) == {first, second}
    assert agent.rest("GET", "/projects")["projects"] == [{"name": "store", "aliases": ["market", "shop"]}]
    limited.rest("GET", "/projects", 401)


def test_nothing_crosses_workspaces(agent, new_team):
    secret, other = agent.save("Our margin is forty percent"), new_team().agent
    assert other.search("margin", project=None) == []
    assert "nearest" not in other.text("load_context", project="shop")

    def refusal(cause):
        with pytest.raises(ToolRefused) as refused:
            other.save("child", caused_by=cause)
        return str(refused.value).replace(cause, "ID")

    assert refusal(secret) == refusal("ctx_doesnotexist")


def test_limited_tokens(team, agent):
    own, other = agent.save("Carts expire"), agent.save("Carts are billed", project="billing")
    limited, reader = team.token("limited", project="shop"), team.token("reader", read_only=True)
    assert limited.search("carts", project=None) == [own]
    assert names(limited) == ["shop"]
    limited.rest("GET", f"/contexts/{other}", 404)
    limited.rest("DELETE", "/projects", 403, project="shop")
    for project in ("billing", "unheard-of"):
        assert (
            "only the project `shop`" in limited.rest("POST", "/contexts", 403, project=project, content="x")["detail"]
        )
    assert reader.load() == [own]
    reader.rest("PATCH", f"/contexts/{own}", 403, forget=True)


@pytest.mark.parametrize("name", ["blog", "store"])
def test_an_old_or_short_name_changes_no_project(agent, name):
    for project in ("blog", "acme/store", "wiki"):
        agent.save(f"About {project}", project=project)
    agent.rest("POST", "/projects/merge", project="blog", into="acme/store")
    assert "leads to `acme/store`" in agent.rest("DELETE", "/projects", 404, project=name)["detail"]
    agent.rest("POST", "/projects/merge", 404, project=name, into="wiki")
    agent.rest("POST", "/projects/merge", 404, project="wiki", into=name)
    agent.rest("POST", "/projects/rename", 404, project=name, name="other")
    assert names(agent) == ["acme/store", "wiki"]


def test_a_rename_takes_no_short_name_but_its_own(agent):
    kept = agent.save("One", project="acme/api")
    agent.save("Two")
    agent.rest("POST", "/projects/rename", 409, project="shop", name="API")
    agent.rest("POST", "/projects/rename", project="acme/api", name="api")
    assert agent.load(project="api") == [kept]


def test_a_deleted_project_comes_back_whole_with_its_tokens(team, agent):
    saved, limited = agent.save("Carts expire nightly"), team.token("limited", project="shop")
    agent.observe("depth", 3)
    agent.add("Test the cart first")
    agent.rest("POST", "/projects/rename", project="shop", name="Market")
    agent.rest("DELETE", "/projects", project="market")
    limited.rest("GET", "/projects", 401)
    projects.purge_deleted()
    assert [one["name"] for one in agent.rest("GET", "/projects/deleted")["projects"]] == ["Market"]
    assert agent.rest("POST", "/projects/restore", project="market") == {"project": "Market", "notes": []}
    assert limited.search("carts") == [saved]
    assert list(agent.bullets()) == ["Test the cart first"]
    assert len(agent.rest("GET", "/observations", project="shop", entity="depth")["observations"]) == 1
    agent.rest("POST", "/projects/restore", 404, project="market")


def test_a_deleted_project_replaces_nothing_until_it_is_back(agent):
    old = agent.save("Port 80")
    new = agent.save("Port 443", supersedes=[old], project="trial")
    agent.rest("DELETE", "/projects", project="trial")
    assert agent.search("port", project=None) == [old]
    agent.rest("POST", "/projects/restore", project="trial")
    assert agent.search("port", project=None) == [new]


def test_a_deleted_project_flags_nothing_until_it_is_back(agent):
    follower = agent.save("Copied", caused_by=agent.save("Stay on Vite 5", assumes=["node < 20"]), project="blog")
    agent.observe("node", "22.0.0", "state")
    agent.rest("DELETE", "/projects", project="shop")
    assert not agent.get_context(snapshot_id=follower)["needs_review"]
    agent.rest("POST", "/projects/restore", project="shop")
    assert agent.get_context(snapshot_id=follower)["needs_review"]


def test_a_restored_project_catches_up_on_what_happened_elsewhere(agent):
    old, decision = agent.save("Port 80"), agent.save("Stay on Vite 5", assumes=["node < 20"], project="blog")
    follower, new = agent.save("Copied", caused_by=decision), agent.save("Port 443", supersedes=[old], project="blog")
    agent.rest("DELETE", "/projects", project="shop")
    agent.update_context(snapshot_id=new, forget=True)
    agent.rest("DELETE", f"/contexts/{new}")
    agent.observe("node", "22.0.0", "state", project="blog")
    agent.rest("POST", "/projects/restore", project="shop")
    assert set(agent.load()) == {old, follower}
    assert agent.get_context(snapshot_id=follower)["needs_review"]


def test_a_restored_project_leaves_its_name_to_a_newer_one(agent):
    saved = []
    for content in ("First", "Second"):
        saved.append(agent.save(content))
        agent.rest("DELETE", "/projects", project="shop")
    newest = agent.save("Third")
    restored = [agent.rest("POST", "/projects/restore", project="shop")["project"] for _ in saved]
    assert restored == ["shop-restored", "shop-restored-2"]
    assert [agent.load(project=name) for name in ("shop", *restored)] == [[newest], saved[1:], saved[:1]]


@pytest.mark.parametrize(("days", "is_kept"), [(29, True), (30, False)])
def test_a_deleted_project_is_erased_after_thirty_days(team, agent, days, is_kept):
    agent.save("Carts expire nightly")
    agent.rest("DELETE", "/projects", project="shop")
    own = Project.objects.filter(workspace=team.member.workspace)
    own.update(deleted_at=timezone.now() - timedelta(days=days))
    projects.purge_deleted()
    assert own.exists() == is_kept


def test_an_agents_token_writes_but_destroys_nothing(team):
    agent = team.token("claude-code", can_destroy=False)
    agent.update_context(snapshot_id=agent.save("Carts expire"), forget=True)
    destructive = [one for one in all_operations().values() if one.effect == "destroys"]
    assert {"delete_project", "merge_projects", "empty_trash"} <= {one.name for one in destructive}
    for operation in destructive:
        refusal = agent.rest(operation.method, operation.path.replace("{", "").replace("}", ""), 403)
        assert "may not erase" in refusal["detail"]
