"""A short list against a large register, beside Splink's `link_only`."""

import csv
import sys
from pathlib import Path

from .bench import BENCHES, Bench, Timing, fresh, print_table, timed
from .peers import HEADER, row

RULES = BENCHES / "rules" / "register.toml"
LIST_ROWS = 10_000


def generated(bench: Bench) -> Path:
    """The register and the list, which are kept for the next time."""
    folder = bench.work / f"register-{bench.records}"
    if not (folder / "truth.csv").exists():
        sizes = [f"--rows={bench.records}", f"--list-rows={min(LIST_ROWS, bench.records)}"]
        timed([sys.executable, BENCHES / "make_register.py", folder, *sizes])
    return folder


def rows_of(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def true_matches(data: Path) -> set[tuple[str, str]]:
    """Each record of the list that is in the register, with its row there."""
    truth = rows_of(data / "truth.csv")
    registered = {true["entity"]: f"register:{true['record_id']}" for true in truth if true["source"] == "register"}
    return {(true["record_id"], registered[true["entity"]]) for true in truth
            if true["source"] == "list" and true["entity"] in registered}


def f1(matches: Path, truth: set[tuple[str, str]]) -> str:
    found = {(match["record_id"], match["match"]) for match in rows_of(matches) if match["match"]}
    return f"{2 * len(found & truth) / (len(found) + len(truth)):.4f}"


def compare(bench: Bench, python: Path) -> None:
    data = generated(bench)
    job, peer_matches = bench.work / "first", bench.work / "peer.csv"

    def idemlink(*options: str) -> Timing:
        return bench.run(RULES, fresh(job), *options, env={"DATA": str(data)})

    dry, whole, peer = bench.in_turn(
        lambda: idemlink("--dry-run"),
        idemlink,
        lambda: timed([python, BENCHES / "peers" / "splink_register.py", data, peer_matches]),
    )
    truth = true_matches(data)
    scores = f1(job / "out" / "matches.csv", truth), f1(peer_matches, truth)
    rows = [row("with training, the store and all outputs", whole, peer, *scores),
            row("with training, `--dry-run`", dry, peer, *scores)]
    print_table(f"A list against a register of {bench.records:,}, beside Splink", HEADER, rows)
    stages = whole.stages()
    print_table("Seconds per stage", ["job", *stages], [["register", *(f"{time:.2f}" for time in stages.values())]])
