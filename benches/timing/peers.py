"""Idemlink beside Splink."""

from collections.abc import Iterator
from pathlib import Path

from .bench import BENCHES, Bench, Timing, f1, fresh, print_table, timed

BY_RULES = BENCHES / "rules" / "households.toml"
BY_MODEL = BENCHES / "rules" / "households_by_model.toml"
LABELLED = ["historical_50k", "chicago_sites", "febrl3", "dblp_acm"]
HEADER = ["job", "time", "Splink's", "times faster", "memory", "Splink's", "share", "F1", "Splink's"]


def row(job: str, idemlink: Timing, peer: Timing, idemlink_f1: str, peer_f1: str) -> list[str]:
    speedup = peer.seconds / idemlink.seconds
    memory_share = idemlink.megabytes / peer.megabytes
    times = [f"{idemlink.seconds:.2f} s", f"{peer.seconds:.2f} s", f"{speedup:.1f}"]
    memory = [f"{idemlink.megabytes:,.0f} MB", f"{peer.megabytes:,.0f} MB", f"{memory_share:.2f}"]
    return [job, *times, *memory, idemlink_f1, peer_f1]


def households(bench: Bench, python: Path, stages: dict[str, dict[str, float]]) -> Iterator[list[str]]:
    data = bench.households(bench.records)
    first, peer = bench.work / "first", bench.work / "peer"

    def run_idemlink(rules: Path, night: int, job: Path, *options: str) -> Timing:
        return bench.run(rules, job, *options, env={"DATA": str(data / f"night{night}")})

    def splink(night: int, *options: str) -> Timing:
        script = BENCHES / "peers" / "splink_households.py"
        return timed([python, script, data / f"night{night}", fresh(peer / str(night)), *options])

    def score(folder: Path, night: int, column: str = "household_id") -> str:
        return f1(folder / "contributing.csv", data / f"night{night}" / "truth.csv", column, "household")

    dry, one, peer_one = bench.in_turn(
        lambda: run_idemlink(BY_RULES, 1, fresh(first), "--dry-run"),
        lambda: run_idemlink(BY_RULES, 1, fresh(first)),
        lambda: splink(1),
    )
    scores = score(first / "out", 1), score(peer / "1", 1)
    yield row("households, first run", one, peer_one, *scores)
    yield row("households, `--dry-run`", dry, peer_one, *scores)
    two = run_idemlink(BY_RULES, 2, first)

    model, peer_model = bench.in_turn(
        lambda: run_idemlink(BY_MODEL, 1, fresh(first), "--dry-run"),
        lambda: splink(1, "--scored"),
    )
    run_idemlink(BY_MODEL, 1, first)
    scores = score(first / "out", 1), score(peer / "1", 1, "entity_id")
    yield row("households by model, with training, `--dry-run`", model, peer_model, *scores)
    stages.update({"first run": one.stages(), "the next night": two.stages(), "by model, dry": model.stages()})


def labelled(bench: Bench, python: Path, data: Path) -> list[str]:
    """With the rule file that `init` writes."""
    folder = fresh(bench.work / "labelled")
    rules, job, peer = folder / "rules.toml", folder / "job", folder / "peer.csv"
    sources = sorted(path for path in data.glob("*.csv") if path.name != "truth.csv")
    timed([bench.idemlink, "init", *sources, "--id", "id", "-r", rules])
    timings = bench.in_turn(
        lambda: bench.run(rules, fresh(job)),
        lambda: timed([python, BENCHES / "peers" / "splink_models.py", data, peer]),
    )
    idemlink_f1 = f1(job / "out/contributing.csv", data / "truth.csv", "entity_id")
    peer_f1 = f1(peer, data / "truth.csv", "entity_id")
    return row(f"{data.name}, with training", timings[0], timings[1], idemlink_f1, peer_f1)


def compare(bench: Bench, python: Path, public: Path | None) -> None:
    stages: dict[str, dict[str, float]] = {}

    def rows() -> Iterator[list[str]]:
        yield from households(bench, python, stages)
        for name in LABELLED:
            if public and (public / name).is_dir():
                yield labelled(bench, python, public / name)

    print_table(f"Beside Splink, with {bench.records:,} household records", HEADER, rows())
    names = list(stages["first run"])
    seconds = (
        [job, *(f"{times[name]:.2f}" if name in times else "" for name in names)] for job, times in stages.items()
    )
    print_table("Seconds per stage", ["job", *names], seconds)
