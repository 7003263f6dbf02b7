"""The three routes of any task that advises: its answer, a decision on it, and their log."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from tuyere.advice.decisions import Decisions
from tuyere.advice.effects import decision_log, decision_row
from tuyere.advice.rules import AdviceRules
from tuyere.api import parts
from tuyere.api.access import Anyone, Operator
from tuyere.api.bodies import JsonReply, body_docs, read_json
from tuyere.api.schemas.advice import DecisionIn
from tuyere.api.schemas.replies import Answer, Reply
from tuyere.api.schemas.requests import At
from tuyere.inference.entries import Envelope
from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, SECOND, iso

_USUAL_SPAN = 90 * DAY
_EXAMPLE = {"decision": "rejected", "note": "Wet coke tonight."}
_Since = Annotated[str | None, Query(alias="from", description="By default 90 days ago")]


class _Checked(NamedTuple):
    asked: Envelope  # as the model gave it
    models: object  # those that were loaded
    checked: Envelope


@dataclass(frozen=True)
class AdviceRoutes:
    """A task's shapes, for the API docs. `decision` has a field with the name of its setting."""

    rules: type[AdviceRules]
    result: type[Reply]
    decision: type[DecisionIn]
    decided: type[Reply]
    log: type[Reply]

    def add_to(self, router: APIRouter, name: str, about: str, prefix: str = "") -> None:
        """Adds GET /NAME; and below `prefix`, /recommendations/{id}/decision and /decisions."""
        newest: dict[tuple[Slot, bool], _Checked] = {}

        async def of_unit(
            call: Anyone, past: parts.History, registry: parts.Registry, answering: parts.Answering
        ) -> Decisions:
            rules = self.rules(call.slot(self.rules.task), past, registry)
            return Decisions(rules, answering, call.now)

        async def answer(
            call: Anyone, decisions: Annotated[Decisions, Depends(of_unit)], at: At = None
        ) -> Response:
            rules, writes = decisions.rules, call.key.role.may_write
            asked = await decisions.answering.ask_stored(rules.slot, call.time_if_given(at, "at"))
            models, last = rules.registry.loaded, newest.get((rules.slot, writes))
            # Requests as of now share an answer for up to a second, and so its check for upsets.
            if last and last.asked is asked and last.models is models:
                return JsonReply(last.checked)
            check = decisions.offered if writes else decisions.standing
            checked = await run_in_threadpool(check, asked)
            if at is None:
                newest[rules.slot, writes] = _Checked(asked, models, checked)
            return JsonReply(checked)

        async def decide(
            call: Operator,
            decisions: Annotated[Decisions, Depends(of_unit)],
            request: Request,
            id: Annotated[str, Path(pattern=r"^[\w-]{1,64}$")],
        ) -> Response:
            """Log a decision. That changes nothing in the plant, and counts nothing as applied."""
            sent = await read_json(request, self.decision)
            setting = sent.model_dump()[self.rules.setting]

            def keep() -> Response:
                event = decisions.decide(id, call.key.name, sent.decision, setting, sent.note)
                return JsonReply(decision_row(decisions.rules, event, call.now()))

            return await run_in_threadpool(keep)

        def log(
            call: Anyone,
            decisions: Annotated[Decisions, Depends(of_unit)],
            start: _Since = None,
            to: At = None,
            limit: Annotated[int, Query(ge=1, le=2000, description="The newest are kept")] = 500,
        ) -> Response:
            """Decisions with what followed, oldest first, and the pooled effects."""
            # Decisions of one instant are a millisecond apart, so they may lie ahead of the clock.
            span = call.span(start, to or iso(call.now() + SECOND), _USUAL_SPAN)
            keep = call.key.role.may_write
            return JsonReply(decision_log(decisions.rules, *span, limit, call.now(), keep))

        def add(method: str, path: str, route: Callable[..., Any], **docs: Any) -> None:
            words = path.replace("/recommendations/{id}", "").replace("-", "/").split("/")
            named = method.lower() + "_".join(words)  # as the API docs and the metrics show it
            router.add_api_route(
                path, route, methods=[method], name=named, tags=["Answers"], **docs
            )

        shape = Answer[self.result]  # type: ignore[name-defined]
        add("GET", f"/{name}", answer, response_model=shape, description=about)
        body = body_docs(self.decision, _EXAMPLE)
        path = f"{prefix}/recommendations/{{id}}/decision"
        add("POST", path, decide, response_model=self.decided, openapi_extra=body)
        add("GET", f"{prefix}/decisions", log, response_model=self.log)
