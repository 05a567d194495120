#!/usr/bin/env python3
"""Start OpenSSH's server, vsftpd and CKAN on loopback, run a command, and stop them again.

    transfer_servers.py CKAN_ENVIRONMENT COMMAND...

CKAN_ENVIRONMENT is a Python environment with CKAN. IDEMLINK_TEST_POSTGRES names a server on which its two databases
can be made. The command finds the servers by IDEMLINK_TEST_TRANSFERS, a folder whose servers.json says where they are.
"""

import getpass
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

HOST = "127.0.0.1"


class EmptySolr(BaseHTTPRequestHandler):
    """Stands in for Solr, which Debian lacks. CKAN needs it only to search, and no delivery searches."""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_schema = "schema" in self.path
        nothing = {"responseHeader": {"status": 0}, "response": {"numFound": 0, "docs": []}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'<schema name="ckan-2.12"/>' if is_schema else json.dumps(nothing).encode())

    do_POST = do_GET

    def log_message(self, *_arguments: object) -> None:
        pass


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


class Servers:
    """Starts servers whose files are in `folder`. Closing `cleanup` stops them."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder = folder
        self.cleanup = cleanup

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def start(self, port: int, *command: str | Path) -> None:
        log = self.folder / f"{port}.log"
        with log.open("w") as output:
            server = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
        self.cleanup.callback(server.wait)
        self.cleanup.callback(server.terminate)
        deadline = time.monotonic() + 180
        while server.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex((HOST, port)) == 0:
                    return
            time.sleep(0.1)
        sys.exit(f"{command[0]} did not start:\n{log.read_text()}")

    def configure(self, name: str, separator: str, **settings: object) -> Path:
        path = self.folder / name
        path.write_text("".join(f"{key}{separator}{value}\n" for key, value in settings.items()))
        return path

    def sftp(self) -> int:
        """It lets in the current user, by the keys that are made here, and only for SFTP."""
        for name in ("host_ed25519", "host_ecdsa", "id_ed25519", "id_rsa", "stranger_ed25519"):
            self.run("ssh-keygen", "-q", "-N", "", "-t", name.split("_")[1], "-f", name)
        (self.folder / "authorized_keys").write_text("".join(key.read_text() for key in self.folder.glob("id_*.pub")))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        port = free_port()
        settings = self.configure(
            "sshd_config",
            " ",
            ListenAddress=f"{HOST}:{port}",
            HostKey=self.folder / "host_ed25519",
            AuthorizedKeysFile=self.folder / "authorized_keys",
            AuthenticationMethods="publickey",
            DisableForwarding="yes",
            ForceCommand="internal-sftp",
            Subsystem="sftp internal-sftp",
            StrictModes="no",
            UsePAM="yes" if os.geteuid() == 0 else "no",
            PidFile="none",
        )
        self.start(port, "/usr/sbin/sshd", "-D", "-e", "-f", settings, "-h", self.folder / "host_ecdsa")
        return port

    def certify(self) -> None:
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
        for name in ("authority", "other_authority"):
            self.run(*request, "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem")
        signed = ["-CA", "authority.pem", "-CAkey", "authority.key", "-keyout", "ftp.key", "-out", "ftp.pem"]
        extensions = ["-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE"]
        self.run(*request, "-subj", "/CN=ftp", *signed, *extensions)

    def ftp(self, insists_on_tls: bool) -> int:
        port = free_port()
        (self.folder / "files").mkdir(exist_ok=True)
        tls = "YES" if insists_on_tls else "NO"
        settings = self.configure(
            f"vsftpd_{port}.conf",
            "=",
            listen="YES",
            listen_address=HOST,
            listen_port=port,
            run_as_launching_user="YES",
            seccomp_sandbox="NO",
            anonymous_enable="YES",
            anon_root=self.folder / "files",
            ssl_enable=tls,
            allow_anon_ssl=tls,
            force_anon_logins_ssl=tls,
            force_anon_data_ssl=tls,
            rsa_cert_file=self.folder / "ftp.pem",
            rsa_private_key_file=self.folder / "ftp.key",
        )
        self.start(port, "/usr/sbin/vsftpd", settings)
        return port

    def ckan_settings(self, port: int) -> dict[str, object]:
        """Makes CKAN's databases, and starts the servers that it needs."""
        postgres = os.environ["IDEMLINK_TEST_POSTGRES"]
        name, password = f"ckan_{secrets.token_hex(4)}", secrets.token_hex(8)
        self.run("psql", postgres, "-c", f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        self.cleanup.callback(self.run, "psql", postgres, "-c", f"DROP ROLE {name}")
        for database in (name, f"{name}_rows"):
            self.run("psql", postgres, "-c", f"CREATE DATABASE {database}")
            self.cleanup.callback(self.run, "psql", postgres, "-c", f"DROP DATABASE {database} (FORCE)")
        server = urlsplit(postgres)

        redis = free_port()
        self.start(redis, "redis-server", "--bind", HOST, "--port", str(redis), "--save", "")
        solr = ThreadingHTTPServer((HOST, 0), EmptySolr)
        threading.Thread(target=solr.serve_forever, daemon=True).start()
        (self.folder / "uploads").mkdir()
        return {
            "use": "egg:ckan",
            "SECRET_KEY": secrets.token_hex(32),
            "sqlalchemy.url": f"postgresql://{server.netloc}/{name}",
            "ckan.datastore.write_url": f"postgresql://{server.netloc}/{name}_rows",
            "ckan.datastore.read_url": f"postgresql://{name}:{password}@{server.hostname}:{server.port}/{name}_rows",
            "ckan.redis.url": f"redis://{HOST}:{redis}/0",
            "solr_url": f"http://{HOST}:{solr.server_port}/solr/ckan",
            "ckan.site_url": f"http://{HOST}:{port}",
            "ckan.plugins": "datastore",
            "ckan.storage_path": self.folder / "uploads",
            "ckan.uploads_enabled": "true",
        }

    def ckan(self, environment: Path) -> tuple[int, str]:
        """Returns its port and a token. It has one organization, `city`."""
        port = free_port()
        settings = self.ckan_settings(port)
        path = self.configure("ckan.ini", " = ", **settings)
        path.write_text(f"[app:main]\n{path.read_text()}[loggers]\nkeys = root\n[logger_root]\nhandlers =\n")
        path.write_text(f"{path.read_text()}[handlers]\nkeys =\n[formatters]\nkeys =\n")
        ckan: list[str | Path] = [environment / "bin/ckan", "--config", path]
        self.run(*ckan, "db", "init")
        (self.folder / "grants.sql").write_text(self.run(*ckan, "datastore", "set-permissions"))
        self.run("psql", str(settings["ckan.datastore.write_url"]), "-v", "ON_ERROR_STOP=1", "-f", "grants.sql")
        # The site's own user is an administrator.
        token = self.run(*ckan, "user", "token", "add", "default", "tests", "--quiet").split()[-1]
        self.start(port, *ckan, "run", "--host", HOST, "--port", str(port), "--disable-reloader", "--threaded")
        url = f"http://{HOST}:{port}/api/3/action/organization_create"
        request = urllib.request.Request(url, b"name=city", {"Authorization": token})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        return port, token


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        servers = Servers(Path(folder), cleanup)
        servers.certify()
        ports = {"sftp": servers.sftp(), "ftps": servers.ftp(True), "ftp": servers.ftp(False)}
        ports["ckan"], token = servers.ckan(Path(sys.argv[1]).resolve())
        (Path(folder) / "servers.json").write_text(json.dumps({**ports, "token": token, "user": getpass.getuser()}))
        return subprocess.run(sys.argv[2:], env={**os.environ, "IDEMLINK_TEST_TRANSFERS": folder}).returncode


if __name__ == "__main__":
    sys.exit(main())
