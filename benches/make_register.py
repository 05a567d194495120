#!/usr/bin/env python3
"""Write an invented register, a list to match to it, and the true entities.

    benches/make_register.py OUT --kind patients --rows 1000000 --list-rows 10000

OUT gets register.csv, list.csv and truth.csv (source, record_id, entity). A fifth of the list's things are
not in the register, and a tenth of its rows repeat another's thing.
"""

import argparse
import random
from pathlib import Path

from make_sets import write_set
from sets import registers

KINDS = {"patients": registers.patients, "vendors": registers.vendors, "colleges": registers.colleges}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--kind", choices=KINDS, default="patients")
    parser.add_argument("--rows", type=int, default=20_000, help="of the register")
    parser.add_argument("--list-rows", type=int, default=3_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    write_set(args.out, KINDS[args.kind](rng, args.rows, args.list_rows), rng)


if __name__ == "__main__":
    main()
