import re

import pytest

from tests.forks import Site
from tests.plants import PLANT
from tuyere.core.roles import Role
from tuyere.storage.keys import KeyStore

OPEN = {"/ping", "/health", "/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"}
WRITERS = {
    **{
        ("post", f"/v1/alarms/{{id}}/{action}"): {Role.OPERATOR, Role.ENGINEER}
        for action in ("acknowledge", "shelve", "unshelve")
    },
    ("post", "/samples"): {"ingest", "engineer"},
    ("post", "/api/v2/write"): {"ingest", "engineer"},
    ("delete", "/samples"): {"engineer"},
    ("post", "/heats"): {"ingest", "engineer"},
    ("post", "/matrices"): {"ingest", "operator", "engineer"},
    ("post", "/recommendations/{id}/decision"): {"operator", "engineer"},
    ("post", "/heat-level/recommendations/{id}/decision"): {"operator", "engineer"},
    ("post", "/slag-endpoint"): {"ingest", "engineer"},
    ("put", "/models/{task}/shadow"): {"engineer"},
    ("delete", "/models/{task}/shadow"): {"engineer"},
    ("post", "/models/{task}"): {"engineer"},
    ("put", "/models/{task}/live"): {"engineer"},
    ("get", "/models/{task}/{version}/comparison"): {"engineer"},
    ("delete", "/models/{task}/live"): {"engineer"},
    ("post", "/models/{task}/rollback"): {"engineer"},
}


def test_every_route_admits_its_roles_and_no_other(tmp_path):
    site = Site(tmp_path, PLANT)
    with site.database() as database:
        keys = {role: f"Bearer {KeyStore(database).create(f'an {role}', role)}" for role in Role}
    keys |= {"unknown": "Bearer tuy_unknown", "absent": None}
    with site.serving() as client:
        del client.headers["Authorization"]
        paths = client.get("/openapi.json").json()["paths"]
        assert len(paths) > 30
        for path, method in [(each, method) for each in paths for method in paths[each]]:
            allowed = WRITERS.get((method, path.removeprefix("/v1/units/{unit}")), set(Role))
            for role, key in keys.items():
                headers = {"Authorization": key} if key else {}
                reply = client.request(method, re.sub("{.*?}", "bf1", path), headers=headers)
                if path in OPEN or role in allowed:
                    assert reply.status_code in (200, 204, 400, 404, 422), (method, path, role)
                else:
                    assert reply.status_code == (403 if role in set(Role) else 401), (path, role)


def test_a_request_without_a_key_is_told_how_to_make_one(api):
    del api.headers["Authorization"]
    reply = api.get("/bf1/silicon")
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    assert "tuyere keys create" in reply.json()["detail"]


def test_no_key_is_stored(api, tmp_path):
    secret = api.headers["Authorization"].split("tuy_")[1].encode()
    content = b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir())
    assert b"engineer0" in content and secret not in content


@pytest.mark.parametrize("path", ["/bf9/silicon", "/eaf1/silicon", "/bf1/models/nothing", "/bf1/x"])
def test_what_does_not_exist_is_a_404_problem(api, path):
    assert api.get(path).json()["status"] == 404


@pytest.mark.parametrize("path", ["/bf1/models/silicon/%00/report", "/bf1/samples?from=%00"])
def test_a_nul_in_the_address_never_reaches_the_database(api, path):
    assert "NUL" in api.get(path).json()["detail"]


def test_readiness_fails_when_the_reconciler_has_stopped(api):
    assert api.get("http://test/readyz").status_code == 200
    api.service.scheduler.timers["reconciler"].stop()
    assert api.get("http://test/readyz").json()["detail"] == "the reconciler is not working"
    assert api.get("http://test/v2/health/ready").status_code == 503
    assert api.get("http://test/healthz").status_code == 200
