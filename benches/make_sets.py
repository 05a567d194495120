#!/usr/bin/env python3
"""Write invented test sets for record linkage: people, businesses and products, with the true entities.

    benches/make_sets.py OUT --seed 1 --only census

Each OUT/NAME holds one CSV file per source and truth.csv (source, record_id, entity).
Rows are shuffled and ids follow the shuffled order, so neither says anything of the truth.
A set is the same for a given seed, whichever other sets are written with it.
"""

import argparse
import csv
import random
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from sets import Sources, commerce, people

SETS: dict[str, Callable[[random.Random], Sources]] = {
    "census": people.census,
    "survey": people.survey,
    "register": partial(people.register, rows=10_000),
    "register_small": partial(people.register, rows=500),
    "voters": people.voters,
    "customers": people.customers,
    "restaurants": commerce.restaurants,
    "firms": commerce.firms,
    "contacts": people.contacts,
    "products": commerce.products,
    "unique": partial(people.unique, rows=20_000),
    "unique_small": partial(people.unique, rows=300),
    "unique_thin": partial(people.unique, rows=10_000, only=("first_name", "surname", "sex", "city", "state")),
    "tiny": people.tiny,
}


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_set(folder: Path, sources: Sources, rng: random.Random) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    truth: list[Iterable[object]] = [("source", "record_id", "entity")]
    for source, table in sources.items():
        rng.shuffle(table)
        records = [(f"{source[0]}{n:05}", entity, row) for n, (entity, row) in enumerate(table, 1)]
        write_csv(folder / f"{source}.csv", [["id", *table[0][1]], *([id_, *row.values()] for id_, _, row in records)])
        truth += [(source, id_, entity) for id_, entity, _ in records]
    write_csv(folder / "truth.csv", truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=SETS, metavar="NAME", help=f"one of: {', '.join(SETS)}")
    args = parser.parse_args()
    for name in [args.only] if args.only else SETS:
        rng = random.Random(f"{args.seed} {name}")
        write_set(args.out / name, SETS[name](rng), rng)


if __name__ == "__main__":
    main()
