import pytest

from tests.transfer.reading import cards, linked, opened

ORDERS = "# 1. Store orders in PostgreSQL\n\nStatus: Accepted\n"


def with_second(folder, says, first=ORDERS):
    return folder({"adr/0001-orders.md": first, "adr/0002-hosting.md": f"# 2. Host it ourselves\n\n{says}\n"})


def in_force(agent):
    return {summary[0] for summary in cards(agent)}


def test_only_a_status_line_of_a_record_in_force_supersedes(agent, bring, folder):
    records = {
        "adr/0001-react.md": "---\nstatus: superceded by ADR-0002\n---\n# React",
        "adr/0002-svelte.md": "# Svelte",
        "adr/0003-cache.md": "# Cache\n\nRedis replaces the cache in front of [Svelte](0002-svelte.md).",
        "adr/0004-vue.md": "# Vue\n\n| Status | Date |\n|---|---|\n| **Rejected** | 2023-05-01 |\n\nSupersedes ADR-2",
        "pay/adr/0002-adyen.md": "# Adyen",
    }
    assert bring(folder(records)).skips == []
    held = cards(agent)
    assert set(held) == {"Svelte", "Cache", "Vue (rejected)", "Adyen"}
    assert held["Vue (rejected)"]["timestamp"].startswith("2023-05-01")
    assert len(agent.get_context(snapshot_id=held["Svelte"]["id"])["supersedes"]) == 1
    assert bring(folder({"adr/0002-svelte.md": "---\nstatus: deprecated\n---\n# Svelte"})).updated == 1
    assert "Svelte (deprecated)" in cards(agent)


@pytest.mark.parametrize(
    "says",
    [
        "Supersedes ADR-0001",
        "- **Supersedes**: [ADR 1](./0001-orders.md), whole. There is no database left.",
        "Status: Accepted, supersedes ADR-1 (Store orders in PostgreSQL)",
        "> **Status**: Accepted\n> **Supersedes**: 0001-orders",
        "## Status\n\nAccepted\n\nSupersedes [1. Store orders in PostgreSQL](0001-orders.md)",
        "Supersedes:\n- ADR-0001: Store orders in PostgreSQL",
        "## Supersedes\n\n- [ADR-0001](0001-orders.md)",
        "## Links\n\n| Relation | Record |\n|---|---|\n| Supersedes | ADR-001 |\n| Relates to | none |",
        "## Decision\n\nThis ADR replaces ADR-0001, because rent has doubled.",
    ],
)
def test_a_record_that_is_replaced_whole_is_hidden(agent, bring, folder, says):
    bring(with_second(folder, says))
    assert in_force(agent) == {"2"}


@pytest.mark.parametrize(
    "says",
    [
        "- Supersedes the hosting choice in ADR-0001; its other decisions stand",
        "Supersedes: ADR-0001's choice of\nserver",
        "Supersedes: ADR-0001 §2",
        "Supersedes: ADR-0001 (the hosting)",
        "Supersedes [ADR-0001](0001-orders.md). Its schema remains in force.",
        "Supersedes (partial): ADR-0001",
        "This ADR in part supersedes [0001](0001-orders.md).",
    ],
)
def test_a_record_that_is_replaced_in_part_stays_and_leads_to_the_later_one(agent, bring, folder, says):
    bring(with_second(folder, says))
    assert [summary[:2] for summary in linked(agent, "1.", "mentioned_by")] == ["2."]


@pytest.mark.parametrize(
    "says",
    [
        "Supersedes [ADR-0001](https://example.com/acme/billing/adr/0001-invoices.md)",
        "Supersedes acme/billing ADR-0001",
        "Supersedes ADR-0001 in the billing repository",
        "Supersedes PAY-ADR-0001",
        "```\nSupersedes ADR-0001\n```",
        "<!-- Supersedes ADR-0001 -->",
    ],
)
def test_a_record_that_only_shares_a_number_stays(agent, bring, folder, says):
    bring(with_second(folder, says))
    assert in_force(agent) == {"1", "2"}


def test_a_number_means_nothing_in_another_folder_of_records(agent, bring, folder):
    bring(folder({"shop/adr/0001-orders.md": ORDERS, "pay/adr/0002-adyen.md": "# 2. Adyen\n\nSupersedes ADR-1"}))
    assert in_force(agent) == {"1", "2"}


@pytest.mark.parametrize(
    "says",
    [
        "Status: Superseded by ADR-0002 for hosting; the schema remains accepted",
        "Status: Accepted (partially superseded by ADR-0002)",
        "Status: Accepted\n\n## Hosting\n\nRented servers.\n\nSuperseded by ADR-0002",
    ],
)
def test_a_record_that_says_a_part_of_it_is_replaced_stays(agent, bring, folder, says):
    bring(with_second(folder, "", f"# 1. Orders\n\n{says}"))
    assert in_force(agent) == {"1", "2"}


@pytest.mark.parametrize(
    "status", ["Implemented. Superseded by ADR-2.", "⌛️ Superseded [0002](0002-hosting.md)", "Superseded, see ADR-2"]
)
def test_a_status_may_name_the_successor_in_other_words(agent, bring, folder, status):
    bring(with_second(folder, "", f"# 1. Orders\n\n## Status\n\n{status}"))
    assert in_force(agent) == {"2"}


def test_records_may_be_restructured_text(agent, bring, folder):
    record = "########\n{}\n########\n\nStatus\n******\n\n{}\n\nContext\n*******\n\nRent doubled."
    first, second = record.format("1. Rent", "Superseded by :doc:`0002-own`"), record.format("2. Own", "Accepted")
    bring(folder({"decisions/0001-rent.rst": first, "decisions/0002-own.rst": second, "decisions/index.rst": "All"}))
    assert [(summary, card["rationale"]) for summary, card in cards(agent).items()] == [("2. Own", "Rent doubled.")]


def test_the_text_narrows_what_the_front_matter_says(agent, bring, folder):
    second = "---\nsupersedes: ['0001']\n---\n# 2. Hosting\n\nSupersedes:\n\n- Parts of [ADR 1](0001-orders.html)"
    bring(folder({"adr/0001-orders.md": ORDERS, "adr/0002-hosting.md": second}))
    assert in_force(agent) == {"1", "2"}


def test_front_matter_may_name_a_record_by_its_bare_number(agent, bring, folder):
    bring(folder({"adr/0001-orders.md": ORDERS, "adr/0002-b.md": "---\nsupersedes: [1]\n---\n# 2. Hosting"}))
    assert in_force(agent) == {"2"}


@pytest.mark.parametrize(("words", "needs_review"), [("See also", False), ("This builds on", True)])
def test_only_a_stated_dependency_is_flagged(agent, bring, folder, words, needs_review):
    folder({"adr/0003-backups.md": f"# 3. Backups\n\n{words} [orders](0001-orders.md)."})
    bring(with_second(folder, "Supersedes ADR-1"))
    assert bool(opened(agent, "3.")["needs_review"]) == needs_review


@pytest.mark.parametrize("later", ["Supersedes the hosting in ADR-1", "Stands alone"])
def test_a_record_is_back_once_its_source_no_longer_replaces_it(agent, bring, folder, later):
    bring(with_second(folder, "Supersedes ADR-1"))
    bring(with_second(folder, later))
    assert in_force(agent) == {"1", "2"}


def test_a_link_that_was_cleared_here_stays_cleared(agent, bring, folder):
    root = with_second(folder, "Supersedes ADR-1")
    bring(root)
    agent.update_context(snapshot_id=opened(agent, "2.")["id"], supersedes=[])
    bring(root)
    assert in_force(agent) == {"1", "2"}


def test_a_record_about_templates_is_no_template(agent, bring, folder):
    names = ("0007-email-templates", "0008-template-engine", "0000-template", "adr-template", "README")
    bring(folder({f"adr/{name}.md": f"# {name}" for name in names}))
    assert set(cards(agent)) == {"0007-email-templates", "0008-template-engine"}
