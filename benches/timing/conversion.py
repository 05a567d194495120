"""A fixed-width extract to Parquet, with recodes and a cross-tabulation, beside pandas and DuckDB."""

import sys
from pathlib import Path

from .bench import BENCHES, Bench, Timing, fresh, print_table, timed
from .register import rows_of

RULES = BENCHES / "rules" / "census.toml"
ROWS_PER_RECORD = 10
"""The extract is this many times as long as the lists that the other parts link."""
QUERY = "select *, count(*) over (partition by serial) as size from rows"
HEADER = ["job", "Idemlink", "pandas", "times faster", "DuckDB", "times faster"]


def generated(bench: Bench, rows: int) -> Path:
    """The extract, which is kept for the next time."""
    extract = bench.work / f"census-{rows}" / "census.dat"
    if not extract.exists():
        extract.parent.mkdir(parents=True, exist_ok=True)
        timed([sys.executable, BENCHES / "make_census.py", extract, f"--rows={rows}"])
    return extract


def rules_with_query(bench: Bench) -> Path:
    """The same job, with each person's household size from a `query`."""
    text = RULES.read_text().replace("[sources.census]\n", f'[sources.census]\nquery = "{QUERY}"\n')
    rules = bench.work / "census_with_query.toml"
    rules.write_text(text.replace("[fields]\n", '[fields]\nsize = "number"\n'))
    return rules


def cross_tabulation(folder: Path) -> dict[tuple[str, ...], int]:
    """The weighted counts in hundredths, since the peers add floats."""
    rows = rows_of(folder / "by_education.csv")
    return {(row["state"], row["sex"], row["education"]): round(float(row["count"]) * 100) for row in rows}


def figures(timing: Timing) -> str:
    return f"{timing.seconds:.1f} s, {timing.megabytes:,.0f} MB"


def measure(bench: Bench, python: Path, extract: Path, has_query: bool) -> list[str]:
    rules = rules_with_query(bench) if has_query else RULES
    options = ["--household-size"] if has_query else []
    work = bench.work / "conversion"

    def peer(tool: str) -> Timing:
        return timed([python, BENCHES / "peers" / "convert_census.py", tool, extract, fresh(work / tool), *options])

    ours, pandas, duckdb = bench.in_turn(
        lambda: bench.run(rules, fresh(work / "idemlink"), env={"DATA": str(extract.parent)}),
        lambda: peer("pandas"),
        lambda: peer("duckdb"),
    )
    for tool in "pandas", "duckdb":
        if cross_tabulation(work / tool) != cross_tabulation(work / "idemlink" / "out"):
            sys.exit(f"The cross-tabulation of {tool} differs from Idemlink's. Both are in {work}.")
    row = ["with a `query`" if has_query else "without a `query`", figures(ours)]
    for theirs in pandas, duckdb:
        row += [figures(theirs), f"{theirs.seconds / ours.seconds:.2f}"]
    return row


def compare(bench: Bench, python: Path) -> None:
    rows = bench.records * ROWS_PER_RECORD
    extract = generated(bench, rows)
    measured = (measure(bench, python, extract, has_query) for has_query in (False, True))
    print_table(f"Converting {rows:,} fixed-width rows to Parquet", HEADER, measured)
