"""How long updates between runs take, by the command and over HTTP, and reads of one ID in SQL."""

import csv
import json
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median

from . import http_load
from .bench import Bench, Command, fresh, print_table, timed
from .nights import NIGHTS
from .peers import BY_MODEL, BY_RULES
from .serving import served

SOURCE = "signups"
ID_COLUMN = "submission"
ROWS_PER_FILE = 500
QUERIES = 1_000


@dataclass(frozen=True)
class Job:
    """The household job, with its sign-ups as an upsert source."""

    bench: Bench
    folder: Path
    store: str
    data: Path

    @staticmethod
    def new(bench: Bench, rules: Path, folder: Path, store: str, data: Path) -> "Job":
        id_line = f'id = "{ID_COLUMN}"\n'
        (fresh(folder) / "rules.toml").write_text(rules.read_text().replace(id_line, f'{id_line}mode = "upsert"\n'))
        return Job(bench, folder, store, data)

    def env(self) -> dict[str, str]:
        return {"DATA": str(self.data / "night1")}

    def command(self, *words: str | Path) -> Command:
        return [self.bench.idemlink, *words, "-r", self.folder / "rules.toml", "--store", self.store]

    def first_run(self) -> float:
        return timed(self.command("run"), self.env()).seconds

    def upsert(self, rows: list[dict[str, str]]) -> float:
        """The median seconds of a fresh process that upserts one file. It takes its rows out of the list."""
        seconds = []
        for _ in range(self.bench.runs):
            count = min(ROWS_PER_FILE, len(rows) // 4)
            with open(self.folder / "new.csv", "w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows.pop() for _ in range(count))
            seconds.append(timed(self.command("upsert", SOURCE, self.folder / "new.csv"), self.env()).seconds)
        return median(seconds)

    def query_milliseconds(self, view: str) -> float:
        """The mean time to read one ID's rows. On PostgreSQL it is through `psql`, and includes planning."""
        random = Random(1)
        ids = [f"H{random.randrange(1, self.bench.records // 4):07}" for _ in range(QUERIES)]
        queries = [f"SELECT * FROM idemlink_{view}_household WHERE household_id = '{id}';" for id in ids]
        start = time.perf_counter()
        if "://" in self.store:
            self.bench.psql("\n".join(queries))
        else:
            with closing(sqlite3.connect(self.store)) as database:
                for query in queries:
                    database.execute(query).fetchall()
        return 1000 * (time.perf_counter() - start) / QUERIES


def later_rows(data: Path, night: int) -> list[dict[str, str]]:
    """The sign-ups that are new or edited by a later night, in random order."""

    def rows_of(night: int) -> list[dict[str, str]]:
        with open(data / f"night{night}" / f"{SOURCE}.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    known = {json.dumps(row) for row in rows_of(1)}
    rows = [row for row in rows_of(night) if json.dumps(row) not in known]
    Random(1).shuffle(rows)
    return rows


def measure(job: Job) -> list[str]:
    rows = later_rows(job.data, NIGHTS + 1)
    first_run = job.first_run()
    upsert = job.upsert(rows)
    token = secrets.token_hex(16)
    with served(job.command("serve"), job.env(), token) as url:
        load = http_load.measure(url, token, SOURCE, [(row[ID_COLUMN], row) for row in rows])
    return [
        f"{first_run:.1f} s",
        f"{upsert:.2f} s",
        f"1/{first_run / upsert:.0f}",
        *(f"{load.put_milliseconds(percentile):.1f} ms" for percentile in (50, 99)),
        *(f"{rate:,.0f}" for rate in (load.rate_of_clients, load.rate_of_batches)),
        *(f"{job.query_milliseconds(view):.2f} ms" for view in ("current", "members")),
    ]


def compare(bench: Bench) -> None:
    data = bench.households(bench.records, NIGHTS + 1)
    folder = bench.work / "updates"

    def rows() -> Iterator[list[str]]:
        for name, store in bench.empty_stores(folder).items():
            yield [f"by rules, on {name}", *measure(Job.new(bench, BY_RULES, folder, store, data))]
        yield ["by a model, on SQLite", *measure(Job.new(bench, BY_MODEL, folder, str(folder / "store.db"), data))]

    header = ["households", "first run", f"`upsert` of {ROWS_PER_FILE}", "share", "`PUT`, median", "99%"]
    header += [f"a second, from {http_load.CLIENTS} clients", "in batches", "golden row", "members"]
    print_table(f"Updates among {bench.records:,} records", header, rows())


def with_records(bench: Bench) -> None:
    def upsert(records: int, nights: int) -> float:
        folder = bench.work / "updates"
        job = Job.new(bench, BY_RULES, folder, str(folder / "store.db"), bench.households(records, nights))
        job.first_run()
        return job.upsert(later_rows(job.data, nights))

    few, many = upsert(bench.records, NIGHTS + 1), upsert(10 * bench.records, 2)
    header = ["job", f"{bench.records:,}", f"{10 * bench.records:,}", "times"]
    row = [f"`upsert` of {ROWS_PER_FILE}", f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.1f}"]
    print_table("An update among ten times the records", header, [row])
