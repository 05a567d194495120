"""Upserts, deletes and decisions between runs."""

import fcntl
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import idemlink

RULES = """
sources.signups = { path = "signups.csv", id = "id", mode = "upsert" }
fields = { phone = "phone", email = "email" }
entities.home.match = { by_phone = "same(phone)", by_email = "same(email)" }
"""
ROWS = [{"id": 7, "phone": 2125550101, "email": None}, {"id": 8, "phone": 2125550177, "email": None}]


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "signups.csv").write_text("id,phone,email\n1,212-555-0101,\n2,,ida@lindgren.org\n")
    (tmp_path / "rules.toml").write_text(RULES)
    return tmp_path / "rules.toml"


@pytest.fixture
def job(rules):
    job = idemlink.Job(rules)
    job.run()
    return job


def ids(answers):
    return [(answer["record"], answer["entities"][0]["id"]) for answer in answers]


@pytest.mark.parametrize("make", [list, iter, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_records_of_any_form_get_ids_that_a_run_keeps(job, make):
    assert ids(job.upsert("signups", make(ROWS))) == [("signups:7", "H0000001"), ("signups:8", "H0000003")]
    assert job.run().id("home", "signups", "8") == "H0000003"


def test_a_file_and_a_single_record(job, tmp_path):
    file = tmp_path / "more.csv"
    file.write_text("id,phone\n007,2125550101\n")
    assert ids(job.upsert("signups", file)) == ids(job.upsert("signups", str(file))) == [("signups:007", "H0000001")]
    answer = job.upsert("signups", {"id": 9, "email": "IDA@lindgren.org", "colour": "red"})
    assert (answer["run"], answer["entities"][0]["id"], answer["unused"]) == (4, "H0000002", ["colour"])


def test_one_row_of_a_frame_is_one_record(job):
    assert job.upsert("signups", pd.DataFrame(ROWS).iloc[0])["record"] == "signups:7"


def test_nothing_to_change_makes_no_run(job):
    assert job.upsert("signups", []) == []
    assert job.upsert("signups", pd.DataFrame(ROWS).head(0)) == []
    assert job.delete("signups", []) == {"run": None, "deleted": 0, "unknown": []}
    assert job.apply() == {"run": None, "decisions": 0}
    assert job.show("H0000001")["run"] == 1


def test_delete_takes_one_id_or_many(job):
    job.upsert("signups", [{"id": 12, "phone": "2125550177"}, {"id": 13, "phone": "2125550177"}])
    assert job.delete("signups", "12") == {"run": 3, "deleted": 1, "unknown": []}
    assert job.delete("signups", pd.Series([13.0, 13.0, 99.0])) == {"run": 4, "deleted": 1, "unknown": ["signups:99"]}
    assert job.delete("signups", 1)["deleted"] == 1
    assert job.show("H0000003")["clusters"][0]["is_retired"]


def test_the_guards_refuse_each_call_until_it_is_forced(job, rules):
    rules.write_text(RULES + "job.guards.free_id_changes = 0")
    job = idemlink.Job(rules)
    bridge = {"id": 3, "phone": "2125550101", "email": "ida@lindgren.org"}
    with pytest.raises(idemlink.RefusedError):
        job.upsert("signups", bridge)
    assert job.upsert("signups", bridge, force=True)["entities"][0]["id"] == "H0000001"
    with pytest.raises(idemlink.RefusedError):
        job.delete("signups", [3])
    assert job.delete("signups", [3], force=True)["deleted"] == 1
    job.decide([idemlink.Decision("same", "home", "signups:1", "signups:2")], author="test")
    with pytest.raises(idemlink.RefusedError):
        job.apply()
    assert job.apply(force=True) == {"run": 4, "decisions": 1}
    assert job.explain("signups:1", "signups:2")["entities"][0]["together"]


def test_bad_records_store_nothing(job):
    with pytest.raises(idemlink.InputError, match="record 2: this record has no id") as caught:
        job.upsert("signups", [ROWS[0], {"phone": "2125550177"}])
    assert caught.value.kind == "record"
    with pytest.raises(idemlink.InputError, match="no source `signup`"):
        job.upsert("signup", ROWS)
    with pytest.raises(idemlink.InputError, match="blank"):
        job.delete("signups", [1, None])
    with pytest.raises(TypeError, match="record 2 is a tuple"):
        job.upsert("signups", [ROWS[0], (8, "2125550177")])
    with pytest.raises(TypeError, match="columns"):
        job.upsert("signups", {"id": [7, 8], "phone": ["2125550101", "2125550177"]})
    assert job.show("H0000001")["run"] == 1


def test_an_idle_job_holds_no_lock_and_a_waiting_one_not_the_gil(job, rules):
    job.upsert("signups", ROWS)
    with ThreadPoolExecutor(8) as threads, open(rules.with_name("rules.db.turn")) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        waiting = [threads.submit(job.upsert, "signups", {"id": id, "phone": "2125550188"}) for id in range(20, 28)]
        assert job.show("H0000001")["run"] == 2
        fcntl.flock(turn, fcntl.LOCK_UN)
        assert {call.result()["entities"][0]["id"] for call in waiting} == {"H0000004"}


def test_a_job_goes_on_in_both_processes_after_a_fork(job, rules):
    program = """
        import os, signal, sys, idemlink

        def home(id):
            return job.upsert("signups", {"id": id, "phone": f"21255502{id}"})["entities"][0]["id"]

        job = idemlink.Job(sys.argv[1])
        print(home(10), flush=True)
        if os.fork() == 0:
            signal.alarm(60)
            print(home(11))
        else:
            assert os.wait()[1] == 0
            print(home(12))
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(program), rules], capture_output=True, text=True)
    assert done.stdout.split() == ["H0000003", "H0000004", "H0000005"], done.stderr
