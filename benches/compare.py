#!/usr/bin/env python3
"""Generate data, run Idemlink and Splink in turn, and print ratios, peak memory and accuracy as Markdown.

    benches/compare.py [PUBLIC] [--parts peers,features,...]

PUBLIC is a folder with the labelled sets, as docs/benchmarks.md describes; without it they are left out.
It builds Idemlink, installs Splink under target/bench, and keeps the generated data there. Use an idle machine.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from timing import conversion, costs, features, growth, lookups, nights, peers, register, shapes, updates
from timing.bench import BENCHES, Bench

PARTS = "peers nights register updates features costs records cores shapes year lookups conversion".split()


def build() -> Path:
    targets = ["--bin=idemlink", "--example=features"]
    subprocess.run(["cargo", "build", "--release", "--locked", *targets], cwd=BENCHES.parent, check=True)
    return BENCHES.parent / "target" / "release" / "idemlink"


def install_peers(folder: Path) -> Path:
    python = folder / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", BENCHES / "peers/requirements.txt"], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("public", nargs="?", type=Path)
    parser.add_argument("--parts", default=PARTS, type=lambda text: text.split(","), help=", ".join(PARTS))
    parser.add_argument("--records", type=int, default=1_000_000, help="all sizes scale with it")
    parser.add_argument("--runs", type=int, default=3, help="of each job; the median counts")
    parser.add_argument("--idemlink", type=Path, help="a program that is built already")
    parser.add_argument("--work", type=Path, default=BENCHES.parent / "target" / "bench")
    parser.add_argument("--postgres", metavar="URL", help="also times the store there, in a schema of its own")
    parser.add_argument("--peers", type=Path, metavar="PYTHON", help="a Python that has the peers installed already")
    parser.add_argument("--package", type=Path, metavar="PYTHON", help="a Python that has Idemlink installed already")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}; the parts are {', '.join(PARTS)}")
    if args.public and not any((args.public / name).is_dir() for name in peers.LABELLED):
        parser.error(f"{args.public} has none of the folders {', '.join(peers.LABELLED)}")
    bench = Bench((args.idemlink or build()).resolve(), args.work.resolve(), args.records, args.runs, args.postgres)

    @cache
    def python() -> Path:
        return args.peers or install_peers(bench.work / "venv")

    def package() -> Path:
        if not args.package:
            subprocess.run([python(), "-m", "pip", "install", "--quiet", BENCHES.parent], check=True)
        return args.package or python()

    parts: dict[str, list[Callable[[], None]]] = {
        "peers": [lambda: peers.compare(bench, python(), args.public and args.public.resolve())],
        "nights": [lambda: nights.compare(bench, python())],
        "register": [lambda: register.compare(bench, python())],
        "updates": [lambda: updates.compare(bench)],
        "features": [lambda: features.compare(bench, bench.idemlink.parent / "examples" / "features", package())],
        "costs": [lambda: costs.compare(bench)],
        "records": [lambda: growth.with_records(bench), lambda: updates.with_records(bench)],
        "cores": [lambda: growth.with_cores(bench)],
        "shapes": [lambda: shapes.compare(bench)],
        "year": [lambda: growth.with_nights(bench)],
        "lookups": [lambda: lookups.compare(bench)],
        "conversion": [lambda: conversion.compare(bench, python())],
    }
    for name in args.parts:
        for measure in parts[name]:
            measure()


if __name__ == "__main__":
    main()
