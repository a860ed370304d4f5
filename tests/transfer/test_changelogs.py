import pytest

from tests.doors import commit
from tests.transfer.reading import cards, opened

FORMS = {
    "CHANGELOG.md": "# Changelog\n\n## [Unreleased]\n\n## [1.1.0] - 2026-03-19\n\n"
    "### Python 3.12 support\n- Drop Redis\n\n"
    "## [1.0.0] - 2025-01-02\n\n- First\n\n[1.1.0]: https://example.com/1.1.0\n",
    "HISTORY.md": "# [1.1.0](https://example.com) (2026-03-19)\n\n* Drop Redis\n\n"
    "## 1.0.0 (January 2, 2025)\n\n* First\n",
    "CHANGES.rst": "Version 1.1.0\n~~~~~~~~~~~~~\n\nReleased 2026-03-19\n\n- Drop Redis\n\n"
    "Version 1.0.0\n~~~~~~~~~~~~~\n\nReleased 2025-01-02\n\n- First\n",
    "NEWS": "1.1.0 (19/03/2026)\n  * Drop Redis\n\n1.0.0 (02/01/2025)\n  * First\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_each_release_is_a_dated_context(agent, bring, name):
    assert [bring(name, FORMS[name]).added["context"] for _ in range(2)] == [2, 0]
    assert [card["timestamp"][:10] for card in cards(agent).values()] == ["2026-03-19", "2025-01-02"]
    assert agent.search("Redis")[0] == agent.load()[0]


def test_a_release_with_no_date_has_that_of_its_commit(agent, bring, tmp_path, monkeypatch):
    older = "## 1.0.0\n\n- First\n"
    for day, text in (("2025-01-02", older), ("2026-03-19", f"## 1.1.0\n\n- Second\n\n{older}")):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day}T12:00:00Z")
        root = commit(tmp_path / "checkout", "Release", {"CHANGELOG.md": text})
    bring(root / "CHANGELOG.md")
    assert [card["timestamp"][:10] for card in cards(agent).values()] == ["2026-03-19", "2025-01-02"]


def test_a_note_on_history_is_a_note(agent, bring):
    bring("History.md", "# History\n\nThe town was founded by fishers.")
    assert opened(agent, "History")["content"].endswith("fishers.")


def test_a_note_that_becomes_a_changelog_is_not_there_twice(agent, bring):
    bring("CHANGES.md", "- First")
    bring("CHANGES.md", "## 1.0.0 (2025-01-02)\n\n- First")
    assert len(agent.load()) == 1
