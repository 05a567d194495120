#!/usr/bin/env python3
"""Load and link the two real PIR workbooks, on both stores and from both a folder and a bucket.

    check_pir.py path/to/idemlink FOLDER_WITH_THE_WORKBOOKS
"""

import csv
import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import urllib.request
import uuid
from collections import defaultdict
from pathlib import Path

# Programs, questions, responses, and responses that are not null.
COUNTS = {2022: [3464, 424, 1272, 976], 2023: [3347, 433, 1299, 1004]}
# Links that the PIR team made by hand, from 2023 to 2022, and that the rules miss.
HAND_MADE = [("C.8", "C.7.a"), ("C.35.e", "C.34.e"), ("C.35.e-1", "C.34.e-1"), ("C.23.d-1", "C.22.d-1"),
             ("B.13.h", "B.13.h-1")]

Row = dict[str, str]
Groups = set[frozenset[tuple[str, str]]]


def require(holds: object, message: str) -> None:
    if not holds:
        sys.exit(f"FAIL: {message}")


class Pipeline:
    def __init__(self, binary: Path, data: Path, folder: Path, on_postgres: bool, in_bucket: bool) -> None:
        self.binary, self.data, self.folder, self.in_bucket = binary, data, folder, in_bucket
        self.name = f"pir{uuid.uuid4().hex}"
        self.server = os.environ["IDEMLINK_TEST_POSTGRES"] if on_postgres else None
        self.endpoint = os.environ["IDEMLINK_TEST_S3"]
        (folder / "input").mkdir(parents=True)
        if in_bucket:
            self.put("", b"")

    def put(self, key: str, body: bytes) -> None:
        headers = {"Content-Type": "application/octet-stream"}
        request = urllib.request.Request(f"{self.endpoint}/{self.name}/{key}", body, headers, method="PUT")
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def run(self, *arguments: str) -> None:
        store = ["--store", f"{self.server}?schema={self.name}"] if self.server else []
        s3 = {"AWS_ENDPOINT_URL": self.endpoint, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        subprocess.run([self.binary, *store, *arguments], cwd=self.folder, env=os.environ | s3, check=True,
                       stdout=subprocess.DEVNULL)

    def ingest(self, year: int) -> None:
        workbook = self.data / f"pir_export_{year}.xlsx"
        if self.in_bucket:
            self.put(f"input/{workbook.name}", workbook.read_bytes())
        else:
            shutil.copy(workbook, self.folder / "input")
        self.run("pir", "ingest", f"s3://{self.name}" if self.in_bucket else ".")

    def table(self, name: str) -> list[Row]:
        if self.server:
            command = ["psql", "--csv", self.server, "--command", f"SELECT * FROM {self.name}.{name}"]
            rows = list(csv.DictReader(subprocess.check_output(command, text=True).splitlines(keepends=True)))
        else:
            cursor = sqlite3.connect(self.folder / "rules.db").execute(f"SELECT * FROM {name}")
            names = [column[0] for column in cursor.description]
            rows = [{name: text(cell) for name, cell in zip(names, row, strict=True)} for row in cursor]
        return sorted(rows, key=lambda row: list(row.values()))

    def tables(self) -> list[list[Row]]:
        return [self.table(name) for name in ("program", "question", "response")]

    def output(self, name: str) -> list[Row]:
        with open(self.folder / "out" / f"{name}.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


def text(cell: object) -> str:
    return "" if cell is None else str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def key(question: Row) -> tuple[str, str]:
    return question["question_id"], question["year"]


def all_pairs_groups(questions: list[Row]) -> Groups:
    """The three rules, read on every pair of two years' questions."""
    def agree(a: Row, b: Row, *columns: str) -> int:
        return sum(a[column] != "" and a[column] == b[column] for column in columns)

    pairs = [(a, b) for a, b in itertools.combinations(questions, 2) if a["year"] != b["year"]]
    groups = {frozenset((key(a), key(b))) for a, b in pairs if agree(a, b, "question_id")}
    linked = {question for group in groups for question in group}
    close = [frozenset((key(a), key(b))) for a, b in pairs
             if not {key(a), key(b)} & linked and agree(a, b, "section", "question_type") == 2
             and agree(a, b, "question_name", "question_number", "question_text") >= 2]
    return groups | {pair for pair in close if sum(bool(pair & other) for other in close) == 1}


def check(pipeline: Pipeline, years: list[int]) -> list[list[Row]]:
    for year in years:
        pipeline.ingest(year)
        pipeline.run("pir", "link")
    programs, questions, responses = tables = pipeline.tables()
    answers = [row for row in responses if row["answer"]]
    for year, expected in COUNTS.items():
        counts = [sum(row["year"] == str(year) for row in rows) for rows in (programs, questions, responses, answers)]
        require(counts == expected, f"{year} has the counts {counts}")
    pipeline.ingest(years[0])
    pipeline.run("pir", "link")
    require(pipeline.tables() == tables, "loading a year again changed the tables")

    by_uqid = defaultdict(set)
    for question in questions:
        by_uqid[question.pop("uqid")].add(key(question))
    found = {frozenset(group) for uqid, group in by_uqid.items() if uqid}
    require(found == all_pairs_groups(questions), "the groups are not those of the three rules")

    record = {(row["year"], row["question_number"]): f"questions:{'|'.join(key(row))}" for row in questions}
    queue = [{row["a"], row["b"]} for row in pipeline.output("review")]
    suggested = sum(any(record["2022", old] in pair for pair in [p for p in queue if record["2023", new] in p][:3])
                    for new, old in HAND_MADE)
    require(suggested >= 4, f"only {suggested} hand-made links are among their question's first three suggestions")
    print(f"{len(found)} groups; {suggested} of {len(HAND_MADE)} hand-made links suggested")
    return tables


def main() -> None:
    binary, data = (Path(argument).resolve() for argument in sys.argv[1:3])
    results = []
    for on_postgres, in_bucket in itertools.product([False, True], repeat=2):
        with tempfile.TemporaryDirectory() as folder:
            pipeline = Pipeline(binary, data, Path(folder), on_postgres, in_bucket)
            tables = check(pipeline, sorted(COUNTS, reverse=in_bucket))
            results.append([sorted(list(row.values()) for row in rows) for rows in tables])
    require(all(result == results[0] for result in results), "the stores, folders or orders give different tables")


if __name__ == "__main__":
    main()
