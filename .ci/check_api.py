#!/usr/bin/env python3
"""Have schemathesis hold the HTTP API to its OpenAPI description, on a server of its own on loopback.

    check_api.py path/to/idemlink

schemathesis also imports this file, for the hooks that teach it JSON Lines.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import schemathesis

JSON_LINES = "application/x-ndjson"

# The names are those of the description's examples.
RULES = """
sources.signups = { path = "signups.csv", id = "submission", mode = "upsert" }
fields = { last_name = "surname", phone = "phone" }
entities.household.match.by_phone = "same(match_code(last_name, 85), phone)"
entities.household.review.namesakes = "same(last_name)"
"""
SIGNUPS = "submission,last_name,phone\n1,McAllister,2125550101\n2,MacAllister,2125550101\n3,MacAllister,2125550177\n"

SETTINGS = """
seed = 1
generation.max-examples = 150
generation.database = "none"
phases.stateful.generation.max-examples = 30
# One description serves every job, so a record may fit it and still lack this job's fields.
checks.positive_data_acceptance.expected-statuses = ["200", "404", "409", "422"]
# By default, 413 is not counted as a refusal.
checks.negative_data_rejection.expected-statuses = ["400", "401", "404", "405", "409", "413", "415", "422"]

# Most writes should reach the engine, and not end at an unknown source.
[dictionaries.sources]
values = ["signups"]

[parameters]
"path.source" = { dictionary = "sources", probability = 0.9 }
"""


@schemathesis.serializer(JSON_LINES)
def write_lines(_context: object, body: object) -> bytes:
    """A body that is no list is meant to be invalid, so it must not pass for a single line."""
    records = body if isinstance(body, list) else [[body]]
    return "".join(json.dumps(record, default=repr) + "\n" for record in records).encode()


@schemathesis.deserializer(JSON_LINES)
def read_lines(_context: object, response: schemathesis.Response) -> list[object]:
    return [json.loads(line) for line in response.content.splitlines()]


def main(binary: Path, folder: Path) -> int:
    (folder / "rules.toml").write_text(RULES)
    (folder / "signups.csv").write_text(SIGNUPS)
    (folder / "schemathesis.toml").write_text(f"hooks = {json.dumps(str(Path(__file__).resolve()))}\n{SETTINGS}")
    subprocess.run([binary, "run"], cwd=folder, check=True, capture_output=True)

    token = secrets.token_hex(32)
    env = {**os.environ, "IDEMLINK_API_TOKEN": token, "no_proxy": "127.0.0.1", "PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen([binary, "serve", "--listen", "0"], cwd=folder, env=env, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()
            api = server.stdout.readline().decode().split()[-1]
            tool = Path(sys.executable).with_name("schemathesis")
            options = ["--checks", "all", "--header", f"Authorization: Bearer {token}"]
            return subprocess.run([tool, "run", f"{api}/openapi.json", *options], cwd=folder, env=env).returncode
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(temporary)))
