"""A job with its store, from Python and from the command that the package installs."""

import csv
import datetime
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT

import idemlink

COMMAND = Path(sys.executable).with_name("idemlink")


def test_a_table_in_place_of_a_file_gives_the_result_of_the_command(households, tmp_path):
    subprocess.run([COMMAND, "run", "-r", households], check=True)
    clinic = households.parent / "night1/clinic.csv"
    table = pd.read_csv(clinic, dtype=str, keep_default_na=False)
    clinic.unlink()
    outcome = idemlink.Job(households, store=tmp_path / "own.db", output=tmp_path / "own").run({"clinic": table})
    for name in outcome.keys():
        written = (tmp_path / "own" / f"{name}.csv").read_text("utf-8-sig")
        assert written == (households.parent / "out" / f"{name}.csv").read_text("utf-8-sig")
        assert outcome[name].to_arrow().column_names == next(csv.reader(written.splitlines()))
    assert subprocess.run([COMMAND, "run", "-r", "absent.toml"]).returncode == 2


def test_explain_show_and_decide(households):
    job = idemlink.Job(households)
    records = job.run()["contributing"].to_pandas().drop_duplicates("household_id")
    a, b = (records.source + ":" + records.record_id).head(2)
    assert not job.explain(a, b)["entities"][0]["together"]
    job.decide([idemlink.Decision("same", "household", a, b, "by phone")], author="test")
    assert job.run(dry_run=True).summary["entities"][0]["changes"]["merged"] == 1
    job.run()
    assert job.explain(a, b, "household")["entities"][0]["together"]
    assert b in str(job.show(a))
    assert b not in [member["name"] for member in job.show(a, run=1)["clusters"][0]["members"]]
    job.decide([idemlink.Decision("undo", "household", a, b)], author="test")
    assert job.run(prior_run=1).summary["entities"][0]["changes"]["restored"] == 1


def test_an_audit_is_drawn_labelled_and_read(households, tmp_path):
    job = idemlink.Job(households)
    outcome = job.run()
    with pytest.raises(idemlink.InputError, match="no audit"):
        job.evaluate()
    file = tmp_path / "audit.csv"
    pairs = job.sample("audit", 1000, to=file, entity="household").to_pandas()
    assert list(pairs.columns[:4]) == ["decision", "entity", "a", "b"]
    assert len(pd.read_csv(file)) == len(pairs) > 0

    ids = [[outcome.id("household", *name.split(":", 1)) for name in pairs[side]] for side in "ab"]
    pairs["decision"] = [a == b for a, b in zip(*ids, strict=True)]
    pairs.to_csv(file, index=False)
    job.decide(file, author="test")
    [estimate] = job.evaluate()["entities"]
    assert (estimate["labelled"], estimate["precision_low"], estimate["recall_low"]) == (len(pairs), 1, 1)


def test_a_model_is_trained_on_a_frame_and_a_truth(tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text("""
        sources.people.id = "id"
        fields = { first = "given_name", last = "surname", born = "date" }
        entities.person.match.likely = "probability >= cut"
    """)
    people = ["Ann Varga 1950-03-04", "Bo Rossi 1971-11-20", "Cy Ito 1988-07-15", "Di Okafor 1993-01-28"] * 2
    rows = [person.split() for person in people]
    frame = pd.DataFrame(rows, columns=["first", "last", "born"]).reset_index(names="id")
    truth = tmp_path / "truth.csv"
    pd.DataFrame({"record_id": frame["id"], "person": people}).to_csv(truth, index=False)

    def pairs_learnt(outcome):
        return outcome.summary["entities"][0]["model"]["truth_pairs"]

    job = idemlink.Job(rules)
    assert pairs_learnt(job.train({"people": frame}, truth=truth)) == 4
    assert pairs_learnt(job.train({"people": frame}, keep_truth=False, dry_run=True)) == 0
    assert pairs_learnt(job.run({"people": frame})) == 4


def test_threads_share_a_resolver_that_catches_up(households, monkeypatch):
    job = idemlink.Job(households)
    job.run()
    resolver = job.resolver()
    spellings = [
        {"last_name": "MacAllister", "phone": "212-555-0101"},
        {"last_name": "MacAllister", "phone": 2125550101.0, "zip": float("nan"), "child_dob": pd.NaT},
        {"last_name": "MacAllister", "phone": [None, 2125550101], "updated": datetime.date(2026, 3, 7)},
        pd.Series({"source": "clinic", "LNAME": "MacAllister", "TEL": 2125550101, "ADDR": None}),
    ]
    with ThreadPoolExecutor(4) as threads:
        assert {answer["entities"][0]["id"] for answer in threads.map(resolver.lookup, spellings * 10)} == {"H0000001"}
    monkeypatch.setenv("NIGHT", "2")
    job.run()
    resolver.refresh()
    assert resolver.run == resolver.lookup({"LNAME": "Ng"}, source="clinic")["run"] == 2


@pytest.fixture
def waiting_job(tmp_path):
    """Its run waits until its source, a pipe, is written."""
    os.mkfifo(tmp_path / "people.csv")
    rules = "sources.s = { path = 'people.csv', id = 'id' }\nfields.a = 'code'\nentities.e.match.a = 'same(a)'"
    (tmp_path / "rules.toml").write_text(rules)
    return idemlink.Job(tmp_path / "rules.toml")


def test_python_goes_on_during_a_run_and_ctrl_c_calls_it_off(waiting_job, tmp_path):
    interrupted, seen = threading.Event(), []

    def meanwhile():
        with open(tmp_path / "people.csv", "w") as pipe:
            try:
                waiting_job.run()
            except idemlink.Error as error:
                seen.append(type(error))
            signal.raise_signal(signal.SIGINT)
            seen.append(interrupted.wait(60))
            pipe.write("id,a\n1,x\n")

    signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=meanwhile)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        waiting_job.run()
    interrupted.set()
    thread.join()
    assert seen == [idemlink.BusyError, True]
    assert waiting_job.run({"s": pd.DataFrame({"id": [2], "a": ["y"]})}).summary["run"] == 1


def test_ctrl_c_ends_the_command(waiting_job, tmp_path):
    # A shell's background job starts with the signal ignored.
    process = subprocess.Popen(
        [COMMAND, "run"], cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    with open(tmp_path / "people.csv", "w"):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_docs_run(page, households, monkeypatch):
    (households.parents[1] / "fixtures").symlink_to(".")
    (households.parents[1] / "tutorial").symlink_to(ROOT / "fixtures/tutorial")
    monkeypatch.chdir(households.parents[1])
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec("\n".join(examples), {})
    assert examples and (households.parent / "out/summary.json").exists()
