"""Runs whole processes, times them, and prints tables."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

BENCHES = Path(__file__).resolve().parent.parent
SCHEMA = "idemlink_benchmark"
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    """The peak of resident memory."""
    output: str
    processor_seconds: float

    def stages(self) -> dict[str, float]:
        """The seconds that each stage of an Idemlink run took."""
        return dict(json.loads(self.output)["seconds"])


def megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def timed(command: Command, env: dict[str, str] | None = None, exits: int = 0, stdin: Path | None = None) -> Timing:
    # Else an earlier job's files would still be on their way to the disk.
    os.sync()
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        open(stdin or os.devnull, "rb") as lines,
    ):
        start = time.perf_counter()
        env = {**os.environ, **(env or {})}
        process = subprocess.Popen(command, env=env, stdin=lines, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != exits:
            sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{errors.read()}{output.read()}")
        return Timing(seconds, megabytes(usage), output.read(), usage.ru_utime + usage.ru_stime)


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@dataclass(frozen=True)
class Bench:
    idemlink: Path
    work: Path
    records: int
    runs: int
    postgres: str | None = None
    """The URL of a database in which a schema may be dropped and made."""

    def households(self, records: int, nights: int = 2) -> Path:
        """Some nights of generated lists, which are kept for the next time."""
        folder = self.work / f"households-{records}"
        if not (folder / f"night{nights}" / "truth.csv").exists():
            generator = BENCHES / "make_households.py"
            timed([sys.executable, generator, folder, f"--records={records}", f"--nights={nights}"])
        return folder

    def psql(self, script: str) -> None:
        assert self.postgres
        env = {**os.environ, "PGOPTIONS": f"-c search_path={SCHEMA} -c client_min_messages=warning"}
        command = ["psql", "--quiet", "--set=ON_ERROR_STOP=1", self.postgres]
        subprocess.run(command, input=script, text=True, env=env, stdout=subprocess.DEVNULL, check=True)

    def store_kinds(self) -> list[str]:
        return ["SQLite", "PostgreSQL"] if self.postgres else ["SQLite"]

    def empty_stores(self, folder: Path) -> dict[str, str]:
        """The path or URL of a store of each kind, by the name of its database. The folder must have none."""
        stores = {"SQLite": str(folder / "store.db")}
        if self.postgres:
            self.psql(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")
            separator = "&" if "?" in self.postgres else "?"
            stores["PostgreSQL"] = f"{self.postgres}{separator}schema={SCHEMA}"
        return stores

    def run(
        self, rules: Path, job: Path, *options: str, env: dict[str, str] | None = None, exits: int = 0, store: str = ""
    ) -> Timing:
        """Times `idemlink run`, with the outputs in the folder `job`. The store is there too, unless one is given."""
        places: Command = ["-r", rules, "--store", store or job / "store.db", "--out", job / "out"]
        return timed([self.idemlink, "run", "--json", *places, *options], env, exits)

    def in_turn(self, *jobs: Callable[[], Timing]) -> list[Timing]:
        """Each job's run of median time, with its median memory. Taking turns evens out the machine's load."""
        rounds = [[job() for job in jobs] for _ in range(self.runs)]
        medians = []
        for runs in zip(*rounds, strict=True):
            middle = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
            medians.append(replace(middle, megabytes=median(run.megabytes for run in runs)))
        return medians


def f1(result: Path, truth: Path, column: str, truth_column: str = "entity") -> str:
    options = [f"--column={column}", f"--truth-column={truth_column}"]
    scored = timed([sys.executable, BENCHES / "score.py", "quality", result, truth, *options])
    return f"{json.loads(scored.output)['f1']:.4f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a Markdown table, each row as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
