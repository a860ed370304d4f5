import random
import unicodedata

import pytest

from contexts import search
from tests.doors import ago, commit, ids
from tests.transfer.reading import cards, linked, opened

PUMP = "The pump in the lower field is old, leaks at the seal and needs a new filter before the spring."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_old_note_reads_the_same_in_any_encoding(agent, bring, encoding):
    fresh = agent.save("Today's note")
    text = f"---\nTitle: Café résumé\ntags: Food, Paris\ncreated: {ago(days=730)[:10]}\n---\nCrème brûlée à la carte\n"
    bring("note.md", text.replace("\n", "\r\n").encode(encoding))
    assert ids(agent.get_context_with_relevance()) == [fresh]
    card = cards(agent)["Café résumé: Crème brûlée à la carte"]
    assert (card["timestamp"][:10], card["tier"], card["tags"]) == (ago(days=730)[:10], "expired", ["food", "paris"])


def test_a_folder_of_notes_reports_what_it_leaves(agent, bring, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    notes = {
        "MEMORY.md": "# Index\n- [First](a.md) - a note",
        "a.md": "See [[B|the other]]",
        "b.md": "---\ntype: feedback\n---\nBe brief",
        "c.md": "---\ndate: 03/04/2026\n---\nx",
    }
    for name, text in notes.items():
        (folder / name).write_text(text)
    report = bring(folder)
    assert (report.source, report.added) == ("Claude Code memory", {"context": 2, "link": 1})
    assert report.skips == [
        "c.md: the date `03/04/2026` can be read two ways; give --date-order dmy or mdy, or write it like 2026-03-09"
    ]
    assert bring(folder.rename(tmp_path / "moved"), date_order="dmy").added["context"] == 1
    assert cards(agent)["c x"]["timestamp"].startswith("2026-04-03")


def test_a_vault_as_obsidian_writes_it(agent, bring, folder):
    notes = {
        "A/Notes.md": "# Of A",
        "B/Notes.md": "# Of B",
        "build/tea-methods.md": "---\naliases: [Brewing]\ncreated: '[[2022-05-06]]'\n---\n# Tea",
        "Shed.md": "---\ndescription: Role: storage\n---\n**Date:** Tuesday",
        "2023-05-01.md": "---\ntags: ['#plan']\n---\n# Monday\n\n"
        "[[A/Notes]] ![[Brewing]] [[Shed\\|it]] #urgent `#no` #fff",
    }
    report = bring(folder(notes))
    assert (report.skips, report.notices) == ([], ["Shed.md: `Tuesday` is no date, so it has the file's own"])
    monday = next(card for summary, card in cards(agent).items() if summary.startswith("Monday"))
    assert (monday["timestamp"][:10], monday["tags"]) == ("2023-05-01", ["plan", "urgent"])
    assert cards(agent)["Tea"]["timestamp"].startswith("2022-05-06")
    assert linked(agent, "Monday", "mentions") == {"Of A", "Tea", "Role: storage"}


def test_a_moved_note_keeps_its_context(agent, bring, folder):
    root = folder({"pump.md": "The pump is old", "garden.md": "# Garden"})
    bring(root)
    (root / "pump.md").rename(root / "well.md")
    assert not bring(root).added.total()
    report = bring(folder({"well.md": "The pump is new", "garden.md": "# Garden\n\n[[well]]"}))
    assert (dict(+report.added), report.updated, report.skips, len(agent.load())) == ({"link": 1}, 2, [], 2)


def test_a_moved_note_is_marked_with_its_new_file_alone(team, bring, folder):
    root = folder({"pump.md": "# Water\n\nIt is old", "garden.md": "# Garden"})
    bring(root)
    (root / "pump.md").rename(root / "well.md")
    bring(root)
    with search.select(team.caller.projects().get(), search.Filters()) as notes:
        assert [len(notes.newest(5, f"file:{name}")) for name in ("pump.md", "well.md")] == [0, 1]


def test_notes_that_say_the_same_stay_apart(agent, bring, folder):
    for name in ("Bob.md", "Alice.md", "2026-01-01.md", "2026-01-02.md"):
        assert bring(folder({name: "On call."})).added["context"] == 1
    assert len(cards(agent)) == 4


def test_facts_in_a_memory_index_are_kept(agent, bring, folder):
    bring(
        folder({"MEMORY.md": "- [Role](role.md) - who\n\n## Gotchas\n- Staging is on port 5544", "role.md": "Backend"})
    )
    assert "role.md" not in agent.get_context(snapshot_id=agent.search("5544")[0])["content"]


@pytest.mark.parametrize("text", ["`a` → `b`", "缓存五分钟", "naïve – ok"])
def test_short_utf8_stays_utf8(agent, bring, text):
    bring("note.md", f"# Note\n\n{text}")
    assert opened(agent, "Note")["content"] == f"# Note\n\n{text}"


def test_a_note_of_properties_alone_says_them(agent, bring, folder):
    bring(folder({"Harbour Cafe.md": '---\ncity: "[[Lisbon]]"\nrating: 7\n---\n', "Lisbon.md": "# Lisbon"}))
    assert opened(agent, "Harbour")["content"] == "Harbour Cafe\n\ncity: [[Lisbon]]\nrating: 7"
    assert linked(agent, "Harbour", "mentions") == {"Lisbon"}


def test_a_note_that_opens_with_a_section_keeps_its_name(agent, bring, folder):
    bring(folder({"Kyoto.md": "## Trips\n\nWent in April."}))
    assert opened(agent, "Kyoto")["content"].startswith("Kyoto\n\n## Trips")


def test_a_tools_own_files_are_left_out(agent, bring, folder):
    files = {
        ".obsidian/templates.json": '{"folder": "Meta/Blanks"}',
        "Meta/Blanks/Book.md": "# Book\n\nAuthor:",
        "_templates/Day.md": "# Day",
        "Meeting.md": "# {{title}}\n\nAgenda",
        "Books.md": "---\ntags: [index]\n---\n![[Books.base]]",
        "Sketch.md": "---\nexcalidraw-plugin: parsed\n---\nDrawing",
        "logseq/bak/Garden.md": "# Old garden",
        "Inbox.md": "---\ndate modified: 2026-03-09\n---\n```dataview\nlist\n```",
        "Areas.md": "%% Begin Waypoint %%\n- [[Garden]]\n%% End Waypoint %%",
        "Garden.md": "# Garden",
    }
    assert "left out 8 files" in bring(folder(files)).notices[0]
    assert set(cards(agent)) == {"Garden"}


def test_a_note_that_turns_out_to_be_a_template_is_withdrawn(agent, bring, folder):
    bring(folder({"Blanks/Book.md": "# Book", "Garden.md": "# Garden"}))
    assert bring(folder({".obsidian/templates.json": '{"folder": "Blanks"}'})).withdrawn == 1
    assert set(cards(agent)) == {"Garden"}


def test_other_notes_show_which_way_a_date_goes(agent, bring, folder):
    bring(folder({"a.md": "# Ant\n\nDate: 03/04/2026", "b.md": "# Bee\n\nDate: 19/04/2026"}))
    assert opened(agent, "Ant")["timestamp"].startswith("2026-04-03")


def test_text_between_two_rules_is_no_front_matter(agent, bring):
    bring("a.md", "---\nSow in March\n---\nWater daily")
    assert "Sow in March" in agent.get_context(snapshot_id=agent.load()[0])["content"]


def test_front_matter_may_be_toml(agent, bring):
    bring("a.md", '+++\ntitle = "Beans"\ndate = 2020-01-02\n+++\nSow in March')
    assert opened(agent, "Beans")["timestamp"].startswith("2020-01-02")


def test_notes_may_mention_each_other(agent, bring, folder):
    report = bring(folder({"a.md": "# Ant\n\n[[b]]", "b.md": "# Bee\n\n[[a]]"}))
    assert (report.added["link"], report.skips) == (2, [])


def test_a_link_in_code_is_none(agent, bring, folder):
    assert not bring(folder({"a.md": "`[[b]]`\n\n```\n[[b]]\n```", "b.md": "# Bee"})).added["link"]


def test_a_link_finds_a_name_with_decomposed_letters(agent, bring, folder):
    bring(folder({"a.md": "# Ant\n\n[[Café]]", unicodedata.normalize("NFD", "Café.md"): "Open late"}))
    assert linked(agent, "Ant", "mentions") == {"Café: Open late"}


@pytest.mark.parametrize("new_name", ["archive/pump.md", "well.md"])
def test_a_note_that_is_moved_and_edited_keeps_its_context(agent, bring, folder, new_name):
    bring(folder({"pump.md": PUMP, "garden.md": "# Garden"}))
    before = set(agent.load())
    report = bring(folder({"pump.md": None, new_name: PUMP.replace("spring", "winter")}))
    assert (report.updated, report.deleted_at_source, set(agent.load())) == (1, 0, before)


def test_a_folder_that_is_moved_and_edited_keeps_its_contexts(agent, bring, folder, tmp_path):
    bring(folder({"pump.md": PUMP, "garden.md": "# Garden"}))
    moved = folder({"pump.md": PUMP + " Ordered one."}).rename(tmp_path / "moved")
    assert (bring(moved).updated, len(agent.load())) == (1, 2)


def test_a_folder_that_becomes_a_repository_keeps_its_contexts(agent, bring, folder):
    root = folder({"pump.md": PUMP})
    bring(root)
    commit(root, "Start", {"pump.md": "Sold."})
    assert (bring(root / "pump.md").updated, len(agent.load())) == (1, 1)


def test_another_days_note_is_no_move(agent, bring, folder):
    bring(folder({"2026-03-09.md": PUMP}))
    assert bring(folder({"2026-03-09.md": None, "2026-03-10.md": PUMP + " Still."})).added["context"] == 1


def test_a_note_of_another_folder_is_left_alone(agent, bring, folder):
    root = folder({"home/notes.md": PUMP, "work/notes.md": PUMP + " At work."})
    bring(root / "home")
    report = bring(root / "work")
    assert (report.added["context"], report.updated, report.deleted_at_source) == (1, 0, 0)


def test_a_note_deleted_at_its_source_needs_review_until_it_is_back(agent, bring, folder):
    bring(folder({"pump.md": PUMP, "garden.md": "# Garden"}))
    root = folder({"pump.md": None})
    assert [bring(root).deleted_at_source for _ in range(2)] == [1, 0]
    assert opened(agent, "pump")["needs_review"]
    bring(folder({"pump.md": PUMP}))
    assert not opened(agent, "pump")["needs_review"]


def test_an_edit_made_here_outlasts_a_change_at_the_source(agent, bring, folder):
    bring(folder({"pump.md": PUMP}))
    agent.update_context(snapshot_id=agent.load()[0], content="The pump was replaced.")
    for _ in range(2):
        assert "the edit here stays" in bring(folder({"pump.md": PUMP + " Really."})).notices[0]
    assert opened(agent, "The pump")["content"] == "The pump was replaced."


def test_what_was_not_edited_here_follows_the_source(agent, bring, folder):
    bring(folder({"pump.md": "#old pump"}))
    agent.update_context(snapshot_id=agent.load()[0], summary="Mine", tags=["farm"], pinned=True)
    for text in ("#old pump, mended", "#old pump, sold"):
        assert bring(folder({"pump.md": text})).notices == []
        note = opened(agent, "Mine")
        assert (note["content"], note["tags"]) == (f"pump\n\n{text}", ["farm"])


def test_a_note_in_the_trash_stays_there(agent, bring, folder):
    bring(folder({"pump.md": PUMP}))
    agent.update_context(snapshot_id=agent.load()[0], forget=True)
    assert (bring(folder({})).deleted_here, agent.load()) == (1, [])


@pytest.mark.parametrize("change", [{}, {"pump.md": "Edited"}, {"pump.md": None, "well.md": PUMP}])
def test_an_erased_note_comes_back_only_when_asked_for(agent, bring, folder, change):
    bring(folder({"pump.md": PUMP}))
    (note,) = agent.load()
    agent.update_context(snapshot_id=note, forget=True)
    agent.rest("DELETE", f"/contexts/{note}")
    assert (bring(folder(change)).erased, agent.load()) == (1, [])
    assert bring(folder({}), with_erased=True).added["context"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_each_file_has_one_context_however_files_move_and_change(agent, bring, folder, seed):
    chance = random.Random(seed)
    files = {f"{number}.md": "# " + " ".join(f"w{chance.randrange(999)}" for _ in range(30)) for number in range(5)}
    bring(folder(files))
    for step in range(4):
        gone = chance.sample(sorted(files), 2)
        files |= {
            f"d{step}/{place}.md": files.pop(name) + chance.choice(["", " more"]) for place, name in enumerate(gone)
        }
        bring(folder(dict.fromkeys(gone) | files))
    assert sorted(agent.get_context(snapshot_id=one)["content"] for one in agent.load()) == sorted(files.values())
