#!/usr/bin/env python3
"""Time the review app's pages, `show` and `explain` on a large store. Prints a Markdown table.

    benches/make_households.py data --records 1000000
    benches/review_latency.py target/release/idemlink data/night1 benches/rules/households.toml WORK

In the folder WORK, it copies the rule file with one more `review` rule, runs it, stores 50,000 decisions, runs it
again, and leaves 50,000 more pending. A folder that is prepared already is used as it is.
Each sample asks about another record, on a new connection or in a new process.
It exits with 1 if a median is over 100 ms.
"""

import argparse
import csv
import http.client
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode, urlsplit

REVIEW_RULE = '\n[entities.household.review]\nnamesakes_in_one_building = "same(last_name, building(address))"\n'
# So many are stored before the second run, and as many after it.
SAME, APART = 1_000, 49_000
LIMIT_MS = 100

Row = dict[str, str]


def name(record: Row) -> str:
    return f"{record['source']}:{record['record_id']}"


class Job:
    def __init__(self, binary: Path, data: Path, folder: Path) -> None:
        self.binary, self.folder, self.env = binary.resolve(), folder, {**os.environ, "DATA": str(data.resolve())}

    def command(self, *arguments: str) -> None:
        subprocess.run([self.binary, *arguments], cwd=self.folder, env=self.env, check=True, stdout=subprocess.DEVNULL)

    def table(self, table: str, every: int = 1) -> list[Row]:
        with open(self.folder / "out" / f"{table}.csv", newline="") as file:
            return [row for at, row in enumerate(csv.DictReader(file)) if at % every == 0]

    def decide(self, verdict: str, pairs: list[tuple[str, str]]) -> None:
        with open(self.folder / "decisions.csv", "w", newline="") as file:
            csv.writer(file).writerows([("decision", "entity", "a", "b"), *((verdict, "household", *p) for p in pairs)])
        self.command("decide", "--from", "decisions.csv")

    def queue(self) -> list[tuple[str, str]]:
        return [(row["a"], row["b"]) for row in self.table("review") if row["entity"] == "household"]

    def prepare(self, rules: Path, chance: random.Random) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "rules.toml").write_text(rules.read_text() + REVIEW_RULE)
        self.command("run")
        records = [name(record) for record in self.table("contributing", every=5)]
        chance.shuffle(records)
        pairs = list(zip(records[::2], records[1::2], strict=False))
        self.decide("same", self.queue()[:SAME])
        self.decide("apart", pairs[:APART])
        self.command("run")
        self.decide("apart", pairs[APART : 2 * APART])
        self.decide("same", self.queue()[:SAME])
        (self.folder / "prepared").touch()


class App:
    def __init__(self, url: str) -> None:
        self.host, self.cookie = urlsplit(url).netloc, ""
        self.ask("GET", "/", token=url.split("=")[1])

    def ask(self, method: str, path: str, **values: object) -> str:
        connection, form = http.client.HTTPConnection(self.host), urlencode(values)
        headers = {"Cookie": self.cookie, "Origin": f"http://{self.host}",
                   "Content-Type": "application/x-www-form-urlencoded"}
        target, body = (f"{path}?{form}", None) if method == "GET" else (path, form)
        connection.request(method, target, body, headers)
        answer = connection.getresponse()
        page = answer.read().decode()
        connection.close()
        if answer.status >= 400:
            sys.exit(f"{path}?{form} gave {answer.status}: {page}")
        self.cookie = answer.getheader("Set-Cookie", self.cookie).split(";")[0]
        return page

    def get(self, path: str, **values: object) -> str:
        return self.ask("GET", path, **values)


def tasks(job: Job, app: App, chance: random.Random) -> dict[str, Callable[[], object]]:
    records, queue = [row for row in job.table("contributing", every=97) if row["last_name"]], job.queue()
    with_phone = [record for record in records if record["phone"]]
    linked = [record for record in records if record["household_rule"]]

    def household() -> str:
        return chance.choice(records)["household_id"]

    def misspelt() -> str:
        record = chance.choice(records)
        return f"{record['last_name'][:2]}x{record['last_name'][3:]} {record['child_name']}"

    def on_pair(method: str, path: str, **values: str) -> str:
        a, b = chance.choice(queue)
        return app.ask(method, path, entity="household", a=a, b=b, **values)

    return {
        "queue, first open pair": lambda: app.get("/queue"),
        "queue, any pair": lambda: app.get("/queue", run=2, **{"from": chance.randrange(len(queue))}),
        "compare": lambda: on_pair("GET", "/compare"),
        "candidates": lambda: app.get("/candidates", entity="household", id=household()),
        "search, misspelt names": lambda: app.get("/search", q=misspelt()),
        "search, address": lambda: app.get("/search", q=chance.choice(records)["address"]),
        "search, phone": lambda: app.get("/search", q=chance.choice(with_phone)["phone"]),
        "search, ID": lambda: app.get("/search", q=household()),
        "cluster": lambda: app.get("/cluster", entity="household", id=household()),
        "record": lambda: app.get("/record", name=name(chance.choice(records))),
        "pending": lambda: app.get("/pending", skip=chance.randrange(2 * SAME)),
        "taking out, its preview": lambda: app.get("/take-out", entity="household", record=name(chance.choice(linked))),
        "decisions": lambda: app.get("/decisions", skip=chance.randrange(APART)),
        "runs": lambda: app.get("/runs"),
        "a run's changes": lambda: app.get("/run", number=2, skip=chance.randrange(SAME)),
        "`show`": lambda: job.command("show", household()),
        "`explain`": lambda: job.command("explain", *chance.choice(queue)),
        "storing a decision": lambda: on_pair("POST", "/decide", verdict="same"),
    }


def milliseconds(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    task()
    return (time.perf_counter() - start) * 1000


def measure(job: Job, server: subprocess.Popen[str], samples: int, chance: random.Random) -> bool:
    assert server.stdout
    start, app = time.perf_counter(), App(server.stdout.readline().split()[-1])
    while "data-reload" in app.get("/search", q="a"):
        time.sleep(0.5)
    print(f"Search was ready after {time.perf_counter() - start:.0f} s. {len(job.queue()):,} pairs are queued.\n")
    print(f"| in ms, of {samples} samples | median | slowest |\n|---|--:|--:|")
    medians = []
    for label, task in tasks(job, app, chance).items():
        times = [milliseconds(task) for _ in range(samples)]
        medians.append(statistics.median(times))
        print(f"| {label} | {medians[-1]:.0f} | {max(times):.0f} |", flush=True)
    status = Path(f"/proc/{server.pid}/status")
    if status.exists():
        kilobytes = dict(line.split()[:2] for line in status.read_text().splitlines() if line.startswith("Vm"))
        print(f"\nThe app held {int(kilobytes['VmRSS:']) >> 10} MB, and {int(kilobytes['VmHWM:']) >> 10} MB at most.")
    return max(medians) <= LIMIT_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ["binary", "data", "rules", "work"]:
        parser.add_argument(argument, type=Path)
    parser.add_argument("--samples", type=int, default=30)
    options = parser.parse_args()
    job = Job(options.binary, options.data, options.work)
    if not (job.folder / "prepared").exists():
        job.prepare(options.rules, random.Random(1))
    with subprocess.Popen([job.binary, "serve", "--listen", "0"], cwd=job.folder, env=job.env, text=True,
                          stdout=subprocess.PIPE) as server:
        try:
            sys.exit(0 if measure(job, server, options.samples, random.Random(2)) else 1)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
