"""Two engineers change one task's models, and neither undoes what they never saw."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bundles import REASON, altered, deploy
from tuyere.storage.models import ModelStore

PATH = "/eaf1/models/tap-temperature"
# Each change, with the role whose version it expects.
CHANGES = [
    ("PUT", "live", "live"),
    ("DELETE", "live", "live"),
    ("POST", "rollback", "live"),
    ("PUT", "shadow", "shadow"),
    ("DELETE", "shadow", "shadow"),
]


def uploaded(api, tap, count):
    bundles = (altered(tap.bundle, report=f"spare {number}") for number in range(count))
    return [api.post(PATH, content=each).json()["version"] for each in bundles]


def deployed(api, tap):
    """An earlier version, a live one and a shadow."""
    for number, role in enumerate(("live", "live", "shadow")):
        deploy(api, PATH, altered(tap.bundle, report=str(number)), role)


def send(api, method, route, version, in_body=None, in_query=None):
    body = {"version": version, "override": REASON} if method == "PUT" else {}
    return api.request(
        method, f"{PATH}/{route}", json=body | (in_body or {}) or None, params=in_query
    )


@pytest.mark.parametrize("where", ["in_body", "in_query"])
@pytest.mark.parametrize(("method", "route", "role"), CHANGES)
def test_a_change_is_made_only_if_the_expected_version_is_in_place(
    api, tap, method, route, role, where
):
    deployed(api, tap)
    [spare] = uploaded(api, tap, 1)
    before = api.get(PATH).json()
    others = [each["version"] for each in before["versions"] if each["version"] != before[role]]
    for expected in (*others, "none", "", None):
        refused = send(api, method, route, spare, **{where: {"expected": expected}}).json()
        assert (refused["status"], refused["field"]) == (409, "expected")
        assert f"the {role} version is {before[role]}" in refused["detail"]
    assert api.get(PATH).json() == before
    assert send(api, method, route, spare, **{where: {"expected": before[role]}}).status_code == 200
    assert api.get(PATH).json()[role] != before[role]


@pytest.mark.parametrize("none", [None, "none"])
@pytest.mark.parametrize("role", ["live", "shadow"])
def test_no_version_can_be_expected(api, tap, role, none):
    first, second = uploaded(api, tap, 2)
    assert send(api, "PUT", role, first, {"expected": second}).status_code == 409
    assert send(api, "DELETE", role, None, {"expected": second}).status_code == 409
    assert send(api, "PUT", role, first, {"expected": none}).status_code == 200
    assert send(api, "PUT", role, second, {"expected": none}).status_code == 409
    assert api.get(PATH).json()[role] == first


def test_an_expectation_that_cannot_be_read_changes_nothing(api, tap):
    deployed(api, tap)
    before = api.get(PATH).json()
    for body, query in [
        ({"expected": before["live"]}, {"expected": "none"}),
        ({"expectd": before["live"]}, None),
        ({"expected": 7}, None),
    ]:
        assert send(api, "POST", "rollback", None, body, query).status_code == 422
    assert api.get(PATH).json() == before


def test_a_rollback_can_name_where_it_is_believed_to_lead(api, tap):
    """The same version is live as when the engineer looked, but another lies behind it."""
    old, live, between = uploaded(api, tap, 3)
    for version in (old, live, between, live):
        send(api, "PUT", "live", version).raise_for_status()
    for version, status in ((old, 409), (between, 200)):
        body = {"expected": live, "version": version}
        assert send(api, "POST", "rollback", None, body).status_code == status


def test_of_engineers_who_saw_the_same_only_one_changes_it(worker, backend, tap, monkeypatch):
    """Each is held until all have passed every check that comes before the transaction."""
    apis = [worker(**backend) for _ in CHANGES[:3]]
    deployed(apis[0], tap)
    [spare] = uploaded(apis[0], tap, 1)
    before, together = apis[0].get(PATH).json(), threading.Barrier(len(apis), timeout=60)
    changing = ModelStore._changing

    def held(*arguments):
        together.wait()
        return changing(*arguments)

    monkeypatch.setattr(ModelStore, "_changing", held)

    def change(api, how):
        return send(api, *how[:2], spare, {"expected": before["live"]}).status_code

    with ThreadPoolExecutor(len(apis)) as pool:
        assert sorted(pool.map(change, apis, CHANGES)) == [200, 409, 409]
    assert len(apis[0].get(PATH).json()["history"]) == len(before["history"]) + 1
