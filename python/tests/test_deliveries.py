import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import idemlink

RULES = """
sources.s = { path = "s.csv", id = "id" }
fields = { zip = "code" }
entities.place.match.by_zip = "same(zip)"
exports.zips = { columns = ["zip"], to = "s3://real/" }
"""


def test_a_failed_delivery_is_finished_by_deliver(tmp_path, monkeypatch):
    statuses, received = [403, 200], []

    class Bucket(BaseHTTPRequestHandler):
        def do_PUT(self):
            received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(statuses.pop(0))
            self.send_header("ETag", '"1"')
            self.end_headers()

    (tmp_path / "rules.toml").write_text(RULES)
    (tmp_path / "s.csv").write_text("id,zip\n1,07030\n")
    job = idemlink.Job(tmp_path / "rules.toml")
    with HTTPServer(("127.0.0.1", 0), Bucket) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        job.run()
        with pytest.raises(idemlink.DeliveryError, match="run 2 is stored"):
            job.run(production=True)
        assert job.deliver(production=True) == [{"export": "zips", "target": "s3://real/zips.csv", "rows": 1}]
        server.shutdown()
    assert received == [("/real/zips.csv", b"zip\n07030\n")] * 2
