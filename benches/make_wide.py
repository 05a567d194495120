#!/usr/bin/env python3
"""Write an invented survey export: an `id`, and a column per question, of small numbers, words and blanks.

    make_wide.py wide.csv [--rows 110000] [--columns 5500] [--empty 0.3]
"""

import argparse
import random
from pathlib import Path

ANSWERS = [str(n) for n in range(40)] + ["yes", "no", "refused", "2.5", "-9"]
# Rows are cut from one long run of answers, as drawing each cell would take minutes.
POOL = 2_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", type=int, default=110_000)
    parser.add_argument("--columns", type=int, default=5500)
    parser.add_argument("--empty", type=float, default=0.3, help="the share of cells that are empty")
    args = parser.parse_args()
    chance = random.Random(1)
    pool = ["" if chance.random() < args.empty else chance.choice(ANSWERS) for _ in range(POOL + args.columns)]
    with open(args.out, "w", encoding="utf-8", newline="") as file:
        file.write(",".join(["id", *(f"q{n}" for n in range(1, args.columns))]) + "\n")
        for row in range(args.rows):
            start = chance.randrange(POOL)
            file.write(f"R{row:07}," + ",".join(pool[start:start + args.columns - 1]) + "\n")


if __name__ == "__main__":
    main()
