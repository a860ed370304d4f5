import pytest

BOOK = "## Tips\n[shr-00001] Page through all results\n[shr-00002] Log in first\n"


def test_deleted_bullets_are_reported_as_deleted(agent, bring):
    bring("book.txt", BOOK)
    agent.edit({"operation": "DELETE", "bullet_id": "shr-00001"})
    assert bring("book.txt", BOOK).summary(False).endswith("1 there already; 1 left out as deleted here.")


def test_a_bullet_reworded_in_its_file_is_updated(agent, bring):
    bring("book.txt", BOOK)
    assert bring("book.txt", BOOK.replace("Log in first", "Authenticate before any call")).updated == 1
    assert list(agent.bullets()) == ["Page through all results", "Authenticate before any call"]


def test_another_playbook_with_the_same_ids_is_added_once(agent, bring):
    bring("book.txt", BOOK)
    other = "## Tips\n[shr-00001] Prices are in cents\n[shr-00002] Dates are in UTC\n"
    assert [bring("other.txt", other).added["bullet"] for _ in range(2)] == [2, 0]
    assert len(agent.bullets()) == 4


@pytest.mark.parametrize("in_file", ["Log in first", "Log in first of all"])
def test_a_bullet_reworded_here_stays_so(agent, bring, in_file):
    bring("book.txt", BOOK)
    agent.edit({"operation": "UPDATE", "bullet_id": "shr-00002", "updates": {"content": "Get a token"}})
    bring("book.txt", BOOK.replace("Log in first", in_file))
    assert list(agent.bullets()) == ["Page through all results", "Get a token"]


def test_a_line_reworded_here_is_not_added_again(agent, bring):
    bring("rules.txt", "Log in first")
    (bullet,) = agent.ace_get_playbook(context_id="shop")["bullets"]
    agent.edit({"operation": "UPDATE", "bullet_id": bullet["id"], "updates": {"content": "Get a token"}})
    assert bring("rules.txt", "Log in first").known == 1
