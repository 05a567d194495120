#!/usr/bin/env python3
"""Print how often an audit's intervals hold the true figures: benches/audits.py IDEMLINK FOLDER...

Each folder has a CSV file for each source, and a `truth.csv`, which labels the pairs. The job is its `rules.toml`, in
which ${DATA} is the folder, or else what `init` writes for a column `id`. Only the first entity is audited.
"""

import argparse
import csv
import json
import os
import shutil
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from accuracy import run

MEASURES = ("precision", "recall")


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_truth(path: Path, entity: str) -> dict[str, str]:
    return {f"{row['source']}:{row['record_id']}": row.get(entity, row.get("entity", "")) for row in read_rows(path)}


def label(pairs: Path, truth: dict[str, str]) -> int:
    """Answers each pair by the truth, and says how many it answered. One with a record that it lacks is left out."""
    rows = [row for row in read_rows(pairs) if truth.get(row["a"]) and truth.get(row["b"])]
    with pairs.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["decision", "entity", "a", "b"])
        for row in rows:
            is_same = truth[row["a"]] == truth[row["b"]]
            writer.writerow(["same" if is_same else "apart", row["entity"], row["a"], row["b"]])
    return len(rows)


def first_entity(*command: str | Path) -> dict[str, Any]:
    entity: dict[str, Any] = json.loads(run(*command, "--json"))["entities"][0]
    return entity


def measure(idemlink: Path, folder: Path, work: Path, audits: int, size: int) -> list[str]:
    rules = work / "rules.toml"
    truth_file = folder / "truth.csv"
    os.environ["DATA"] = str(folder)
    if (folder / rules.name).exists():
        shutil.copy(folder / rules.name, rules)
    else:
        sources = sorted(path for path in folder.glob("*.csv") if path != truth_file)
        run(idemlink, "init", *sources, "--id", "id", "-r", rules)
    first: list[str | Path] = [idemlink, "-r", rules, "--store", work / "first.db"]
    run(*first, "run")
    true = first_entity(*first, "evaluate", "--truth", truth_file)
    truth = read_truth(truth_file, true["entity"])

    estimates = []
    for seed in range(1, audits + 1):
        with tempfile.TemporaryDirectory() as scratch:
            store = Path(scratch, "copy.db")
            pairs = Path(scratch, "audit.csv")
            run(*first, "backup", store)
            job: list[str | Path] = [idemlink, "-r", rules, "--store", store]
            design = ["--entity", true["entity"], "--size", str(size), "--seed", str(seed)]
            run(*job, "sample", "--for", "audit", *design, "--to", pairs)
            label(pairs, truth)
            run(*job, "decide", "--from", pairs)
            estimates.append(first_entity(*job, "evaluate"))

    cells = [f"`{folder.name}`"]
    for name in MEASURES:
        intervals = [(estimate[f"{name}_low"], estimate[f"{name}_high"]) for estimate in estimates]
        cells += [
            f"{true[name]:.3f}",
            f"{fmean(estimate[name] for estimate in estimates):.3f}",
            str(sum(low <= true[name] <= high for low, high in intervals)),
            f"{fmean(high - low for low, high in intervals):.3f}",
        ]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("idemlink", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--audits", type=int, default=100, help="how many, each with a seed of its own")
    parser.add_argument("--size", type=int, default=200, help="the labels in each")
    args = parser.parse_args()
    columns = [f"true {name} | mean estimate | held, of {args.audits} | mean width" for name in MEASURES]
    print("| set |", " | ".join(columns), "|")
    print("|---|" + "--:|" * 4 * len(MEASURES))
    for folder in args.folders:
        with tempfile.TemporaryDirectory() as work:
            row = measure(args.idemlink, folder.resolve(), Path(work), args.audits, args.size)
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
