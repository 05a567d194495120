"""How fast the HTTP API stores records: from one client, from many, and in batches."""

import http.client
import json
import multiprocessing
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from statistics import quantiles
from urllib.parse import quote, urlsplit

CLIENTS = 16
# The clients are threads of so many processes. In one, they would wait for Python's lock and not for the server.
PROCESSES = 4
BATCH_SIZE = 500
# The processes agree to start this long after the last is ready.
START_DELAY_SECONDS = 0.2

Record = tuple[str, Mapping[str, object]]
"""A record's id, and its values by field or column."""


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    media_type: str
    body: bytes


@dataclass(frozen=True)
class Target:
    """A source of a running server. `base_url` is such as `http://127.0.0.1:8484`, with or without `/api`."""

    base_url: str
    token: str
    source: str

    def put(self, record: Record) -> Request:
        record_id, values = record
        path = f"/api/records/{quote(self.source, safe='')}/{quote(record_id, safe='')}"
        return Request("PUT", path, "application/json", json.dumps(values).encode())

    def post(self, records: Sequence[Record]) -> Request:
        lines = "".join(json.dumps({**values, "record_id": record_id}) + "\n" for record_id, values in records)
        return Request("POST", f"/api/records/{quote(self.source, safe='')}", "application/x-ndjson", lines.encode())

    def send(self, requests: Sequence[Request]) -> list[float]:
        """Sends each after the answer to the last, on one connection, and gives the seconds that each took."""
        connection = http.client.HTTPConnection(urlsplit(self.base_url).netloc)
        connection.connect()
        seconds = []
        try:
            for request in requests:
                headers = {"Authorization": f"Bearer {self.token}", "Content-Type": request.media_type}
                start = time.perf_counter()
                connection.request(request.method, request.path, request.body, headers)
                response = connection.getresponse()
                answer = response.read()
                seconds.append(time.perf_counter() - start)
                if response.status != 200:
                    raise RuntimeError(f"{request.method} {request.path} got {response.status}: {answer.decode()}")
        finally:
            connection.close()
        return seconds


@dataclass(frozen=True)
class Load:
    put_seconds: list[float]
    """How long each `PUT` of a lone client took."""
    rate_of_clients: float
    """Records a second, from `CLIENTS` clients that each `PUT` one at a time."""
    rate_of_batches: float
    """Records a second, from one client that sends `BATCH_SIZE` at a time."""

    def put_milliseconds(self, percentile: int) -> float:
        return 1000 * quantiles(self.put_seconds, n=100, method="inclusive")[percentile - 1]


def put_seconds(target: Target, records: Sequence[Record]) -> list[float]:
    return target.send([target.put(record) for record in records])


def _send_at(start: float, target: Target, shares: list[list[Request]]) -> float:
    """Sends each share from a thread of its own, from this time on, and gives the time of the last answer."""
    time.sleep(max(0, start - time.time()))
    with ThreadPoolExecutor(len(shares)) as threads:
        list(threads.map(target.send, shares))
    return time.time()


def rate_of_clients(target: Target, records: Sequence[Record]) -> float:
    requests = [target.put(record) for record in records]
    shares = [requests[client::CLIENTS] for client in range(CLIENTS)]
    context = multiprocessing.get_context("spawn")
    all_started = context.Barrier(PROCESSES)
    with ProcessPoolExecutor(PROCESSES, context, initializer=all_started.wait) as processes:
        # No process takes work until all have started, so their start is not timed.
        list(processes.map(abs, range(PROCESSES)))
        start = time.time() + START_DELAY_SECONDS
        ends = [processes.submit(_send_at, start, target, shares[first::PROCESSES]) for first in range(PROCESSES)]
        return len(records) / (max(end.result() for end in ends) - start)


def rate_of_batches(target: Target, records: Sequence[Record]) -> float:
    batches = [target.post(records[first : first + BATCH_SIZE]) for first in range(0, len(records), BATCH_SIZE)]
    return len(records) / sum(target.send(batches))


def measure(base_url: str, token: str, source: str, records: Sequence[Record]) -> Load:
    """Sends each record once: the first to warm the server, a tenth alone, three tenths at once, the rest in batches.

    The program that calls this needs `if __name__ == "__main__"`, as new processes import it.
    """
    tenth = len(records) // 10
    if tenth < 3:
        raise ValueError(f"{len(records)} records are too few to measure. Give 30 or more.")
    target = Target(base_url, token, source)
    put_seconds(target, records[:1])
    return Load(
        put_seconds=put_seconds(target, records[1:tenth]),
        rate_of_clients=rate_of_clients(target, records[tenth : 4 * tenth]),
        rate_of_batches=rate_of_batches(target, records[4 * tenth :]),
    )
