#!/usr/bin/env python3
"""The job of rules/census.toml, in pandas or in DuckDB. It takes the layout and the recodings from that file.

    convert_census.py {pandas,duckdb} census.dat FOLDER [--household-size]
"""

import argparse
import tomllib
from pathlib import Path

RULES = tomllib.loads((Path(__file__).resolve().parent.parent / "rules" / "census.toml").read_text())
LAYOUT: dict[str, list[int]] = RULES["sources"]["census"]["layout"]
RECODES: dict[str, dict[str, str]] = {
    name: field["recode"] for name, field in RULES["fields"].items() if "recode" in field
}
COUNT_BY: list[str] = RULES["exports"]["by_education"]["count_by"]
NO_INCOME = 9999999


def with_pandas(extract: Path, folder: Path, household_size: bool) -> None:
    import pandas

    spans = [(first - 1, last) for first, last, *_ in LAYOUT.values()]
    types = {name: "float64" if name in ("income", "weight") else "str" for name in LAYOUT}
    people = pandas.read_fwf(extract, colspecs=spans, names=list(LAYOUT), dtype=types)
    if household_size:
        people["size"] = people.groupby("serial")["person"].transform("size")
    people.insert(0, "record_id", people.pop("serial") + "|" + people.pop("person"))
    for name, recode in RECODES.items():
        people[name] = people[name].map(recode)
    people["born"] = pandas.to_datetime(people["born"], format="%Y%m%d")
    people["income"] = people["income"].mask(people["income"] == NO_INCOME)
    people["weight"] /= 100
    people.to_parquet(folder / "people.parquet")
    people.groupby(COUNT_BY)["weight"].sum().rename("count").to_csv(folder / "by_education.csv")


def with_duckdb(extract: Path, folder: Path, household_size: bool) -> None:
    import duckdb

    cells = {name: f"substr(line, {first}, {last - first + 1})" for name, (first, last, *_) in LAYOUT.items()}
    for name, recode in RECODES.items():
        branches = " ".join(f"WHEN '{code}' THEN '{label}'" for code, label in recode.items())
        cells[name] = f"CASE {cells[name]} {branches} END"
    cells["born"] = f"strptime({cells['born']}, '%Y%m%d')::DATE"
    cells["income"] = f"nullif({cells['income']}::INTEGER, {NO_INCOME})::DOUBLE"
    cells["weight"] = f"{cells['weight']}::INTEGER / 100"
    if household_size:
        cells["size"] = f"count(*) OVER (PARTITION BY {cells['serial']})"
    cells["record_id"] = f"{cells.pop('serial')} || '|' || {cells.pop('person')}"
    columns = ", ".join(f"{cell} AS {name}" for name, cell in cells.items())
    lines = "read_csv($extract, columns = {line: VARCHAR}, header = false, auto_detect = false)"
    people = str(folder / "people.parquet")
    duckdb.execute(f"COPY (SELECT {columns} FROM {lines}) TO $people", {"extract": str(extract), "people": people})
    counts = duckdb.read_parquet(people).aggregate(f"{', '.join(COUNT_BY)}, sum(weight) AS count")
    counts.order(", ".join(COUNT_BY)).write_csv(str(folder / "by_education.csv"))


def main() -> None:
    tools = {"pandas": with_pandas, "duckdb": with_duckdb}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool", choices=list(tools))
    parser.add_argument("extract", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--household-size", action="store_true", help="also give each person's household size")
    args = parser.parse_args()
    tools[args.tool](args.extract, args.folder, args.household_size)


if __name__ == "__main__":
    main()
