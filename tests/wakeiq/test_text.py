from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeiq.api.replies import Layout, giving, joined
from wakeiq.language.dates import named_periods
from wakeiq.language.passages import PASSAGE_CHARS, passages
from wakeiq.text.diffs import word_diff

WEDNESDAY = datetime(2026, 4, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "first", "after"),
    [
        ("what broke yesterday", "2026-04-14", "2026-04-15"),
        ("deploys last week", "2026-04-06", "2026-04-13"),
        ("in the past 3 days", "2026-04-12", "2026-04-16"),
        ("two months ago", "2026-02-01", "2026-03-01"),
        ("last Friday", "2026-04-10", "2026-04-11"),
        ("in March", "2026-03-01", "2026-04-01"),
        ("on 9th of March, 2024", "2024-03-09", "2024-03-10"),
        ("Dec 24 2025", "2025-12-24", "2025-12-25"),
        ("2025-07-01 outage", "2025-07-01", "2025-07-02"),
        ("since December 20", "2025-12-20", "2026-04-16"),
        ("what did we do since Monday", "2026-04-13", "2026-04-16"),
        ("flaky before last week", "2016-04-08", "2026-04-06"),
        ("the day before 2025-07-01", "2025-07-01", "2025-07-02"),
        ("during 2023", "2023-01-01", "2024-01-01"),
    ],
)
def test_dates_in_a_query(query, first, after):
    start, end = named_periods(query, WEDNESDAY)[0][0]
    assert (f"{start:%F}", f"{end:%F}") == (first, after)


@pytest.mark.parametrize("query", ["We may retry", "port 8080", "port 2049", "30 February", "a week of work"])
def test_what_is_no_date(query):
    assert named_periods(query, WEDNESDAY) == ([], query)


@given(st.lists(st.sampled_from(["word ", "\n", ". ", "x" * 300, "缓存", "\n\n"]), max_size=200).map("".join))
def test_passages_cover_a_text(text):
    assert "".join(passages(text)) == text
    assert max(map(len, passages(text))) <= PASSAGE_CHARS


@given(st.lists(st.text(max_size=900), max_size=9), st.lists(st.text(max_size=400), max_size=2), st.integers(500, 3000))
def test_a_reply_never_passes_its_budget(blocks, notes, budget):
    assert len(Layout(UTC, budget).fit([block * 9 for block in blocks], notes)) <= budget


@given(st.lists(st.lists(st.integers(0, 700), min_size=1, max_size=6), max_size=5), st.integers(500, 3000))
def test_a_reply_knows_what_it_gives_however_it_is_cut(lengths, budget):
    ids = [[f"<{outer}.{inner}>" for inner in range(len(own))] for outer, own in enumerate(lengths)]
    blocks = [
        joined(giving(uid + "x" * length, uid) for uid, length in zip(*pair, strict=True))
        for pair in zip(ids, lengths, strict=True)
    ]
    reply = Layout(UTC, budget).fit(blocks, [])
    assert list(reply.ids) == [uid for own in ids for uid in own if uid in reply.text]


@given(st.text("ab \n.", max_size=60), st.text("ab \n.", max_size=60))
def test_a_diff_holds_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for tag, text in pieces if tag != "ins") == before
    assert "".join(text for tag, text in pieces if tag != "del") == after
