import threading

from tests.servers import eventually
from tuyere.core.settings import Settings
from tuyere.jobs import scheduler as module
from tuyere.jobs.leases import Leases
from tuyere.storage.database import Database


def test_a_job_that_is_stuck_gives_its_units_to_another_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_LEASE_CHECK_SECONDS", 0.02)
    monkeypatch.setattr(module, "_STALLED_SECONDS", 1)
    database, began, released = Database.of(Settings(data_dir=tmp_path)), [], threading.Event()

    def worker(name):
        def work(is_mine):
            if is_mine("bf1"):
                began.append(name)
                released.wait()

        scheduler = module.Scheduler(Leases(database))
        scheduler.once_for_each_unit(module.Timer("job", 0.02, work), lambda: ["bf1"])
        return scheduler.running()

    with worker("first"):
        eventually(lambda: began)
        with worker("second"):
            try:
                assert eventually(lambda: began[1:]) == ["second"]
            finally:
                released.set()
