"""The plant's own changes of matrix, each with what followed."""

from collections.abc import Iterator

from tuyere.reports.matrix_effects import matrix_effects
from tuyere.reports.replay.answers import Answers
from tuyere.reports.replay.findings import Replayed
from tuyere.reports.replay.markup import Content, Html, element, section, table
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.messages import Message
from tuyere_models.core.times import DAY
from tuyere_models.data.history import Series
from tuyere_models.effects.hours import ReadGrades
from tuyere_models.effects.measures import MEASURES, UPSET, Figure, Measure
from tuyere_models.plant.signals import GRADE

_GRADED_BY = {
    "plant": Message("The plant's own grades"),
    "ledger": Message("Tuyere's grades at the time"),
    "replay": Message("The replayed grades"),
}


def matrices_section(replayed: Replayed, past: UnitHistory, start: int) -> Html | None:
    """`start` may be before the replay's, since no model is judged here."""
    if not past.unit.has_matrices:
        return None
    models = (each for models in replayed.tasks.values() for each in models)
    grader = next((each for each in models if GRADE in each.fields), None)
    graders = {"replay": _grades_of(grader)} if grader else {}
    last = max(past.span() or [replayed.end])
    if not (found := matrix_effects(past, start, replayed.end, last, None, graders)):
        return None
    shown = [name for name in MEASURES if any(name in effect.figures for _, effect in found)]
    rows = [
        [
            (
                element("p", _when(replayed, change.time)),
                (element("p", each) for each in change.description),
                element("p", element("b", effect.message)),
                (element("p.mark", each.message) for each in effect.confounders),
            ),
            *(_cell(MEASURES[name], effect.figures.get(name)) for name in shown),
        ]
        for change, effect in found
    ]
    headings = [
        Message("Change of matrix"),
        *((MEASURES[name].label, element("small", MEASURES[name].unit)) for name in shown),
    ]
    about = Message(
        "Each change is judged by the means of the day before it, and of the day that begins 8 "
        "hours after it. The usual wander is the same difference at times with no change: 1 in 20 "
        "of those goes beyond it. The pressure drop is taken at equal blast, and wall heat is the "
        "rise of the cooling water."
    )
    sources = dict.fromkeys(effect.grades.source for _, effect in found if effect.grades)
    graded = (
        element("p.quiet", Message("{}: {}", MEASURES[UPSET].label, _GRADED_BY[each]))
        for each in sources
    )
    title = Message("Changes of matrix, and what followed")
    return section(
        "matrices", title, element("p", about), table(headings, rows, "matrices"), graded
    )


def _when(replayed: Replayed, at: int) -> Html:
    if at < replayed.start:
        return element("time", replayed.time(at))
    return replayed.link(at, around=2 * DAY)


def _grades_of(answers: Answers) -> ReadGrades:
    def read(start: int, end: int) -> Series:
        rows = slice(*answers.at.searchsorted([start, end + 1]))
        return Series(answers.at[rows], answers.fields[GRADE][rows])

    return read


def _cell(measure: Measure, figure: Figure | None) -> Iterator[Content]:
    if figure is None or figure.before is figure.after is None:
        yield "–"
        return
    if figure.change is not None:
        kind = "b" if figure.verdict == "beyond" else "span"
        yield element(f"{kind}.change", measure.shown(figure.change, signed=True))
    means = ("–" if each is None else measure.shown(each) for each in (figure.before, figure.after))
    yield element("small", " → ".join(means))
    if figure.wander is not None:
        size = measure.shown(figure.wander)
        if figure.verdict == "beyond":
            yield element("span.badge.doubt", Message("Beyond ±{}", size))
        else:
            yield element("small", Message("Within ±{}", size))
