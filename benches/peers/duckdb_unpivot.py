#!/usr/bin/env python3
"""Wide to long with DuckDB's UNPIVOT, keeping the column `id`.

    duckdb_unpivot.py wide.csv long.parquet [--drop-empty]
"""

import argparse

import duckdb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wide")
    parser.add_argument("long")
    parser.add_argument("--drop-empty", action="store_true")
    args = parser.parse_args()
    wide, long = (path.replace("'", "''") for path in (args.wide, args.long))
    nulls = "EXCLUDE" if args.drop_empty else "INCLUDE"
    # Keeping the rows' order would cost it time and memory.
    duckdb.sql("SET preserve_insertion_order = false")
    duckdb.sql(f"""
        COPY (FROM read_csv('{wide}', all_varchar = true, header = true)
              UNPIVOT {nulls} NULLS (value FOR "column" IN (COLUMNS(* EXCLUDE (id)))))
        TO '{long}' (FORMAT parquet)""")


if __name__ == "__main__":
    main()
