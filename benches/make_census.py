#!/usr/bin/env python3
"""Write an invented census extract in fixed width, with one row for each person.

    make_census.py census.dat [--rows 10000000]

rules/census.toml has its layout. The same number of rows always gives the same file.
"""

import argparse
import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path

ROWS_PER_CHUNK = 100_000
HOUSEHOLD_SIZES = [1, 1, 2, 2, 2, 3, 3, 4, 5, 6]


def codes(first: int, last: int, width: int) -> list[str]:
    return [f"{code:0{width}}" for code in range(first, last + 1)]


def persons(rng: random.Random) -> Iterator[str]:
    """The start of each row: the household's serial number, the person's number, the state and the county."""
    for serial in count(1):
        place = f"{rng.randint(1, 56):02}{rng.randint(1, 199):03}"
        for person in range(1, rng.choice(HOUSEHOLD_SIZES) + 1):
            yield f"{serial:08}{person:02}{place}"


def personal_columns() -> list[list[str]]:
    """What each of the other columns is drawn from."""
    sex, marital, education, occupation = codes(1, 2, 1), codes(1, 5, 1), codes(1, 8, 2), codes(1, 530, 4)
    born = [f"{date(1930, 1, 1) + timedelta(days):%Y%m%d}" for days in range(33_000)]
    income = codes(0, 179_999, 7) + ["9999999"] * 20_000
    weight = codes(100, 29_999, 6)
    return [sex, marital, education, occupation, born, income, weight]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    args = parser.parse_args()
    rng = random.Random(1)
    starts, columns = persons(rng), personal_columns()
    draft = args.file.with_suffix(".part")
    with open(draft, "w", encoding="ascii", newline="") as file:
        for done in range(0, args.rows, ROWS_PER_CHUNK):
            rows = min(ROWS_PER_CHUNK, args.rows - done)
            drawn = [rng.choices(values, k=rows) for values in columns]
            file.writelines("".join(cells) + "\n" for cells in zip(islice(starts, rows), *drawn, strict=True))
    draft.replace(args.file)


if __name__ == "__main__":
    main()
