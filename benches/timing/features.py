"""Each feature through each interface that has it, on each store, for a small job and a large one."""

import csv
import json
import secrets
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from .bench import BENCHES, Bench, Command, Timing, fresh, print_table, timed
from .http_load import Request, Target
from .serving import served

RULES = BENCHES / "rules" / "patients.toml"
UPSERTED = 500
FEATURES = {
    "first run": "first run",
    "next run": "a run with no change",
    "upsert": f"upsert of {UPSERTED} rows",
    "lookup": "one lookup, from the start",
    "lookups": "lookups of a twentieth as many records",
    "show": "one cluster by its ID",
    "explain": "explain",
    "decide": "decide and apply",
    "forget": "forget",
}
Seconds = dict[str, float]


@dataclass(frozen=True)
class Job:
    bench: Bench
    data: Path
    folder: Path
    store: str

    @property
    def new_rows(self) -> Path:
        return self.data / "new.jsonl"

    @property
    def queries(self) -> Path:
        return self.data / "queries.jsonl"

    @property
    def env(self) -> dict[str, str]:
        return {"DATA": str(self.data)}

    def command(self, *words: str | Path) -> Command:
        return [self.bench.idemlink, *words, "-r", RULES, "--store", self.store]

    def call(self, *words: str | Path, stdin: Path | None = None) -> Timing:
        return timed(self.command(*words), self.env, stdin=stdin)


def generated(bench: Bench, records: int) -> Path:
    """Two lists of patients, new rows for the second, and rows to look up. They are kept for the next time."""
    data = bench.work / f"patients-{records}"
    if (data / "queries.jsonl").exists():
        return data
    listed, looked_up = records // 10, records // 20
    upserted = min(UPSERTED, listed)
    sizes = [f"--rows={records - listed}", f"--list-rows={listed + upserted + looked_up}"]
    timed([sys.executable, BENCHES / "make_register.py", data, *sizes, "--seed=20"])
    with open(data / "list.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with open(data / "list.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows[:listed])
    lines = [json.dumps(row) + "\n" for row in rows[listed:]]
    (data / "new.jsonl").write_text("".join(lines[:upserted]))
    (data / "one.jsonl").write_text(lines[upserted])
    (data / "queries.jsonl").write_text("".join(lines[upserted:]))
    return data


def by_command(job: Job) -> Seconds:
    """Each time includes the start of a process."""
    pair, out = ["register:r00001", "register:r00002"], ["--out", str(job.folder / "out")]
    return {
        "first run": job.call("run", *out).seconds,
        "next run": job.call("run", *out).seconds,
        "upsert": job.call("upsert", "list", job.new_rows).seconds,
        "lookup": job.call("lookup", "--source=list", stdin=job.data / "one.jsonl").seconds,
        "lookups": job.call("lookup", "--source=list", stdin=job.queries).seconds,
        "show": job.call("show", "P0000007").seconds,
        "explain": job.call("explain", *pair).seconds,
        "decide": job.call("decide", "same", "person", *pair).seconds + job.call("apply").seconds,
        "forget": job.call("forget", "register:r00003", *out).seconds,
    }


def by_program(job: Job, *program: str | Path) -> Seconds:
    arguments: Command = [RULES, job.store, job.folder / "out", job.new_rows, job.queries]
    return dict(json.loads(timed([*program, *arguments], job.env).output))


def by_http(job: Job) -> Seconds:
    job.call("run", "--out", job.folder / "out")
    one = (job.data / "one.jsonl").read_bytes()
    requests = {
        "upsert": Request("POST", "/api/records/list", "application/x-ndjson", job.new_rows.read_bytes()),
        "lookup": Request("POST", "/api/lookup?source=list", "application/json", one),
        "show": Request("GET", "/api/clusters/P0000007", "application/json", b""),
    }
    token = secrets.token_hex(16)
    with served(job.command("serve"), job.env, token) as url:
        return dict(zip(requests, Target(url, token, "list").send(list(requests.values())), strict=True))


def by_sql(job: Job) -> Seconds:
    """It reads the store that the last interface left. On PostgreSQL, the time includes the start of `psql`."""
    query = "SELECT * FROM idemlink_{}_person WHERE person_id = 'P0000007';"
    queries = [query.format(view) for view in ("current", "members")]
    start = time.perf_counter()
    if "://" in job.store:
        job.bench.psql("\n".join(queries))
    else:
        with closing(sqlite3.connect(job.store)) as database:
            assert all(database.execute(each).fetchall() for each in queries)
    return {"show": time.perf_counter() - start}


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"


def compare(bench: Bench, rust: Path, python: Path) -> None:
    """`rust` is the built `interfaces/features.rs`, and `python` has the package."""
    interfaces: dict[str, Callable[[Job], Seconds]] = {
        "command": by_command,
        "Rust": lambda job: by_program(job, rust),
        "Python": lambda job: by_program(job, python, BENCHES / "interfaces" / "features.py"),
        "HTTP": by_http,
    }

    def on_store(data: Path, kind: str) -> Iterator[Seconds]:
        for measure in interfaces.values():
            folder = fresh(bench.work / "features")
            job = Job(bench, data, folder, bench.empty_stores(folder)[kind])
            yield measure(job)
        yield by_sql(job)

    for records in bench.records // 100, bench.records:
        data = generated(bench, records)
        stores = [list(on_store(data, kind)) for kind in bench.store_kinds()]
        rows = []
        for feature, words in FEATURES.items():
            cells = [[duration(seconds.get(feature)) for seconds in each] for each in zip(*stores, strict=True)]
            rows.append([words, *(" / ".join(filter(None, cell)) for cell in cells)])
        title = f"Features among {records:,} records, on {' / '.join(bench.store_kinds())}"
        print_table(title, ["feature", *interfaces, "SQL"], rows)
