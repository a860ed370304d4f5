import pytest

from tests.doors import ToolRefused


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
