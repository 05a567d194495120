#!/usr/bin/env python3
"""Print what a few labels do for a model's F1: benches/labels.py IDEMLINK FOLDER...

Each folder has a CSV file for each source, with a column `id`, and a `truth.csv`. The job is what `init` writes. In
each round the truth answers a sample for training, and the model is trained again. The last column is for a model that
is trained on half of the true clusters with `train --truth`, and scored on the other half.
"""

import argparse
import csv
import tempfile
import zlib
from pathlib import Path

from accuracy import run
from audits import first_entity, label, read_rows, read_truth


def halves(truth_file: Path, work: Path) -> list[Path]:
    """Writes two truths, each with about half of the clusters."""
    rows = read_rows(truth_file)
    paths = [work / "known.csv", work / "held_out.csv"]
    for half, path in enumerate(paths):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row for row in rows if zlib.crc32(row["entity"].encode()) % 2 == half)
    return paths


def measure(idemlink: Path, folder: Path, work: Path, rounds: int, size: int) -> list[str]:
    rules = work / "rules.toml"
    truth_file = folder / "truth.csv"
    sources = sorted(path for path in folder.glob("*.csv") if path != truth_file)
    run(idemlink, "init", *sources, "--id", "id", "-r", rules)
    job: list[str | Path] = [idemlink, "-r", rules]
    run(*job, "run")

    def f1(truth: Path) -> float:
        return float(first_entity(*job, "evaluate", "--truth", truth)["f1"])

    known, held_out = halves(truth_file, work)
    before_truth = f1(held_out)
    run(*job, "train", "--truth", known)
    after_truth = f1(held_out)
    run(*job, "train", "--no-truth")

    unlabelled = first_entity(*job, "evaluate", "--truth", truth_file)
    truth = read_truth(truth_file, unlabelled["entity"])
    scores = [unlabelled["f1"]]
    for number in range(rounds):
        pairs = work / f"round{number}.csv"
        run(*job, "sample", "--for", "training", "--size", str(size), "--to", pairs)
        if label(pairs, truth):
            run(*job, "decide", "--from", pairs)
            run(*job, "train")
        scores.append(f1(truth_file))
    gain = f"{scores[-1] - scores[0]:+.3f}"
    return [f"`{folder.name}`", *(f"{score:.3f}" for score in scores), gain, f"{after_truth - before_truth:+.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("idemlink", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--size", type=int, default=20, help="the pairs in each round")
    args = parser.parse_args()
    counts = [str(number * args.size) for number in range(1, args.rounds + 1)]
    print("| set | no labels |", " | ".join(counts), "| gain | gain from half a truth |")
    print("|---|" + "--:|" * (args.rounds + 3))
    for folder in args.folders:
        with tempfile.TemporaryDirectory() as work:
            row = measure(args.idemlink, folder.resolve(), Path(work), args.rounds, args.size)
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
