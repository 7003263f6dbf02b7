import pytest

from tests.melters import melted
from tests.plants import trained_without_plots, unit


@pytest.fixture(scope="package")
def model_of(tmp_path_factory):
    """Trained without an `energy_input`, as a stored bundle was."""
    kept = {}

    def trained(method, unrecorded=0):
        if (key := (method, unrecorded)) not in kept:
            folder, table = tmp_path_factory.mktemp(method), melted(200, unrecorded)
            options = {"method": method, "described": unit(kind="eaf")}
            kept[key] = trained_without_plots(folder, "tap-temperature", table, **options).model
        return kept[key]

    return trained
