"""How long `idemlink lookup` takes to answer one record."""

import csv
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import quantiles

from .bench import Bench, fresh, megabytes, print_table
from .peers import BY_MODEL, BY_RULES

MOST_LOOKUPS = 10_000


def new_records(data: Path) -> list[bytes]:
    """The second night's new and edited rows, each as a line of JSON."""
    lines = []
    for path in sorted(set((data / "night2").glob("*.csv")) - {data / "night2" / "truth.csv"}):
        with open(data / "night1" / path.name, encoding="utf-8") as before, open(path, encoding="utf-8") as now:
            known, (header, *rows) = set(before), now
        changed = csv.DictReader([header, *(row for row in rows if row not in known)])
        lines += [json.dumps({**row, "source": path.stem}).encode() + b"\n" for row in changed]
    return Random(1).sample(lines, min(len(lines), MOST_LOOKUPS))


def measure(bench: Bench, rules: Path, data: Path, lines: list[bytes]) -> list[str]:
    job, env = fresh(bench.work / "lookups"), {"DATA": str(data / "night1")}
    bench.run(rules, job, env=env)
    command: list[str | Path] = [bench.idemlink, "lookup", "-r", rules, "--store", job / "store.db"]
    process = subprocess.Popen(command, env={**os.environ, **env}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    seconds, joining = [], 0
    for line in lines:
        start = time.perf_counter()
        process.stdin.write(line)
        process.stdin.flush()
        answer = process.stdout.readline()
        seconds.append(time.perf_counter() - start)
        joining += bool(json.loads(answer)["entities"][0]["joins"])
    process.stdin.close()
    memory = megabytes(os.wait4(process.pid, 0)[2])
    process.returncode = 0
    cuts = quantiles(seconds[1:], n=1000, method="inclusive")
    times = [f"{1000 * cuts[at]:.2f} ms" for at in (499, 989, 998)]
    return [f"{len(lines):,}", f"{joining / len(lines):.0%}", *times, f"{seconds[0]:.1f} s", f"{memory:,.0f} MB"]


def compare(bench: Bench) -> None:
    data = bench.households(bench.records)
    lines = new_records(data)

    def rows() -> Iterator[list[str]]:
        for name, rules in [("by rules", BY_RULES), ("by model", BY_MODEL)]:
            yield [name, *measure(bench, rules, data, lines)]

    header = ["households", "lookups", "join a cluster", "median", "99%", "99.9%", "loading", "memory"]
    print_table(f"Lookups among {bench.records:,} records, there and back through a pipe", header, rows())
