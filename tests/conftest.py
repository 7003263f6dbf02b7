import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import structlog
from fastapi.testclient import TestClient
from hypothesis import settings

from tests import plants, servers
from tuyere.api.app import create_app
from tuyere.app import Service
from tuyere.console import add_console
from tuyere.core.roles import Role
from tuyere.core.settings import Settings
from tuyere_models.core.times import DAY

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# By default a traceback shows every variable, which takes many seconds for a window of samples.
structlog.get_config()["processors"][-1].exception_formatter = structlog.dev.plain_traceback


@pytest.fixture(scope="session")
def redis_url():
    servers.require(shutil.which("redis-server"), "redis-server")
    with servers.redis_server() as (url, _):
        yield url


@pytest.fixture(scope="session")
def postgres_url():
    servers.require(servers.postgres_programs(), "postgresql")
    with servers.postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def chromium():
    return servers.require(shutil.which("chromium"), "chromium")


@pytest.fixture
def nginx():
    servers.require(shutil.which("openssl"), "openssl")
    return servers.require(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")


@pytest.fixture
def compose():
    return servers.require(shutil.which("docker-compose"), "docker-compose, from conda-forge")


@pytest.fixture(params=["sqlite", "postgresql+redis"])
def backend(request):
    """The settings of each way to run."""
    if request.param == "sqlite":
        return {}
    database = servers.new_database(request.getfixturevalue("postgres_url"))
    return {"database_url": database, "redis_url": request.getfixturevalue("redis_url")}


@pytest.fixture(scope="session")
def silicon(tmp_path_factory):
    return plants.trained(tmp_path_factory.mktemp("silicon"), "silicon", plants.casts())


@pytest.fixture(scope="session")
def other_silicon(tmp_path_factory):
    return plants.trained(tmp_path_factory.mktemp("narx"), "silicon", plants.casts(), "narx")


@pytest.fixture(scope="session")
def tap(tmp_path_factory):
    return plants.trained(tmp_path_factory.mktemp("tap"), "tap-temperature", plants.heats())


@pytest.fixture
def clock():
    return SimpleNamespace(now=plants.T0 + 40 * DAY)


@pytest.fixture
def worker(tmp_path, clock):
    """Starts a worker in this process, and gives an engineer's client of it.

    Workers of one test share their database, as those of one service do.
    """
    with ExitStack() as stack:

        def start(plant=plants.PLANT, database_url=None, redis_url=None, **others):
            (tmp_path / "plant.toml").write_text(plant, encoding="utf-8")
            chosen = Settings(
                plant=tmp_path / "plant.toml",
                data_dir=tmp_path / "data",
                database_url=database_url,
                redis_url=redis_url,
                **others,
            )
            service = Service(chosen, lambda unit: clock.now)
            key = service.keys.create(f"engineer{len(service.keys.all())}", Role.ENGINEER)
            headers = {"Authorization": f"Bearer {key}"}
            add_console(app := create_app(service), service.plant, is_demo=False)
            client = TestClient(app, "http://test/v1/units", headers=headers)
            client.service = service
            return stack.enter_context(client)

        yield start


@pytest.fixture
def api(worker):
    return worker()
