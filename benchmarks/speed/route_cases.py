"""A request for every route, and for those that read a span, one for the longest too."""

import re
from typing import NamedTuple

import orjson

from benchmarks.speed import furnace, peers
from benchmarks.speed.windows import windows
from tests.bundles import altered, reference
from tuyere.api.schemas import examples
from tuyere_models.core.times import DAY, HOUR, SECOND, iso

_FURNACE, _EAF, _CONVERTER = "/v1/units/bf1", "/v1/units/eaf1", "/v1/units/cv1"
_MODELS = f"{_FURNACE}/models/charging"


class Case(NamedTuple):
    method: str
    path: str
    body: object = None  # bytes, or what is to be sent as JSON
    title: str = ""  # in place of a query that changes from run to run

    def content(self):
        return orjson.dumps(self.body) if isinstance(self.body, dict | list) else self.body


def _spans(path, end, *days):
    yield Case("GET", path)
    for each in days:
        joined = f"{path}{'&' if '?' in path else '?'}from={iso(end - each * DAY + HOUR)}"
        yield Case("GET", joined, title=f"{path}, {each} days")


def cases(site, log, frame, turn):
    """They are sent in this order. Each turn writes something new, so no answer is remembered."""
    at, get = log.end + turn * SECOND, lambda path: site.client.get(path).json()
    site.set_clock(at, pace=1)
    yield Case("POST", f"{_FURNACE}/samples", log.row(at))
    line = f"bf1 top_pressure=221.4 {at + 1}".encode()
    yield Case("POST", "/api/v2/write?bucket=bf1&precision=ms", line)
    for route in ("health", "forecast", "silicon", "recommendation", "heat-level"):
        path = f"{_FURNACE}/{route}"
        yield Case("GET", path)
        yield Case("GET", f"{path}?at={iso(at - 20 * DAY)}", title=f"{path}, 20 days ago")
    yield Case("POST", f"{_FURNACE}/health", windows()[turn].body)
    yield Case("POST", f"{_FURNACE}/forecast", examples.WHAT_IF)
    yield Case("POST", f"{_FURNACE}/silicon", examples.CASTS)
    advice = (get(f"{_FURNACE}/recommendation")["result"] or {"id": "none"})["id"]
    decide = f"{_FURNACE}/recommendations/{{}}/decision".format
    yield Case("POST", decide(advice), {"decision": "rejected"}, decide("ID"))
    coal = ((get(f"{_FURNACE}/heat-level")["result"] or {}).get("advice") or {"id": "none"})["id"]
    decide = f"{_FURNACE}/heat-level/recommendations/{{}}/decision".format
    yield Case("POST", decide(coal), {"decision": "rejected"}, decide("ID"))
    yield Case("POST", f"{_FURNACE}/matrices", examples.WHAT_IF | {"time": iso(at - 200 * DAY)})

    yield from _spans(f"{_FURNACE}/samples", at, 14)
    yield from _spans(f"{_FURNACE}/samples?signal=top_pressure&step=1h", at, 200)
    yield from _spans(f"{_FURNACE}/samples?signal=si", at, 1095)
    yield from _spans(f"{_FURNACE}/samples/versions?tag=top_pressure", at, 5)
    yield from _spans(f"{_FURNACE}/samples/versions?corrected=true", at, 31)
    yield from _spans(f"{_FURNACE}/health/spells", at, 31)
    yield from _spans(f"{_FURNACE}/matrices", at, 92)
    yield from _spans(f"{_FURNACE}/matrices/effects", at, 365)
    yield from _spans(f"{_FURNACE}/decisions", at, 1095)
    yield from _spans(f"{_FURNACE}/heat-level/decisions", at, 1095)
    for task in ("health", "forecast"):
        yield from _spans(f"{_FURNACE}/ledger/{task}?limit=10000", at, 1095)
    for unit in (_FURNACE, _EAF, _CONVERTER):
        yield Case("GET", unit)
        yield from _spans(f"{unit}/scorecard", at, 92)
        yield from _spans(f"{unit}/reports/shift", at, 7)

    then = iso(at - 20 * DAY)
    for path in (
        *(f"{unit}?at={{}}" for unit in (_FURNACE, _EAF, _CONVERTER)),
        *(f"{_FURNACE}/past/{task}?at={{}}" for task in ("health", "charging")),
        *(f"{_FURNACE}/past/{task}?source=replay&at={{}}" for task in ("forecast", "charging")),
        f"{_FURNACE}/health/spells?source=replay&to={{}}",
        f"{_EAF}/heats/past?at={{}}",
    ):
        yield Case("GET", path.format(then), title=path.format("20 days ago"))

    heat = {"heat": f"B{turn}", "time": iso(at), "start": iso(at - HOUR // 2)}
    yield Case("POST", f"{_EAF}/tap-temperature", examples.HEAT | heat)
    yield Case("POST", f"{_EAF}/heats", [examples.HEATS[0] | heat])
    yield from _spans(f"{_EAF}/heats", at, 31)
    slag = f"{_CONVERTER}/slag-endpoint"
    yield Case("POST", f"{slag}?blow=last", frame)
    yield from (Case("GET", path) for path in (slag, f"{slag}/frame"))
    yield from _spans(f"{slag}/blows", at, 1095)

    live = get(_MODELS)["live"]
    yield Case("POST", _MODELS, altered(reference("charging"), report=str(turn)))
    yield Case("GET", _MODELS)
    yield Case("GET", f"{_MODELS}/{live}/report")
    other = {"version": get(_MODELS)["versions"][-1]["version"]}
    yield Case("PUT", f"{_MODELS}/shadow", other)
    yield Case("DELETE", f"{_MODELS}/shadow")
    yield Case("GET", f"{_MODELS}/{other['version']}/comparison")
    yield Case("PUT", f"{_MODELS}/live", other)
    yield Case("POST", f"{_MODELS}/rollback", {})
    yield Case("DELETE", f"{_MODELS}/live")
    site.client.put(f"{_MODELS}/live", json={"version": live}).raise_for_status()

    model, tensors = "/v2/models/bf1.health", peers.PEERS["mlserver"].request(windows()[turn])
    for path in (model, f"{model}/versions/{get(f'{_FURNACE}/models/health')['live']}"):
        yield from (Case("GET", path), Case("GET", f"{path}/ready"))
        yield Case("POST", f"{path}/infer", tensors)
    yield Case("POST", "/v2/repository/index", {})
    plain = "/v2 /v2/health/live /v2/health/ready /v1/key /v1/units /healthz /readyz /metrics"
    plain += " /ping /health /v1/sources /v1/channels"
    yield from (Case("GET", path) for path in plain.split())

    yield Case("GET", "/v1/alarms")
    alarm = next((each["id"] for each in get("/v1/alarms")["alarms"]), 1)
    for action, body in (("shelve", {"for": "1h"}), ("unshelve", None), ("acknowledge", None)):
        yield Case("POST", f"/v1/alarms/{alarm}/{action}", body, f"/v1/alarms/ID/{action}")

    hour = at - (12 + turn) * HOUR
    path = f"{_FURNACE}/samples?from={iso(hour)}&to={iso(hour + HOUR - furnace.STEP)}"
    yield Case("DELETE", path, title=f"{_FURNACE}/samples, an hour")


def check_all_routes(document, sent):
    asked = [f"{each.method} {each.path.partition('?')[0]}" for each in sent]
    for path, methods in document["paths"].items():
        for method in methods:
            pattern = f"{method.upper()} {re.sub('{.*?}', '[^/]+', path)}"
            assert any(re.fullmatch(pattern, each) for each in asked), f"no case of {method} {path}"
