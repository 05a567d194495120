#!/usr/bin/env python3
"""Time each feature through the Python package, and print the seconds as JSON. timing/features.py runs it.

    features.py RULES STORE OUTPUT NEW_ROWS.jsonl QUERIES.jsonl
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.json

import idemlink


def main(rules: str, store: str, output: str, new_rows: str, queries: str) -> None:
    job = idemlink.Job(rules, store=store, output=output)
    rows, many = pyarrow.json.read_json(new_rows), pyarrow.json.read_json(queries)
    one = json.loads(Path(queries).read_text().partition("\n")[0])

    def decide() -> None:
        job.decide([idemlink.Decision("same", "person", "register:r00001", "register:r00002")])
        job.apply()

    features: dict[str, Callable[[], object]] = {
        "first run": job.run,
        "next run": job.run,
        "upsert": lambda: job.upsert("list", rows),
        "lookup": lambda: job.resolver().lookup(one, "list"),
        "lookups": lambda: job.resolver().lookup_many(many, "list").to_arrow(),
        "show": lambda: job.show("P0000007"),
        "explain": lambda: job.explain("register:r00001", "register:r00002"),
        "decide": decide,
        "forget": lambda: job.forget("register:r00003"),
    }
    seconds = {}
    for name, feature in features.items():
        start = time.perf_counter()
        feature()
        seconds[name] = time.perf_counter() - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
