import unicodedata
from datetime import UTC, datetime, timedelta

import pytest

from tests.transfer.reading import values
from timeline import expiry
from wakeiq.errors import Refused
from wakeiq.models import Workspace

CLEAN = "observed_at,entity,value,unit\n2026-03-09 14:00,Café,1234.5,ms\n2026-03-19 15:00,Café,-2.125,ms\n"
TABLES = {
    "clean": CLEAN,
    "german": "Bericht März;;;\r\n\r\nObserved At;Entity;VALUE;Unit\r\n"
    "09.03.2026 14:00;Café;1.234,5;ms\r\n;;;\r\n19.03.2026 15:00;Café;-2,125;ms\r\n",
    "american": 'Date,Time,Name,Value\n3/9/2026,2:00 PM,Café,"1,234.5 ms"\n3/19/2026,3:00 PM,Café,(2.125)\n',
    "zones": CLEAN.replace("14:00", "16:00:00 GMT+2").replace("15:00", "10:00 UTC-05:00"),
    "full width": CLEAN.replace("1234.5", "１２３４．５").replace("-2.125", "－２．１２５"),
    "wide": "sep=\t\ntimestamp\tCafé (ms)\t\n9 Mar 2026 14:00\t1 234.5\t\n1773932400\t−2.125\t\n",
}


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_people_save_it_reads_as_a_clean_one(agent, bring, form, encoding):
    assert bring("values.csv", TABLES[form].encode(encoding)).skips == []
    assert bring("values.csv", CLEAN).known == 2
    held = [
        (one["observed_at"], one["value"], one["unit"])
        for one in agent.get_entity_history(entity="café")["observations"]
    ]
    assert held == [("2026-03-19T15:00:00Z", "-2.125", "ms"), ("2026-03-09T14:00:00Z", "1234.5", "ms")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "date,value\n03/04/2026,1\n", "line 2.*--date-order"),
        ("a.csv", "date,value\n26-03-09,1\n", "line 2.*--date-order"),
        ("a.csv", "date;value\n2026-01-01;1.234\n", "line 2.*--decimal"),
        ("a.csv", "date,shop,sales\n2026-01-01,North,1\n2026-01-01,South,9\n", "differ in `shop`"),
        ("a.csv", "date,note\n2026-01-01,Fine\n", "no column of values"),
        ("a.csv", "entity,value\ncpu,1\n", "time column"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(agent, bring, name, text, cause):
    with pytest.raises(Refused, match=cause):
        bring(name, text)
    assert agent.rest("GET", "/projects")["projects"] == []


def test_labels_name_the_entity_together(agent, bring):
    rows = ["web1,cpu,10", "web2,cpu,90", "web1,python,3.10", "web1,python,3.11.2"]
    report = bring("a.csv", "date,host,metric,value,id\n" + "".join(f"2026-03-09,{row},1\n" for row in rows))
    assert (report.skips, report.notices) == ([], ["a.csv: observations have no place for the columns id"])
    held = {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]}
    assert held == {"web1 cpu": "10", "web2 cpu": "90", "web1 python": "3.11.2"}
    assert bring("d.csv", "date,sensor\n2026-03-09,21.5").added["observation"] == 1
    assert "another value" in bring("b.csv", "date,entity,value\n2026-03-09,web1 cpu,11").notices[0]


def test_importing_again_after_thinning_counts_nothing_twice(team, bring, tmp_path):
    (table := tmp_path / "readings.csv").write_text(CLEAN)
    bring(table)
    team.set(retention_days=30)
    expiry.thin(Workspace.objects.get(id=team.member.workspace_id), datetime.now(UTC) + timedelta(days=999))
    report = bring(table)
    assert (report.added.total(), report.known, len(report.skips)) == (0, 1, 1)


def test_one_odd_cell_loses_only_itself(agent, bring):
    report = bring("sales.csv", "date,revenue\n2026-03-09,pending\n2026-03-10,980\n2026-03-14,2310\n")
    assert report.skips == ["line 2: `pending` is not a number, as the other values of revenue are"]
    assert values(agent, "revenue") == ["980", "2310"]


def test_a_number_among_states_is_a_state(agent, bring):
    assert bring("ci.csv", "date,build\n2026-03-09,500\n2026-03-10,green\n2026-03-14,red\n").skips == []
    assert values(agent, "build") == ["500", "green", "red"]


@pytest.mark.parametrize(
    ("table", "entities"),
    [
        ("date,units,revenue\n{0},3,30\n{1},4,40", {"units": "4", "revenue": "40"}),
        ("date,time\n{0},12\n{1},14", {"time": "14"}),
        ("date,confidence\n{0},98\n{1},101", {"confidence": "101"}),
        ("date,type,value\n{0},sale,3\n{0},refund,4", {"sale": "3", "refund": "4"}),
        ("date,source,visits\n{0},mail,3\n{0},search,4", {"mail visits": "3", "search visits": "4"}),
        ("date,shop,sales\n{0},North,3\n{0},South,4\n{1},North,5", {"North sales": "5", "South sales": "4"}),
        ("date,year,day,load\n{0},2026,Mon,3\n{1},2026,Tue,4", {"load": "4"}),
        ("Month,load\n2026-02,3\n2026-03,4", {"load": "4"}),
        ("date,heap(MB),wait [ms],f(x) max\n{0},1,2,3", {"heap": "1", "wait": "2", "f(x) max": "3"}),
        ("date,host,load\n{0},,3\n{1},web1,4", {"load": "3", "web1 load": "4"}),
        ("date,weight,notes\n{0},70,tired\n{1},71,", {"weight": "71"}),
        ("date,weight,diary\n{0},70,Ran in the rain\n{1},71,Slept in until nine", {"weight": "71"}),
        ("id,Tag,Gewicht\n1,{0},70\n2,{1},71", {"Gewicht": "71"}),
        ("date,timestamp,load\n{0},{0}T10:00,3\n{1},{1}T11:00,4", {"load": "4"}),
    ],
)
def test_a_column_has_the_role_that_its_values_fit(agent, bring, table, entities):
    assert bring("a.csv", table.format("2026-03-09", "2026-03-10")).skips == []
    assert {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]} == entities


def test_a_date_outranks_its_month(bring):
    bring("a.csv", "month,date,load\n2026-03,2026-03-09,3")
    assert bring("b.csv", "date,load\n2026-03-09,3").known == 1


def test_a_heading_may_say_that_its_times_are_utc(agent, bring, team):
    team.set(time_zone="Asia/Tokyo")
    bring("a.csv", "Time (UTC),load\n2026-03-09 14:00,3")
    assert bring("b.csv", "time,load\n2026-03-09T14:00Z,3").known == 1


def test_composed_and_decomposed_letters_are_one_value(bring):
    table = "date,Café\n2026-03-09,fermé\n"
    assert [bring("a.csv", unicodedata.normalize(form, table)).known for form in ("NFC", "NFD")] == [0, 1]


def test_an_erased_entity_comes_back_only_when_asked_for(agent, bring):
    bring("a.csv", CLEAN)
    agent.rest("DELETE", "/entities", project="shop", entity="Café")
    assert bring("a.csv", CLEAN).erased == 2
    assert bring("a.csv", CLEAN, with_erased=True).added["observation"] == 2
