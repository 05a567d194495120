"""Jobs whose cost is set beside that of a plain run, or of a smaller job of their kind."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from random import Random

from . import features
from .bench import Bench, Command, Timing, fresh, print_table, timed
from .peers import BY_RULES
from .shapes import name

Row = list[str]
ONE_SOURCE = "sources.s = { path = 's.csv', id = 'id' }\n"


def ratio(job: str, seconds: float, beside: str, other_seconds: float) -> Row:
    return [job, f"{seconds:.2f} s", f"{beside}, {other_seconds:.2f} s", f"{seconds / other_seconds:.2f}"]


def new_job(bench: Bench, rules: str, header: str, rows: Iterator[str]) -> Path:
    """A folder with a rule file and its source `s.csv`."""
    job = fresh(bench.work / "costs")
    (job / "rules.toml").write_text(ONE_SOURCE + rules)
    (job / "s.csv").write_text("\n".join([header, *rows, ""]))
    return job


def attached_rows(bench: Bench) -> Iterator[Row]:
    homes, random = bench.records // 10, Random(1)
    rules = """fields = { key = 'exact', outcome = 'exact' }
        entities.home = { match.key = 'same(key)', golden.calls = 'count(calls)' }
        sources.calls = { path = 'calls.csv', attach.home = 'home_id' }"""
    job = new_job(bench, rules, "id,key", (f"{row},k{row}" for row in range(homes)))
    (job / "calls.csv").write_text("home_id,outcome\n")
    bench.run(job / "rules.toml", job)
    outcomes = ["no answer", "busy", "spoke", "wrong number"]
    with open(job / "calls.csv", "a") as file:
        file.writelines(f"H{random.randrange(homes) + 1:07},{random.choice(outcomes)}\n" for _ in range(bench.records))
    for run in "first", "next":
        timing = bench.run(job / "rules.toml", job)
        cost = f"{timing.seconds:.2f} s, {timing.megabytes:.0f} MB"
        yield [f"{bench.records:,} attached rows, {run} run", cost, "", ""]


def large_cluster(bench: Bench) -> Iterator[Row]:
    def show(members: int) -> float:
        rules = "fields = { key = 'exact', note = 'exact' }\nentities.thing.match.key = 'same(key)'"
        job = new_job(bench, rules, "id,key,note", (f"{row},k,n{row}" for row in range(members)))
        bench.run(job / "rules.toml", job, "--force")
        places: Command = ["-r", job / "rules.toml", "--store", job / "store.db"]
        return timed([bench.idemlink, "show", "T0000001", *places]).seconds

    members = bench.records // 20
    yield ratio(f"`show` of a cluster of {members:,}", show(members), "a tenth as many", show(members // 10))


def nearest(bench: Bench) -> Iterator[Row]:
    def link(texts: int) -> float:
        """Each text has 8 to 20 words, which are as unevenly common as those of a language."""
        random = Random(1)
        words = [name(random) for _ in range(50_000)]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        rows = (f"{row},{' '.join(random.choices(words, cum_weights=weights, k=random.randint(8, 20)))}"
                for row in range(texts))
        rules = "fields.a = 'text'\nentities.e = { block = 'nearest(a, 5)', match.a = 'token_overlap(a) >= 0.8' }"
        job = new_job(bench, rules, "id,a", rows)
        return bench.run(job / "rules.toml", job, "--dry-run").seconds

    texts = bench.records // 5
    yield ratio(f"`nearest` among {texts:,} texts", link(texts), "a tenth as many", link(texts // 10))


def stored_job(bench: Bench) -> Iterator[Row]:
    """Lookups and `forget`, in a job that takes no updates."""
    data, job = features.generated(bench, bench.records), fresh(bench.work / "costs")
    (job / "rules.toml").write_text(features.RULES.read_text().replace('mode = "upsert"', ""))

    def call(*words: str, stdin: Path | None = None) -> Timing:
        places = ["-r", str(job / "rules.toml"), "--store", str(job / "store.db")]
        return timed([bench.idemlink, *words, *places], {"DATA": str(data)}, stdin=stdin)

    first = call("run")
    forget = call("forget", "register:r00003")
    yield ratio("`forget` of one record", forget.seconds, "a first run", first.seconds)
    for lookup in "the first lookup ever, which builds the index", "one lookup from a fresh process":
        yield [lookup, f"{call('lookup', '--source=list', stdin=data / 'one.jsonl').seconds:.2f} s", "", ""]
    many = call("lookup", "--source=list", stdin=data / "queries.jsonl").processor_seconds
    yield ratio(f"{bench.records // 20:,} lookups, processor time", many, "a first run", first.processor_seconds)


def drafts(bench: Bench) -> Iterator[Row]:
    data, job = features.generated(bench, bench.records), fresh(bench.work / "costs")
    init = timed([bench.idemlink, "init", data / "register.csv", data / "list.csv", "--id=id", "-r", job / "new.toml"])
    profile = timed([bench.idemlink, "profile", data / "register.csv"])
    for command, timing in [("init", init), ("profile", profile)]:
        yield [f"`{command}`, processor time", f"{timing.processor_seconds:.2f} s", "", ""]


def machine_seconds() -> float:
    """The processor time of all processes so far, by Linux's count. It includes a database server's."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / 100


def postgres(bench: Bench) -> Iterator[Row]:
    def first_run(kind: str) -> Timing:
        job = fresh(bench.work / "costs")
        store, env = bench.empty_stores(job)[kind], {"DATA": str(bench.households(bench.records) / "night1")}
        # What an earlier job left to write must not count.
        bench.psql("CHECKPOINT")
        os.sync()
        before = machine_seconds()
        timing = bench.run(BY_RULES, job, env=env, store=store)
        return replace(timing, seconds=machine_seconds() - before)

    if bench.postgres and sys.platform == "linux":
        there, here = bench.in_turn(lambda: first_run("PostgreSQL"), lambda: first_run("SQLite"))
        yield ratio("first run on PostgreSQL, processor time with the server's", there.seconds, "SQLite", here.seconds)


def workbooks(bench: Bench) -> Iterator[Row]:
    data, job = features.generated(bench, bench.records), fresh(bench.work / "costs")
    plain = features.RULES.read_text().replace('mode = "upsert"', "").replace("${DATA}", str(data))
    (job / "csv.toml").write_text(plain)
    (job / "output.toml").write_text(f"job.format = 'xlsx'\n{plain}")
    (job / "input.toml").write_text(plain.replace(str(data / "register.csv"), "register.xlsx"))
    # A job with no entity converts its source.
    fields = "".join(f"fields.{field} = 'exact'\n" for field in "id first_name surname birth_date address zip".split())
    source = f"sources.s.path = '{data / 'register.csv'}'\n"
    (job / "convert.toml").write_text(f"job.format = 'xlsx'\n{source}{fields}exports.register.of = 'records'")
    bench.run(job / "convert.toml", job)
    shutil.move(job / "out" / "register.xlsx", job)

    def run(rules: str) -> Timing:
        return bench.run(job / f"{rules}.toml", fresh(job / "run"))

    csv, output, source_read = bench.in_turn(lambda: run("csv"), lambda: run("output"), lambda: run("input"))
    yield ratio("a first run that writes xlsx", output.seconds, "CSV", csv.seconds)
    yield ratio("a first run that reads xlsx", source_read.seconds, "CSV", csv.seconds)


def compare(bench: Bench) -> None:
    measures = [attached_rows, large_cluster, nearest, stored_job, drafts, postgres, workbooks]
    rows = (row for measure in measures for row in measure(bench))
    print_table(f"Single costs, for {bench.records:,} records", ["job", "cost", "beside", "times"], rows)
