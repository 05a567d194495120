"""Lookups of one record and of many, also in the children of a `fork`."""

import subprocess
import sys
import textwrap

import pandas as pd
import polars as pl
import pytest

import idemlink

RECORDS = [
    {"last_name": "MacAllister", "phone": "212-555-0101"},
    {"last_name": "Zyxwell", "phone": "303-555-0101"},
    {"last_name": "Zyxwell", "phone": "303-555-0101"},
]


@pytest.fixture
def resolver(households):
    job = idemlink.Job(households)
    job.run()
    return job.resolver()


@pytest.mark.parametrize("make", [list, iter, pd.DataFrame, pl.DataFrame])
def test_many_records_get_the_answers_that_each_gets_alone(resolver, make):
    answers = resolver.lookup_many(make(RECORDS), "signups")
    assert list(answers) == [resolver.lookup(record, "signups") for record in RECORDS]
    assert answers.to_polars()["household_id"].to_list() == ["H0000001", None, None]


def test_the_answers_keep_the_index_of_a_frame(resolver):
    frame = pd.DataFrame(RECORDS, index=[30, 10, 20])
    assert resolver.lookup_many(frame).to_pandas()["household_is_new"].to_dict() == {30: False, 10: True, 20: True}
    assert len(resolver.lookup_many(frame.head(0)).to_pandas()) == 0


@pytest.mark.parametrize("make", [list, pd.DataFrame, pl.DataFrame, lambda rows: pd.DataFrame(rows).to_dict("list")])
def test_a_table_is_never_taken_for_one_record(resolver, make):
    with pytest.raises(TypeError, match="lookup_many"):
        resolver.lookup(make(RECORDS))


@pytest.mark.parametrize("number", [0.1, 1e-7, 2.0**53, 1.5e18, -0.0, 1e300])
def test_a_float_is_spelt_as_in_a_table(number):
    linker = idemlink.Linker("fields.a = 'exact'\nentities.e.match.a = 'same(a)'")
    typed, mixed = pd.Series([number, 1.0]), pd.Series([number, "1"], dtype=object)
    spelt = [linker.link({"s": pd.DataFrame({"id": [1, 2], "a": column})})["contributing"] for column in (typed, mixed)]
    assert spelt[0].to_arrow() == spelt[1].to_arrow()


def test_every_call_works_after_a_fork(households):
    program = """
        import multiprocessing, signal, sys, idemlink, pyarrow

        def calls(_):
            signal.alarm(120)
            record = {"last_name": "MacAllister", "phone": "212-555-0101"}
            outcome = linker.link({"s": pyarrow.table({"id": range(5000), "a": [n // 2 for n in range(5000)]})})
            return (
                resolver.lookup(record)["entities"][0]["id"],
                resolver.lookup_many([record] * 3)[2]["entities"][0]["id"],
                job.show("H0000001")["run"],
                job.run(dry_run=True).summary["run"],
                len(outcome["e"]),
            )

        linker = idemlink.Linker("fields.a = 'exact'\\nentities.e.match.a = 'same(a)'")
        job = idemlink.Job(sys.argv[1])
        job.run()
        resolver = job.resolver()
        in_parent = calls(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(calls, range(4)).get(120) == [in_parent] * 4
        print(*calls(0))
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(program), households], capture_output=True, text=True)
    assert done.stdout.split() == ["H0000001", "H0000001", "1", "2", "2500"], done.stderr
