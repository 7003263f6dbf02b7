"""A wanted version that some workers, or all, cannot load."""

from tests.bundles import MODELS, deploy
from tests.plants import PLANT
from tests.servers import eventually
from tuyere.api.routes.models import Models

OTHER_PERIOD = PLANT.replace('quality = "opc_da"', 'cast_period = "3h"')


def not_loaded(api):
    listed = Models(**api.get(MODELS).json())
    found = [(each.role, each.version, each.workers, each.answering) for each in listed.not_loaded]
    assert all("cast_period of 2 h" in each.message for each in listed.not_loaded)
    return listed.workers, sorted(found)


def test_every_replica_tells_which_versions_any_of_them_could_not_load(
    worker, backend, silicon, other_silicon
):
    fit, unfit = worker(**backend), worker(OTHER_PERIOD, **backend)
    eventually(lambda: not_loaded(fit) == (2, []))
    live = deploy(fit, MODELS, silicon.bundle)
    shadow = deploy(fit, MODELS, other_silicon.bundle, "shadow")
    expected = 2, [("live", live, 1, None), ("shadow", shadow, 1, None)]
    eventually(lambda: not_loaded(fit) == not_loaded(unfit) == expected)
    fit.delete(f"{MODELS}/shadow").raise_for_status()
    assert not_loaded(fit) == (2, expected[1][:1])
    unfit.service.scheduler.timers["lease keeper"].stop()
    assert not_loaded(fit) == (1, [])
