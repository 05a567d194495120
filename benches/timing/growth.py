"""How the household job grows with records, cores and nights."""

import json
from collections.abc import Iterator

from .bench import Bench, Timing, fresh, print_table
from .peers import BY_MODEL, BY_RULES

NIGHTS = 365


def with_records(bench: Bench) -> None:
    job = bench.work / "growth"

    def run(records: int, night: int) -> Timing:
        data = bench.households(records) / f"night{night}"
        return bench.run(BY_RULES, fresh(job) if night == 1 else job, env={"DATA": str(data)})

    few, many = bench.records, 10 * bench.records
    runs = bench.in_turn(lambda: run(few, 1), lambda: run(few, 2), lambda: run(many, 1), lambda: run(many, 2))
    rows = [
        [
            name,
            *(f"{run.seconds:.1f} s" for run in (small, large)),
            f"{large.seconds / small.seconds:.1f}",
            *(f"{run.megabytes:,.0f} MB" for run in (small, large)),
            f"{large.megabytes / small.megabytes:.1f}",
        ]
        for name, small, large in [("first run", runs[0], runs[2]), ("the next night", runs[1], runs[3])]
    ]
    print_table("Ten times the records", ["job", *[f"{few:,}", f"{many:,}", "times"] * 2], rows)


def with_cores(bench: Bench) -> None:
    data = str(bench.households(bench.records) / "night1")

    def rows() -> Iterator[list[str]]:
        for name, rules in [("by rules", BY_RULES), ("by model", BY_MODEL)]:
            one, two = bench.in_turn(*(
                lambda threads=threads, rules=rules: bench.run(  # type: ignore[misc]
                    rules, fresh(bench.work / "growth"), "--dry-run", env={"DATA": data, "RAYON_NUM_THREADS": threads}
                )
                for threads in "12"
            ))
            for stages in [("link",), ("clean", "link"), ("total",)]:
                slow, fast = (
                    sum(seconds for stage, seconds in run.stages().items() if stage.startswith(stages))
                    for run in (one, two)
                )
                yield [f"{name}: {' and '.join(stages)}", f"{slow:.2f} s", f"{fast:.2f} s", f"{slow / fast:.2f}"]

    print_table("A second core, in a dry run", ["stages", "one thread", "two", "gain"], rows())


def with_nights(bench: Bench) -> None:
    records = bench.records // 100
    data, job = bench.households(records, NIGHTS), fresh(bench.work / "growth")

    def rows() -> Iterator[list[str]]:
        changes = 0
        for night in range(1, NIGHTS + 1):
            run = bench.run(BY_RULES, job, env={"DATA": str(data / f"night{night}")})
            summary = json.loads(run.output)
            if night > 1:
                changes += sum(source["added"] + source["left"] + source["edited"] for source in summary["sources"])
            if night in (1, 30, 90, 180, NIGHTS):
                size, now = (job / "store.db").stat().st_size, summary["records"]
                figures = [f"{now:,}", f"{changes:,}", f"{size / 1e6:.1f} MB", f"{size / (now + changes):.0f}"]
                yield [str(night), *figures, f"{run.seconds:.2f} s"]

    header = ["night", "records", "changes so far", "store", "bytes per record or change", "time"]
    print_table("A year of nights", header, rows())
