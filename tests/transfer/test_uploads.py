import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import forms
from tests.transfer.reading import cards, linked
from wakeiq import limits


def upload(person, *files, **fields):
    chosen = [SimpleUploadedFile(name, text.encode()) for name, text in files]
    return person.post("/settings/data", {"action": "import", "project": "shop", "files": chosen} | fields)


def banners(response):
    return [banner.text for banner in BeautifulSoup(response.text, "html.parser").select("section p.banner[role]")]


def test_an_upload_reports_each_row_it_left(agent, person):
    table = SimpleUploadedFile("cpu.csv", b"time,value\n2026-01-01,5\n2026-01-02,n/a\n46023,7\n2026-01-04,1,5\n")
    page = person.post("/settings/data", {"action": "import", "project": "shop", "files": table}).text
    for part in (
        "added 1 observation",
        "line 3: cpu has no value",
        "line 4: “46023” is not a whole date",
        "line 5: it has more cells",
    ):
        assert part in page


def test_a_bad_file_does_not_hide_what_the_others_gave(person):
    response = upload(person, ("a.csv", "date,cpu\n2026-03-09,5"), ("b.json", "[1,]"), ("c.txt", "Be brief"))
    first, second, third = banners(response)
    assert first == "a.csv: Observations: added 1 observation to “shop”."
    assert second.startswith("b.json is not valid JSON")
    assert "added 1 bullet" in third


def test_links_are_found_among_files_of_other_kinds(agent, person):
    upload(person, ("a.md", "# Ant\n\n[[b]]"), ("b.markdown", "# Bee"), ("c.csv", "date,cpu\n2026-03-09,5"))
    assert linked(agent, "Ant", "mentions") == {"Bee"}


def test_uploaded_decision_records_supersede(agent, person):
    first, second = "# MySQL\n\nStatus: Accepted", "# Postgres\n\nStatus: Accepted\n\nSupersedes ADR-1"
    upload(person, ("0001-mysql.md", first), ("0002-postgres.md", second))
    assert list(cards(agent)) == ["Postgres"]


def test_many_files_are_taken(person):
    response = upload(person, *((f"{number}.md", f"Note {number}") for number in range(120)))
    assert banners(response) == ["Markdown: added 120 contexts to “shop”."]


def test_too_many_files_are_refused_with_the_limit(person):
    response = upload(person, *((f"{number}.md", "x") for number in range(limits.UPLOAD_FILES + 1)))
    assert (response.status_code, f"up to {limits.UPLOAD_FILES} files" in response.text) == (400, True)


@pytest.mark.parametrize("name", ["CLAUDE.md", "notes.md"])
@pytest.mark.parametrize("at_once", [True, False])
def test_two_files_of_one_name_stay_two(agent, person, name, at_once):
    files = [(name, "## Style\n- Use tabs"), (name, "## Style\n- Use spaces")]
    for _ in range(2):
        for chosen in [files] if at_once else [files[:1], files[1:]]:
            upload(person, *chosen)
    assert sorted(summary.rpartition(" ")[2] for summary in cards(agent)) == ["spaces", "tabs"]


def test_a_later_version_replaces_an_upload_when_asked_to(agent, person):
    upload(person, ("CLAUDE.md", "## Style\n- Use tabs"))
    for rule in ("Use spaces", "Use either"):
        upload(person, ("CLAUDE.md", f"## Style\n- {rule}"), replacing="on")
        assert (list(agent.bullets()), len(agent.load())) == ([rule], 1)


def test_replacing_is_asked_for_each_time(person):
    assert "replacing" not in forms.values(upload(person, ("a.md", "x"), replacing="on"), "import")


def test_the_page_lists_only_backups_that_exist(person, monkeypatch, tmp_path):
    monkeypatch.setattr("brain.transfer.views._sees_backups", lambda request: True)
    monkeypatch.setattr("wakeiq.upkeep.backups.existing", lambda: [tmp_path / "rotated-away.sqlite3"])
    assert "holds no backup" in person.get("/settings/data").text


def test_a_refused_form_keeps_what_was_chosen(person):
    response = upload(person, project="blog", date_order="dmy", dry_run="on")
    assert forms.errors(response, "import") == {"files": "Choose a file."}
    assert forms.values(response, "import").items() >= {"project": "blog", "date_order": "dmy", "dry_run": "on"}.items()


def test_an_export_is_downloaded(agent, person):
    agent.save("Carts last a week")
    response = person.post("/settings/data", {"action": "export", "format": "md", "project": "shop"})
    assert b"Carts last a week" in b"".join(response.streaming_content)


def test_a_replaced_upload_stays_replaced_when_its_first_file_comes_again(agent, person):
    march, april = ("plan.md", "# Plan\n\nWe launch in March."), ("plan.md", "# Plan\n\nWe launch in April.")
    upload(person, march)
    upload(person, april, replacing="on")
    assert "has been replaced since" in upload(person, march).text
    assert ["April" in agent.get_context(snapshot_id=one)["content"] for one in agent.load()] == [True]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("cpu.csv", "date,cpu\n03/04/2026,5", "Choose under “Dates”, or write dates like 2026-03-09."),
        ("cpu.csv", "date;cpu\n2026-03-04;1,5\n2026-03-05;2.5", "Choose under “Decimals”."),
        ("cpu.xyz", "\x01\x02", "They are listed below."),
    ],
)
def test_a_refusal_names_the_pages_fields_and_no_option_of_the_command(person, name, text, advice):
    (banner,) = banners(upload(person, (name, text)))
    assert banner.endswith(advice)
    assert "`" not in banner
