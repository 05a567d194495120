"""A dozen nights in a row beside Splink, so that the store's folds count."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from .bench import BENCHES, Bench, Timing, fresh, print_table, timed
from .peers import BY_MODEL, BY_RULES

NIGHTS = 12
# Splink keeps nothing, so each night is the same work for it. It runs on every fourth.
NIGHTS_PER_PEER_RUN = 4


def measure(bench: Bench, python: Path, rules: Path, stores: dict[str, str], *peer_options: str) -> Iterator[list[str]]:
    data = bench.households(bench.records, NIGHTS + 1)

    def run_night(night: int) -> Iterator[Timing]:
        for name, store in stores.items():
            env = {"DATA": str(data / f"night{night}")}
            yield bench.run(rules, bench.work / "in_a_row" / name, env=env, store=store)

    def splink(night: int) -> Timing:
        script = BENCHES / "peers" / "splink_households.py"
        return timed([python, script, data / f"night{night}", fresh(bench.work / "peer"), *peer_options])

    list(run_night(1))
    if peer_options:
        splink(1)
    nights, peer_runs = [], []
    for night in range(2, NIGHTS + 2):
        nights.append(list(run_night(night)))
        if night % NIGHTS_PER_PEER_RUN == 0:
            peer_runs.append(splink(night))

    peer_seconds = median(run.seconds for run in peer_runs)
    peer_megabytes = median(run.megabytes for run in peer_runs)
    for name, runs in zip(stores, zip(*nights, strict=True), strict=True):
        seconds = [run.seconds for run in runs]
        times = [f"{figure:.2f} s" for figure in (mean(seconds), max(seconds), peer_seconds)]
        share = max(run.megabytes for run in runs) / peer_megabytes
        yield [name, *times, f"{peer_seconds / mean(seconds):.1f}", f"{share:.2f}"]


def compare(bench: Bench, python: Path) -> None:
    def rows() -> Iterator[list[str]]:
        stores = bench.empty_stores(fresh(bench.work / "in_a_row"))
        for store, *figures in measure(bench, python, BY_RULES, stores):
            yield [f"by rules, on {store}", *figures]
        folder = fresh(bench.work / "in_a_row")
        on_sqlite = {"SQLite": str(folder / "store.db")}
        saved = ["--scored", "--model", str(folder / "splink.json")]
        for store, *figures in measure(bench, python, BY_MODEL, on_sqlite, *saved):
            yield [f"by a saved model, on {store}", *figures]

    header = ["households", "mean", "slowest", "Splink's", "times faster", "share of its memory"]
    print_table(f"{NIGHTS} nights in a row, from {bench.records:,} records", header, rows())
