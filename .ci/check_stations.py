#!/usr/bin/env python3
"""Check that weather stations find their airports: check_stations.py IDEMLINK STATIONS_FOLDER"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

RULES = Path(__file__).resolve().parent.parent / "benches" / "rules" / "stations.toml"
LEAST_RIGHT, MOST_WRONG = 0.96, 0.005


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    idemlink, data = sys.argv[1], Path(sys.argv[2]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        command: list[str | Path] = [idemlink, "run", "-r", RULES, "--store", work / "store.db", "--out", work]
        subprocess.run(command, env={**os.environ, "DATA": str(data)}, check=True, stdout=subprocess.DEVNULL)
        matches = {row["record_id"]: row["match"] for row in rows(work / "matches.csv")}
    truth = {row["station"]: f"airports:{row['airport']}" for row in rows(data / "truth.csv")}
    right = sum(matches[station] == airport for station, airport in truth.items()) / len(truth)
    wrong = sum(matches[station] not in ("", airport) for station, airport in truth.items()) / len(truth)
    print(f"stations: of {len(truth)}, {right:.2%} get their airport, and {wrong:.2%} a wrong one")
    if right < LEAST_RIGHT or wrong > MOST_WRONG:
        sys.exit(f"at least {LEAST_RIGHT:.0%} should get theirs, and at most {MOST_WRONG:.1%} a wrong one")


if __name__ == "__main__":
    main()
