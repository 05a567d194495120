#!/usr/bin/env python3
"""Print what two nights of the household job cost on Spark, per record, from Spark's own log of its tasks.

    benches/spark_cost.py [--records 200000,1000000]

It needs the package with its `spark` extra, and Java 17. Use an idle machine.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

import idemlink
import idemlink.spark
from local_cluster import lists, local_cluster
from timing.bench import BENCHES, Bench, fresh, print_table
from timing.peers import BY_RULES

Night = tuple[int, int, float, float, int]
"""A run's records, its number, when it began and ended, and the bytes of its state."""


def nights(spark: SparkSession, data: Path, job: Path) -> Iterator[Night]:
    linker, state = idemlink.Linker.open(BY_RULES), None
    for night in (1, 2):
        start, folder = time.time(), job / f"night{night}"
        outcome = idemlink.spark.link(linker, lists(spark, data / f"night{night}"), state)
        outcome.state.write(folder / "state")
        for name in outcome.keys():
            outcome[name].write.parquet(str(folder / name))
        size = sum(path.stat().st_size for path in (folder / "state").rglob("*.parquet"))
        yield outcome.summary["records"], night, start, time.time(), size
        state = idemlink.spark.State.read(spark, folder / "state")


def on_one_machine(data: Path, job: Path) -> Iterator[float]:
    """The processor seconds of the same nights, with a store and an output folder."""
    for night in (1, 2):
        os.environ["DATA"] = str(data / f"night{night}")
        start = time.process_time()
        idemlink.Job(BY_RULES, store=job / "store.db", output=job / "out").run()
        yield time.process_time() - start


def row(night: Night, alone: float, tasks: list[dict[str, Any]]) -> list[str]:
    records, number, start, end, state = night
    metrics = [task["Task Metrics"] for task in tasks if start <= task["Task Info"]["Launch Time"] / 1000 <= end]
    busy = sum(task["Executor Run Time"] for task in metrics)
    shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in metrics)
    per_record = [f"{1000 * busy / records:.0f} µs", f"{shuffled / records:,.0f} B", f"{state / records:.0f} B"]
    to_driver = f"{sum(task['Result Size'] for task in metrics) / 1e6:.1f} MB"
    return [f"{records:,}", str(number), f"{end - start:.0f} s", *per_record, to_driver, f"{busy / 1000 / alone:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", default="200000,1000000", type=lambda text: list(map(int, text.split(","))))
    parser.add_argument("--work", type=Path, default=BENCHES.parent / "target" / "bench")
    args = parser.parse_args()
    bench = Bench(Path("idemlink"), args.work.resolve(), 0, 1)
    data, job = [bench.households(records) for records in args.records], fresh(bench.work / "spark")
    alone = [seconds for folder in data for seconds in on_one_machine(folder, fresh(job / "alone"))]
    log = {"enabled": "true", "dir": str(fresh(job / "log")), "compress": "false", "rolling.enabled": "false"}
    with local_cluster(job, {f"spark.eventLog.{name}": value for name, value in log.items()}) as spark:
        measured = [night for folder in data for night in nights(spark, folder, job / folder.name)]
    events = (json.loads(line) for path in (job / "log").glob("app-*") for line in path.read_text().splitlines())
    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd" and "Task Metrics" in event]
    header = ["records", "night", "time", "task time", "shuffled", "state", "sent to the driver", "times one machine's"]
    rows = (row(night, seconds, tasks) for night, seconds in zip(measured, alone, strict=True))
    print_table("On Spark; task time, shuffled bytes and the state are per record", header, rows)


if __name__ == "__main__":
    main()
