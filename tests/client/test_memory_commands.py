"""`wakeiq search`, `save` and `brief`."""

import json

NOTE = "Refunds go through the ledger, never straight to Stripe"


def test_save_goes_to_the_repositorys_project(connected, repository, agent):
    assert "Saved in `acme/api`" in connected.run(
        "save", "-", input=f"{NOTE} <private>Zanzibar", cwd=repository / "src"
    )
    assert [card["summary"] for card in agent.load_context(project="acme/api")["contexts"]] == [NOTE]


def test_search_prints_what_an_agent_would_read(connected, repository, agent):
    agent.save(NOTE, project="acme/api")
    assert NOTE in connected.run("search", "refunds", "ledger", cwd=repository)


def test_json_gives_the_whole_result(connected, agent):
    saved = agent.save(NOTE)
    result = json.loads(connected.run("search", "refunds", "--project", "shop", "--json"))
    assert [card["id"] for card in result["contexts"]] == [saved]


def test_brief_has_a_pinned_note(connected, repository):
    connected.run("save", "--pin", NOTE, cwd=repository)
    assert f"Standing notes:\n- {NOTE}" in connected.run("brief", cwd=repository)


def test_a_refusal_names_its_cause(connected, repository):
    assert "`content`" in connected.run("save", " ", cwd=repository, succeeds=False)


def test_save_names_similar_notes_and_no_tool_to_call(connected, repository, agent):
    earlier = agent.save("The export of invoices runs every night at two", project="acme/api")
    agent.indexed("acme/api")
    printed = connected.run("save", "The export of invoices runs every night at three", cwd=repository)
    assert earlier in printed
    assert "update_context" not in printed
