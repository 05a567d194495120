"""Spark, with two executor processes, gives the tables of one machine. `IDEMLINK_TEST_RECORDS` sets the size.

The session is one of Spark Connect, or a classic one if `IDEMLINK_TEST_SPARK` is `classic`.
"""

import csv
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import pytest
import test_links
from conftest import ROOT
from result_types import faults

import idemlink
import idemlink.spark
from idemlink import Decision
from idemlink.spark import State
from local_cluster import lists, local_cluster

RECORDS = int(os.environ.get("IDEMLINK_TEST_RECORDS", 2000))
IS_CLASSIC = os.environ.get("IDEMLINK_TEST_SPARK") == "classic"
RULES = ROOT / "benches/rules"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    # At full size, neither the records, the links nor the IDs would fit in that.
    settings = {"spark.driver.maxResultSize": "1m"}
    # These start sooner, which counts only with few records.
    if RECORDS < 50_000:
        settings |= {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "2"}
    work = tmp_path_factory.mktemp("spark")
    if not IS_CLASSIC:
        settings["spark.checkpoint.dir"] = str(work / "checkpoints")
    with local_cluster(work, settings, by_connect=not IS_CLASSIC) as session:
        assert hasattr(session, "sparkContext") == IS_CLASSIC
        yield session


@pytest.fixture
def data(tmp_path):
    generator = [sys.executable, ROOT / "benches/make_households.py"]
    subprocess.run([*generator, tmp_path / "data", f"--records={RECORDS}", "--nights=4"], check=True)
    return tmp_path / "data"


def in_order(table):
    plain = pa.table(table.columns, names=table.column_names)
    # Only a store keeps the values on which a decision was made.
    if "reason" in plain.column_names:
        plain = plain.filter(pc.invert(pc.ends_with(plain["reason"], "edited since")))
    return plain.sort_by([(name, "ascending") for name in table.column_names[:6]])


class Twins:
    """The same nights by a job with its files and store, and on Spark with its state in Parquet."""

    def __init__(self, spark, rules, folder, monkeypatch):
        self.spark, self.folder, self.monkeypatch, self.state = spark, folder, monkeypatch, None
        self.job = idemlink.Job(rules, store=folder / "store.db", output=folder / "out")
        self.linker = idemlink.Linker.open(rules)

    def night(self, data, decisions=(), **options):
        self.monkeypatch.setenv("DATA", str(data))
        if decisions:
            self.job.decide(decisions, "test")
        one = self.job.run()
        models = one.models if self.state is None else None
        many = idemlink.spark.link(
            self.linker, lists(self.spark, data), self.state, models=models, decisions=decisions, **options
        )
        assert sorted(many.keys()) == sorted(one.keys())
        assert faults(many.summary, idemlink.results.SparkSummary) == []
        for name in many.keys():
            many[name].write.parquet(str(self.folder / data.name / name))
            assert in_order(pa.parquet.read_table(self.folder / data.name / name)) == in_order(one[name].to_arrow()), (
                name
            )
        many.state.write(self.folder / data.name / "state")
        self.state = State.read(self.spark, self.folder / data.name / "state")
        return one


def sign_up(folder, *people):
    with open(folder / "signups.csv", encoding="utf-8", newline="") as file:
        header = next(csv.reader(file))
    with open(folder / "signups.csv", "a", encoding="utf-8", newline="") as file:
        csv.DictWriter(file, header).writerows(people)


def changes(outcome, id):
    return [row["change"] for row in outcome["changes"].to_arrow().to_pylist() if row["id"] == id and not row["source"]]


def test_four_nights_with_an_undone_merge_and_a_return(spark, data, tmp_path, monkeypatch):
    by_phone = {"submission": "x1", "last_name": "Zyxwell", "phone": "3035550101"}
    by_address = {"submission": "x2", "last_name": "Zyxwell", "address": "1 Quux Lane"}
    bridge = by_phone | by_address | {"submission": "x3"}
    traveller = {"submission": "x4", "last_name": "Wanderby", "phone": "3035550102"}
    for night, people in enumerate([[traveller], [bridge], [], [traveller]], 1):
        sign_up(data / f"night{night}", by_phone, by_address, *people)
    twins = Twins(spark, RULES / "households.toml", tmp_path, monkeypatch)

    first = twins.night(data / "night1")
    merged, away = (first.id("household", "signups", record) for record in ["x2", "x4"])
    second = twins.night(data / "night2", records_per_task=RECORDS // 25)
    assert (changes(second, merged), changes(second, away)) == (["merged"], ["retired"])
    third = twins.night(data / "night3", [Decision("apart", "household", "signups:x1", "signups:x2")])
    assert changes(third, merged) == ["restored"]
    assert twins.night(data / "night4").id("household", "signups", "x4") == away


def test_links_and_matches_with_a_runner_up_that_only_a_review_rule_finds(spark):
    linker = idemlink.Linker(test_links.RULES)
    frames = {name: spark.createDataFrame(table.to_pylist()) for name, table in test_links.SOURCES.items()}
    many = idemlink.spark.link(linker, frames, records_per_task=1)
    one = linker.link(test_links.SOURCES)
    for name in ["links", "matches"]:
        assert sorted(map(tuple, many[name].collect())) == test_links.rows(one[name])


def test_a_row_counter_and_a_reopened_case(spark):
    linker = idemlink.Linker("""
        sources = { s.id = "id", calls.attach.home = "home_id" }
        fields = { last = "surname", phone = "phone" }
        entities.home.match.phone = "same(phone)"
        exports.list.where = "count(calls) = 0"
    """)
    state = None

    def night(families, calls):
        nonlocal state
        rows = [(id, name, f"212555010{ord(name[0]) % 10}") for id, name in enumerate(families.split(), 1)]
        sources = {
            "s": spark.createDataFrame(rows, "id int, last string, phone string"),
            "calls": spark.createDataFrame([(id,) for id in calls], "home_id string"),
        }
        outcome = idemlink.spark.link(linker, sources, state)
        state = outcome.state
        return {row.last: row.home_id for row in outcome["list"].collect()}

    ids = night("Adams Baker Chan Diaz", [])
    assert night("Adams Chan Diaz", [ids["Baker"]]) == {name: ids[name] for name in ["Adams", "Chan", "Diaz"]}
    assert night("Bakker Chan Diaz", [ids["Baker"]]) == {name: ids[name] for name in ["Chan", "Diaz"]}


def test_a_forgotten_record_leaves_the_state_and_every_table(spark, households):
    linker, sources = idemlink.Linker.open(households), lists(spark, households.parent / "night1")
    first = idemlink.spark.link(linker, sources, review=False)
    with pytest.raises(KeyError, match="no table `review`"):
        first["review"]
    second = idemlink.spark.link(linker, sources, first.state, forget="benefits:0071")

    def mentions(outcome):
        frames = [outcome.state.records, outcome.state.memory, *(outcome[name] for name in outcome)]
        return sum("'0071'" in str(row) or ":0071" in str(row) for frame in frames for row in frame.collect())

    assert mentions(first) > mentions(second) == 0
    assert second.summary["records"] == first.summary["records"] - 1


def test_a_model_from_one_machine(spark, data, tmp_path, monkeypatch):
    twins = Twins(spark, RULES / "households_by_model.toml", tmp_path, monkeypatch)
    with pytest.raises(idemlink.InputError, match="has no model"):
        idemlink.spark.link(twins.linker, lists(spark, data / "night1"))
    for night in ["night1", "night2"]:
        assert twins.night(data / night).summary["entities"][0]["rules"]["likely"] > RECORDS / 2


def test_constraints_and_decisions_going_on_from_a_store(spark, data, tmp_path, monkeypatch):
    rules = (RULES / "households.toml").read_text()
    rules = rules.replace("keep_prior_links = true", "keep_prior_links = true\nnever.two_zips = 'differ(zip)'")
    rules = rules.replace("assume_one = true", "assume_one = true\none_per = 'source'")
    rules = rules.replace('id = "MRN"', "id = 'MRN'\nmode = 'upsert'\nwhere = 'not missing(last_name)'")
    (tmp_path / "rules.toml").write_text(rules)
    twins = Twins(spark, tmp_path / "rules.toml", tmp_path, monkeypatch)
    monkeypatch.setenv("DATA", str(data / "night1"))
    records = twins.job.run()["contributing"].to_pandas()
    records = records.assign(name=records.source + ":" + records.record_id).groupby("household_id").name.agg(list)
    homes = [names for names in records if len(names) > 1]
    decisions = [Decision("apart", "household", *names[:2]) for names in homes[:20]]
    decisions += [Decision("same", "household", a[0], b[0]) for a, b in zip(homes[20:40], homes[40:60], strict=True)]
    twins.job.decide(decisions[::2], "test")
    twins.state = State.from_job(spark, twins.job)

    second = twins.night(data / "night2", decisions[1::2])
    reasons = " ".join(second["review"].to_pandas().reason)
    assert "stopped by two_zips" in reasons and "stopped by one_per" in reasons
    for decision in decisions:
        a, b = (second.id("household", *name.split(":", 1)) for name in (decision.a, decision.b))
        assert None in (a, b) or (a == b) == (decision.verdict == "same")


@pytest.mark.parametrize("stored", sorted((ROOT / "python/tests/states").iterdir()), ids=lambda folder: folder.name)
def test_a_state_of_each_format_goes_on_with_its_attached_rows(stored, spark, households, tmp_path, monkeypatch):
    """Each is that of the household fixture's second night, and never changes."""
    twins = Twins(spark, households, tmp_path, monkeypatch)
    for night in "12":
        monkeypatch.setenv("NIGHT", night)
        twins.job.run()
    monkeypatch.setenv("NIGHT", "3")
    twins.state = State(*(spark.read.json(str(stored / f"{name}.jsonl")) for name in ["records", "ids", "memory"]))
    third = twins.night(households.parent / "night3")
    assert 0 < len(third["call_list"]) < len(third["household"])


def test_errors_are_those_of_one_machine(spark):
    rules = "fields.a = 'text'\nentities.e.match.a = '{}'"
    linker, table = (
        idemlink.Linker(rules.format("same(a)")),
        spark.range(30).selectExpr("id", "id as a", "1 as `x.y`", "2 as `x.y`", "interval 1 year"),
    )
    first = idemlink.spark.link(linker, {"s": table})
    with pytest.raises(idemlink.RefusedError, match="30 left"):
        idemlink.spark.link(linker, {"s": table.limit(0)}, first.state)
    with pytest.raises(idemlink.InputError, match="no id") as from_a_task:
        idemlink.spark.link(linker, {"s": table.selectExpr("nullif(id, 7) as id", "a")})
    assert from_a_task.value.kind == "record"
    with pytest.raises(idemlink.InputError, match="30 rows are not the 60"):
        idemlink.spark.link(
            linker, {"s": table}, State(first.state.records.limit(0), first.state.ids, first.state.memory)
        )
    with pytest.raises(idemlink.InputError, match="60 rows are not the 60"):
        records = first.state.records.replace("7", "77", "record_id")
        idemlink.spark.link(linker, {"s": table}, State(records, first.state.ids, first.state.memory))
    with pytest.raises(idemlink.InputError, match="`nearest`") as from_the_driver:
        idemlink.spark.link(idemlink.Linker(rules.format("nearest(a, 1)")), {"s": table})
    assert from_the_driver.value.kind == "unsupported"


def test_errors_raised_in_python_have_a_kind(spark, tmp_path):
    linker = idemlink.Linker("fields.a = 'text'\nentities.e.match.a = 'same(a)'")
    table = spark.range(2).selectExpr("id", "id as a", "'' as source", "'' as record_id", "'' as entity", "'' as state")
    two_headers = State(table, table, table.selectExpr("'{}' as memory"))
    for call, kind in [
        (lambda: idemlink.spark.link(linker, {}), "usage"),
        (lambda: State.read(spark, tmp_path / "absent"), "not_found"),
        (lambda: State(table, table, table), "saved_state"),
        (lambda: idemlink.spark.link(linker, {"s": table}, two_headers), "saved_state"),
    ]:
        with pytest.raises(idemlink.InputError) as raised:
            call()
        assert raised.value.kind == kind
