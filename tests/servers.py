"""Real servers on free loopback ports, for the tests and the benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
import redis

TUYERE = str(Path(sys.executable).with_name("tuyere"))


def require(found, package):
    """A test that lacks a server is skipped, but in CI it fails."""
    if not found:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs the package {package}")
    return found


def free_port():
    """Below the ports that the system gives to clients, one of which could take it meanwhile."""
    while True:
        port = 15_000 + secrets.randbelow(17_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(check, seconds=60):
    """The first true result of `check`, which may fail meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
            failure = None
        except (httpx.TransportError, redis.RedisError, psycopg.OperationalError) as error:
            failure = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s") from failure
        time.sleep(0.05)


@contextmanager
def process(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen(command, **options) as child:
        try:
            yield child
        finally:
            child.send_signal(signal.SIGCONT)
            child.send_signal(stop)
            try:
                child.wait(40)
            except subprocess.TimeoutExpired:
                child.kill()


@contextmanager
def redis_server(port=None, folder=None):
    """Its URL and its process. It starts from what was last saved in `folder`."""
    port = port or free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    command += ["--dir", str(folder)] if folder else []
    with process(command, stdout=subprocess.DEVNULL) as child:
        url = f"redis://127.0.0.1:{port}/0"
        eventually(redis.Redis.from_url(url).ping)
        yield url, child


def postgres_programs():
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(each).resolve().parent for each in found if each), None)


class Postgres:
    """A cluster in an empty folder, which can be stopped and started again."""

    def __init__(self, folder):
        self._programs, self._port = postgres_programs(), free_port()
        self.url = f"postgresql://tuyere@127.0.0.1:{self._port}"  # without a database's name
        self._options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(folder, "nobody")
            self._options["user"] = "nobody"
        create = ["-D", "data", "-U", "tuyere", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([self._programs / "initdb", *create], check=True, **self._options)

    @contextmanager
    def running(self, **settings):
        listen = ["-D", "data", "-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
        listen += [f"--{name}={value}" for name, value in settings.items()]
        with process(
            [self._programs / "postgres", *listen], signal.SIGQUIT, **self._options
        ) as own:
            eventually(lambda: psycopg.connect(f"{self.url}/postgres").close() or True)
            yield own


@contextmanager
def postgres_server():
    """Its URL, without a database's name."""
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(folder)
        with postgres.running():
            yield postgres.url


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


@contextmanager
def pgbouncer(database_url, sessions):
    """That database's URL through PgBouncer in transaction mode, with so many sessions."""
    behind, port = httpx.URL(database_url), free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind.port} user=tuyere\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
            f"default_pool_size = {sessions}\n"
        )
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with process([pgbouncer_program(), "--quiet", *user, "pgbouncer.ini"], cwd=folder):
            url = str(behind.copy_with(port=port))
            eventually(lambda: psycopg.connect(url).close() or True)
            yield url


def certify(folder):
    """A new folder with fullchain.pem, for 127.0.0.1 and its own authority, and privkey.pem."""
    folder.mkdir()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    named = "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    command = ["openssl", *request.split(), *named.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "fullchain.pem", folder / "privkey.pem"


def new_database(server_url):
    name = f"test_{time.time_ns()}"
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url}/{name}"


class Installation:
    """A folder with a plant file, in which the commands are run as a user would run them."""

    def __init__(self, folder, plant, program=TUYERE, **settings):
        self.folder, self.program = Path(folder), program
        (self.folder / "plant.toml").write_text(plant, encoding="utf-8")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("TUYERE_")}
        self.environment |= {f"TUYERE_{k.upper()}": v for k, v in settings.items() if v}
        self.log = self.folder / "serve.log"

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    @contextmanager
    def serving(self, workers=1):
        """An engineer's client. The `models` commands reach the service too."""
        port = free_port()
        url = self.environment["TUYERE_URL"] = f"http://127.0.0.1:{port}"
        command = [self.program, "serve", "--port", str(port), "--workers", str(workers)]
        with (
            self.log.open("w") as log,
            process(command, cwd=self.folder, env=self.environment, stderr=log) as self.server,
        ):
            eventually(
                lambda: (
                    self.log.read_text().count("Application startup complete") == workers
                    or self.server.poll() is not None
                )
            )
            assert self.server.poll() is None, self.log.read_text()
            made = self.run("keys", "create", f"engineer-{port}", "--role", "engineer")
            key = self.environment["TUYERE_API_KEY"] = made.stdout.strip()
            headers = {"Authorization": f"Bearer {key}"}
            with httpx.Client(
                base_url=url, headers=headers, trust_env=False, timeout=120
            ) as client:
                eventually(lambda: client.get("/readyz").is_success)
                yield client


def sender(client, prefix=""):
    """What a demo unit posts with. `prefix` leads from the client's address to the units."""

    def send(method, path, **body):
        return client.request(method, prefix + path, **body).raise_for_status().json()

    return send
