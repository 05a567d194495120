#!/usr/bin/env python3
"""Check that `frictionless validate` accepts the output folder, for the fixtures and a conversion, in every format.

.ci/check_datapackage.py IDEMLINK
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import frictionless

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FORMATS = ["csv", "parquet", "xlsx", "jsonl"]

# Codes with leading zeros, a row with no value, cells that look like formulas, and an export with no row.
AWKWARD_ROWS = """\
id,county,tag,born,weight
1,005,=1+1,1990-01-31,-1.50
2,061,"say ""a""; b",,1e3
3,,,,
"""
AWKWARD_RULES = """\
sources.s = { path = "s.csv", id = "id" }
fields = { county = "code", tag = "exact", born = "date", weight = "number" }
exports."Größen" = { of = "records", columns = ["county", "tag", "born", "weight"] }
exports.counts = { of = "records", count_by = ["county", "born"], weight = "weight" }
exports.none = { of = "records", where = "weight > 5000" }
"""
AWKWARD_ENTITY = """\
entities.place = { match.county = "same(county)", golden.total = "sum(weight)" }
exports.wide.pivot = { columns = "tag", values = "born" }
"""


def make_jobs(work: Path) -> list[Path]:
    """Returns the folder of each job."""
    jobs = [Path(shutil.copytree(FIXTURES / name, work / name, ignore=shutil.ignore_patterns("out", "*.db*")))
            for name in ("households", "survey")]
    for name, rules in ("conversion", AWKWARD_RULES), ("shapes", AWKWARD_RULES + AWKWARD_ENTITY):
        jobs.append(work / name)
        jobs[-1].mkdir()
        (jobs[-1] / "s.csv").write_text(AWKWARD_ROWS, encoding="utf-8")
        (jobs[-1] / "rules.toml").write_text(rules, encoding="utf-8")
    return jobs


def faults(idemlink: Path, job: Path, table_format: str) -> list[str]:
    rules = job / f"{table_format}.toml"
    settings = f'job = {{ format = "{table_format}", output = "{table_format}" }}\n'
    rules.write_text(settings + (job / "rules.toml").read_text(encoding="utf-8"), encoding="utf-8")
    environment = os.environ | {"NIGHT": "1"}
    subprocess.run([idemlink, "run", "-r", rules], env=environment, check=True, stdout=subprocess.DEVNULL)
    report = frictionless.validate(str(job / table_format / "datapackage.json"))
    found = [error.message for error in report.errors]
    found += [f"{task.place}: {error.message}" for task in report.tasks for error in task.errors]
    if not report.tasks:
        found.append("no table was read")
    return [f"{job.name} as {table_format}: {fault}" for fault in found]


def main() -> None:
    idemlink = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as work:
        jobs = make_jobs(Path(work))
        found = [fault for job in jobs for table_format in FORMATS for fault in faults(idemlink, job, table_format)]
    if found:
        sys.exit("\n".join(found))
    print(f"frictionless accepts the outputs of {len(jobs)} jobs in {len(FORMATS)} formats.")


if __name__ == "__main__":
    main()
