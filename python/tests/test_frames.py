"""`dedupe` and `match`, which need no rule file."""

import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT

import idemlink

DATA = ROOT / "fixtures/tutorial"


@pytest.fixture(scope="module")
def customers():
    return pd.read_csv(DATA / "customers.csv")


@pytest.fixture(scope="module")
def outcome(customers):
    return idemlink.dedupe(customers, id="id", ignore="true_person")


def clusters(ids):
    """The positions of the rows that share an ID."""
    ids = pd.Series(list(ids))
    return sorted(map(tuple, ids.groupby(ids).indices.values()))


def test_the_clusters_are_those_of_the_command(customers, outcome, tmp_path):
    customers.drop(columns="true_person").to_csv(tmp_path / "records.csv", index=False)
    command = Path(sys.executable).with_name("idemlink")
    for arguments in ["init", "records.csv", "--id", "id"], ["run"]:
        subprocess.run([command, *arguments], cwd=tmp_path, check=True)
    by_command = pd.read_csv(tmp_path / "out/contributing.csv", index_col="record_id")["entity_id"]
    assert outcome.frame["entity_id"].tolist() == by_command[customers["id"]].tolist()


def test_a_frame_without_ids_keeps_its_order_index_and_types(customers, outcome):
    frame = customers.drop(columns=["id", "true_person"]).astype({"city": "category"})
    frame.index = [f"row {number % 7}" for number in range(len(frame))]
    before = frame.copy()
    linked = idemlink.dedupe(frame).frame
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(linked.drop(columns="entity_id"), before)
    assert abs(linked["entity_id"].nunique() - outcome.frame["entity_id"].nunique()) <= 5


@pytest.mark.parametrize(("convert", "kind"), [(pl.from_pandas, pl.DataFrame), (pa.Table.from_pandas, pa.Table)])
def test_polars_and_arrow_come_back_as_they_went_in(customers, outcome, convert, kind):
    linked = idemlink.dedupe(convert(customers), id="id", ignore="true_person").frame
    assert isinstance(linked, kind)
    assert pa.table(linked)["entity_id"].to_pylist() == outcome.frame["entity_id"].tolist()


def test_equal_rows_and_empty_rows_each_get_their_place():
    rules = "sources.records = {}\nfields.phone = 'phone'\nentities.home.match.phone = 'same(phone)'"
    frame = pd.DataFrame({"phone": [2125550101, None, 2125550102, 2125550101, None]})
    linked = idemlink.dedupe(frame, rules=rules).frame
    assert len(linked) == 5 and (0, 3) in clusters(linked["entity_id"]) and (2,) in clusters(linked["entity_id"])


def test_columns_that_are_numbered_or_named_alike(customers):
    few = customers[:200].drop(columns="true_person")
    numbered = idemlink.dedupe(few.set_axis(range(6), axis=1), id=0, ignore=None)
    assert numbered.records[0] == "records:c00001"
    alike = idemlink.dedupe(few.set_axis(["id", "name", "name", "born", "city", "email"], axis=1))
    pairs = alike.pairs().to_pandas()
    assert pairs["name_2_a"].equals(pairs["id_a"].map(few.set_index("id")["surname"]))


def test_links_have_scores_and_both_rows(customers, outcome):
    pairs = outcome.pairs().to_pandas()
    assert len(pairs) == len(outcome["links"]) > 100 and pairs["score"].between(0, 1).all()
    ids = outcome.frame.set_index("id")["entity_id"]
    assert ids[pairs["id_a"]].tolist() == ids[pairs["id_b"]].tolist()
    assert outcome.records[:2] == ["records:c00001", "records:c00002"]


def test_evaluate_counts_pairs_from_a_column_a_list_or_a_table(customers, outcome):
    def pairs(*columns):
        sizes = outcome.frame.groupby(list(columns)).size()
        return (sizes * (sizes - 1) // 2).sum()

    truth = pd.DataFrame({"record_id": customers["id"], "entity": customers["true_person"]})
    for labels in ["true_person", customers["true_person"].tolist(), customers["true_person"].sort_values(), truth]:
        [found] = outcome.evaluate(labels)["entities"]
        expected = pairs("entity_id"), pairs("true_person"), pairs("entity_id", "true_person")
        assert (found["pairs"], found["true_pairs"], found["right"]) == expected
    with pytest.raises(idemlink.InputError, match="2 labels for 1000 rows"):
        outcome.evaluate([1, 2])
    with pytest.warns(match="may flatter"):
        outcome.evaluate("email")


def test_weights_and_the_page_of_a_notebook(customers, outcome):
    weights = outcome.weights().to_pandas().set_index(["field", "level"])["weight"]
    assert weights["surname"].iloc[0] > 0 > weights["surname"].iloc[-1]
    assert "<svg" in outcome._repr_html_()
    marked_up = idemlink.dedupe(customers.head(50).assign(city="<script>alert(1)</script>"), ignore="true_person")
    assert "<script" not in marked_up._repr_html_() + marked_up["contributing"]._repr_html_()


def test_a_saved_outcome_keeps_ids_rules_and_decisions(customers, outcome, tmp_path):
    a, b = outcome.records[:2]
    same = [idemlink.Decision("same", "entity", a, b)]
    decided = idemlink.dedupe(customers, ignore="true_person", prior=outcome, decisions=same)
    decided.save(tmp_path / "saved.db")
    later = idemlink.dedupe(customers[:-10][::-1], ignore="true_person", prior=tmp_path / "saved.db")
    assert later.frame["entity_id"][0] == later.frame["entity_id"][1]
    assert later.frame["entity_id"].sort_index().equals(decided.frame["entity_id"][:-10])


def test_match_gives_each_row_the_id_of_its_entry():
    colleges, register = pd.read_csv(DATA / "colleges.csv"), pd.read_csv(DATA / "college_register.csv")
    outcome = idemlink.match(colleges, register, id="id")
    assert outcome.register["entity_id"].is_unique
    entries = outcome.frame["entity_id"].map(outcome.register.set_index("entity_id")["id"])
    matches = outcome["matches"].to_pandas().set_index("record_id")["match"]
    assert ("register:" + entries).fillna("").tolist() == matches[colleges["id"]].fillna("").tolist()
    assert entries.notna().sum() > len(colleges) / 2
    assert outcome.evaluate(entries)["entities"][0]["recall"] == 1


def test_misuse_is_refused_with_its_cause(customers, outcome):
    for call, words in [
        (lambda: idemlink.dedupe(outcome.frame), "has a column `entity_id` already"),
        (lambda: idemlink.dedupe(customers, ignore="truth"), "no column `truth`"),
        (lambda: idemlink.dedupe(customers, id="number"), "number"),
        (lambda: idemlink.dedupe(customers, id="id", rules=outcome.rules), "for drafting rules"),
        (lambda: idemlink.dedupe(customers, id="email", prior=outcome), "rules of `prior`"),
        (lambda: idemlink.dedupe(customers, entity="home", prior=outcome), "rules of `prior`"),
        (lambda: idemlink.dedupe(customers[:9], decisions=[("same", "entity", "records:0", "records:1")]), "no row"),
        (lambda: outcome.evaluate("truth"), "neither a column"),
        (lambda: outcome.evaluate(customers.set_index("id")["true_person"]), "another index"),
        (lambda: idemlink.Linker(outcome.rules).link({}, outcome, old_ids=outcome["old_ids"]), "`old_ids`"),
    ]:
        with pytest.raises(idemlink.InputError, match=words):
            call()


def test_the_tutorial_runs():
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=ROOT / "docs")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<svg" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]
