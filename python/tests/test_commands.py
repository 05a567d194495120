"""Each command has a call, and each answer has the type that the call declares."""

import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from result_types import faults

import idemlink
from idemlink import results


def test_the_answers_of_a_job_by_rules(households, monkeypatch, tmp_path):
    job = idemlink.Job(households)
    answers = [(job.check(), results.Check)]
    for night in "123":
        monkeypatch.setenv("NIGHT", night)
        outcome = job.run()
        answers.append((outcome.summary, results.Summary))
    rows = outcome["contributing"].to_pandas()
    names = (rows["source"] + ":" + rows["record_id"]).tolist()
    job.decide([idemlink.Decision("same", "household", names[0], names[-1], "by phone")], "test")
    job.override("H0000001", "last_name", "Varga")
    answers += [(job.apply(), results.Applied), (job.show("H0000001", run=1), results.EarlierClusters)]
    answers += [(job.explain(names[0], name), results.Explanation) for name in names[1:]]
    answers += [(job.show(id), results.Found) for id in [*rows["household_id"].dropna().unique(), *names]]
    answers += [(answer, results.Answer) for answer in job.resolver().lookup_many(rows.drop(columns="record_id"))]
    assert {fault for answer, kind in answers for fault in faults(answer, kind)} == set()


def test_the_answers_of_a_job_by_a_model(tmp_path):
    customers = pd.read_csv(ROOT / "fixtures/tutorial/customers.csv")
    file, truth, audit = (tmp_path / f"{name}.csv" for name in ["people", "truth", "audit"])
    customers.drop(columns="true_person").to_csv(file, index=False)
    customers[["id", "true_person"]].set_axis(["record_id", "person"], axis=1).to_csv(truth, index=False)
    answers = [(idemlink.init(file, tmp_path / "rules.toml", id="id", entity="person"), results.Draft)]
    answers += [(idemlink.profile(table), results.Profile) for table in (file, customers)]
    job = idemlink.Job(tmp_path / "rules.toml")
    answers += [(job.run().summary, results.Summary), (job.check(), results.Check)]
    pairs = job.sample("audit", 40).to_pandas()
    pairs.assign(decision="same").to_csv(audit, index=False)
    answers += [(job.explain(a, b), results.Explanation) for a, b in pairs[["a", "b"]].values[::8]]
    job.decide(audit, "test")
    answers += [(job.evaluate(), results.Estimates), (job.evaluate(truth), results.Evaluations)]
    answers += [(job.train(truth=truth).summary, results.Summary), (job.show(pairs["a"][0]), results.Found)]
    assert {fault for answer, kind in answers for fault in faults(answer, kind)} == set()


def test_forget_and_backup(households, tmp_path):
    job = idemlink.Job(households)
    assert job.run().id("household", "benefits", "0071")
    job.backup(tmp_path / "copy.db")
    assert job.forget("benefits:0071").id("household", "benefits", "0071") is None
    assert job.run().summary["forgotten"] == 1
    assert idemlink.Job(households, store=tmp_path / "copy.db").show("benefits:0071")["run"] == 1
    with pytest.raises(idemlink.InputError, match="no record"):
        job.forget("benefits:7100")


def test_reshape_and_schema(tmp_path):
    (tmp_path / "wide.csv").write_text("id,a,b\n007,x,\n")
    counts = idemlink.reshape(tmp_path / "wide.csv", tmp_path / "long.parquet", keep="id", drop_empty=True)
    assert counts == {"wide_rows": 1, "long_rows": 1}
    assert pd.read_parquet(tmp_path / "long.parquet").values.tolist() == [["007", "a", "x"]]
    assert "entities" in idemlink.schema()["properties"]


def test_another_library_reads_our_workbooks(tmp_path):
    texts = ["<b>&amp;</b>", "=1+1", "007", "two\nlines"]
    (tmp_path / "rules.toml").write_text("job.format = 'xlsx'\nfields.a = 'exact'\nentities.e.match.a = 'same(a)'")
    idemlink.Job(tmp_path / "rules.toml").run({"s": pd.DataFrame({"id": range(4), "a": texts})})
    header, *rows = openpyxl.load_workbook(tmp_path / "out/e.xlsx").active.iter_rows()
    columns = {heading.value: cells for heading, *cells in zip(header, *rows, strict=True)}
    assert {(cell.value, cell.data_type) for cell in columns["a"]} == {(text, "s") for text in texts}
    assert [cell.value for cell in columns["records"]] == ["1"] * 4
