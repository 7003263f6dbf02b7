"""tuyere models: a client of the HTTP API."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from tuyere.cli.scorecard import print_scorecard
from tuyere.cli.terminal import UnitName, print_table
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError

app = typer.Typer(
    help="Change the models of the service at TUYERE_URL, with the key in TUYERE_API_KEY.",
    no_args_is_help=True,
)

Override = Annotated[
    str | None, typer.Option(help="Why it is to be live in spite of an objection. Is recorded.")
]
Expected = Annotated[
    str | None,
    typer.Option(metavar="VERSION|none", help="Change nothing unless this version is in place."),
]
Note = Annotated[str | None, typer.Option(help="Why. Is recorded.")]


@app.command()
def upload(
    bundles: Annotated[list[Path], typer.Argument(help="From `train` or `trial`.")],
    unit: UnitName,
    promote_too: Annotated[bool, typer.Option("--promote", help="Also make each live.")] = False,
    override: Override = None,
    expected: Expected = None,
) -> None:
    """Upload bundles, and print each one's version."""
    from tuyere_models.runtime.bundle import unpack

    if expected is not None and len(bundles) > 1:
        raise InputError("--expected is for one bundle at a time")
    contents = [bundle.read_bytes() for bundle in bundles]
    refusals = []
    for task, content in [(unpack(each).manifest.task, each) for each in contents]:
        version = _call("POST", _path(unit, task), content=content)["version"]
        print(version, flush=True)  # it is uploaded, even if it is not promoted
        if promote_too:
            try:
                reply = _change(
                    "PUT", unit, task, "live", expected, version=version, override=override
                )
            except InputError as error:
                refusals.append(f"{unit} {task}: {error}")
            else:
                _tell_of_promotion(f"{unit} {task}: {version} is live.", reply["comparison"])
    if refusals:
        raise InputError("\n".join(refusals))


@app.command()
def promote(
    task: str,
    version: str,
    unit: UnitName,
    override: Override = None,
    expected: Expected = None,
) -> None:
    """Make an uploaded version the one that answers."""
    reply = _change("PUT", unit, task, "live", expected, version=version, override=override)
    print(f"{unit} {task}: {version} is live.")
    _print_comparison(reply["comparison"])


@app.command()
def compare(task: str, version: str, unit: UnitName) -> None:
    """Compare an uploaded version with the live one, as a promotion would."""
    _print_comparison(_call("GET", f"{_path(unit, task)}/{quote(version, safe='')}/comparison"))


@app.command()
def shadow(
    task: str,
    unit: UnitName,
    version: Annotated[str | None, typer.Argument()] = None,
    stop: Annotated[bool, typer.Option("--stop", help="In place of a version.")] = False,
    expected: Expected = None,
) -> None:
    """Let an uploaded version answer the same data, into the ledger alone."""
    if stop == (version is not None):
        raise InputError("give either a version or --stop")
    if stop:
        _change("DELETE", unit, task, "shadow", expected)
    else:
        _change("PUT", unit, task, "shadow", expected, version=version)
    print(f"{unit} {task}: {version or 'no version'} is the shadow.")


@app.command()
def scorecard(
    unit: UnitName,
    task: Annotated[str | None, typer.Argument()] = None,
    start: Annotated[str | None, typer.Option("--from", help="A week before --to.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="By default now.")] = None,
) -> None:
    """Show how the live and shadow versions have done, beside the naive answer."""
    asked = {name: text for name, text in (("task", task), ("from", start), ("to", end)) if text}
    print_scorecard(_call("GET", f"/v1/units/{quote(unit, safe='')}/scorecard", params=asked))


@app.command()
def rollback(task: str, unit: UnitName, expected: Expected = None, note: Note = None) -> None:
    """Go back to the version that was live before."""
    version = _change("POST", unit, task, "rollback", expected, note=note)["version"]
    print(f"{unit} {task}: {version} is live.")


@app.command()
def withdraw(task: str, unit: UnitName, expected: Expected = None, note: Note = None) -> None:
    """Take the live version out of service. The task gives no answer until one is promoted."""
    version = _change("DELETE", unit, task, "live", expected, note=note)["version"]
    print(f"{unit} {task}: {f'{version} is withdrawn, and ' if version else ''}no version is live.")


@app.command("list")
def list_versions(unit: UnitName, task: Annotated[str | None, typer.Argument()] = None) -> None:
    """List versions with their first score, and who changed what when."""
    from tuyere_models.runtime.bundle import Score

    tasks = {each["name"]: each["tasks"] for each in _call("GET", "/v1/units")}
    if unit not in tasks:
        raise InputError(f"the service has no unit {unit}; it has {', '.join(tasks)}")
    versions, history, faults = [], [], []
    for name in [task] if task else tasks[unit]:
        listed = _call("GET", _path(unit, name))
        for each in listed["versions"]:
            state = " ".join(role for role in ("live", "shadow") if each["version"] == listed[role])
            if any(each["version"] == failed["version"] for failed in listed["not_loaded"]):
                state += " (not loaded)"
            named = (each["version"], state, each["method"], each["trained_on"])
            scores = [Score(**score) for score in each["scores"][:1]]
            versions.append((name, *named, *(t for s in scores for t in (s.measure, *s.shown))))
        faults += [
            f"{name} {each['version']} could not be loaded on {each['workers']} of "
            f"{listed['workers']} workers: {each['message'].rstrip('.')}. Meanwhile "
            f"{each['answering'] or 'no version'} answers in its place."
            for each in listed["not_loaded"]
        ]
        history += [
            (name, each["time"], each["who"], each["action"], each["version"], _note(each))
            for each in listed["history"]
        ]
    print_table(versions, ("Task", "Version", "", "Method", "Data", "Measure", "Model", "Naive"))
    print(*faults, "", sep="\n")
    print_table(history, ("Task", "When", "Who", "Action", "Version", "Note"))


def _tell_of_promotion(said: str, comparison: dict[str, Any] | None) -> None:
    """On standard error, since scripts read the versions from the output."""
    was_compared = comparison and comparison["live"]
    if was_compared or sys.stderr.isatty():
        with redirect_stdout(sys.stderr):
            print(said)
            _print_comparison(comparison if was_compared else None)


def _print_comparison(comparison: dict[str, Any] | None) -> None:
    if comparison:
        print(comparison["message"])
        measures, who = {"mae": "MAE", "wrong": "Wrong, %"}, ("candidate", "live", "naive")
        if rows := [
            (s["target"], str(s["rows"]), measures[s["measure"]], *(f"{s[n]:.4g}" for n in who))
            for s in comparison["scores"]
        ]:
            print_table(rows, ("Target", "Rows", "Measure", *map(str.title, who)))


def _note(change: dict[str, Any]) -> str:
    note: str = change["note"] or ""
    return f"{note} (overrode: {change['overrode']})" if change["overrode"] else note


def _path(unit: str, task: str) -> str:
    return f"/v1/units/{quote(unit, safe='')}/models/{quote(task, safe='')}"


def _change(
    method: str, unit: str, task: str, route: str, expected: str | None, **fields: str | None
) -> Any:
    query = {} if expected is None else {"expected": expected}
    body = {name: text for name, text in fields.items() if text is not None} or None
    return _call(method, f"{_path(unit, task)}/{route}", params=query, json=body)


def _call(method: str, path: str, **body: Any) -> Any:
    import httpx

    settings = Settings()
    key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
    if not (key and key.isascii() and key.isprintable()):
        raise InputError("set TUYERE_API_KEY to a key from `tuyere keys create`")
    try:
        url, headers = settings.url.rstrip("/") + path, {"Authorization": f"Bearer {key}"}
        # With a transport of its own, httpx reads SSL_CERT_FILE but takes no proxy from the
        # environment. Such a proxy is meant for the internet, and would be shown the key.
        with httpx.Client(transport=httpx.HTTPTransport(), timeout=120) as client:
            reply = client.request(method, url, headers=headers, **body)
        content = reply.json()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise InputError(
            f"no Tuyere answers at {settings.url} ({error}): start `tuyere serve`, or set "
            "TUYERE_URL to its address"
        ) from None
    if reply.is_error:
        said = content.get("detail", reply.reason_phrase).replace("`override`", "--override")
        raise InputError(f"{said} (HTTP {reply.status_code})")
    return content
