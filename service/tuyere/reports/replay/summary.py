"""The head of the report: a verdict on each task in plain words, and then its figures."""

from collections.abc import Iterator, Mapping, Sequence

from tuyere.reports.replay import silence
from tuyere.reports.replay.answers import Answers
from tuyere.reports.replay.findings import Findings, Replayed, Verdict
from tuyere.reports.replay.markup import Content, Html, element, section
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import DAY, UNDATED_START

_WARM_UP = DAY  # a model can answer from the first hours of its records, and learns from later ones

Notes = Mapping[str | None, Sequence[str]]  # by task


def in_short(replayed: Replayed, findings: Mapping[str, Sequence[Findings]], notes: Notes) -> Html:
    tasks = []
    for task, models in replayed.tasks.items():
        lines: list[Content] = [_verdicts(replayed, answers, findings[task]) for answers in models]
        compared = [sentence for each in findings[task] for sentence in each.compared]
        lines += [_paragraph(compared, "compared")] * bool(compared)
        noted = [*(note for each in findings[task] for note in each.notes), *notes.get(task, ())]
        lines += [_paragraph(noted, "quiet")] * bool(noted)
        tasks.append(element("div.task", element("h3", Name(task)), element("div", lines)))
    for name, said in notes.items():
        if name is not None and name not in replayed.tasks:
            badge = element("span.badge.plain", Message("Not tried"))
            line = element("div", element("div.verdict", element("div", badge), _paragraph(said)))
            tasks.append(element("div.task", element("h3", Name(name)), line))
    about = Message(
        "Each task is measured against a naive answer, which needs no model. Only times that the "
        "model was not trained on are scored."
    )
    nothing = Message("No model gave an answer in this span.")
    opening = element("p", about if replayed.tasks else nothing)
    return section("summary", Message("In short"), opening, tasks)


def _verdicts(replayed: Replayed, answers: Answers, findings: Sequence[Findings]) -> Iterator[Html]:
    found = [each.verdicts[answers] for each in findings if answers in each.verdicts]
    (verdict, said), *others = found or [(Verdict.UNSCORED, [_why_unscored(replayed, answers)])]
    is_named = len(replayed.tasks[answers.manifest.task]) > 1
    lead = element("div", verdict.badge, element("small", answers.label) if is_named else None)
    lines = _paragraph([*said, *_cautions(replayed, answers)]), silence.how_often(replayed, answers)
    yield element("div.verdict", lead, element("div", lines))
    for verdict, said in others:
        yield element("div.verdict", element("div", verdict.badge), _paragraph(said))


def _why_unscored(replayed: Replayed, answers: Answers) -> str:
    if answers.code.all():
        return Message("It gave no answer.")
    if answers.scorer.naive is None:
        return Message("No stored data can prove this task's answers right or wrong.")
    if not replayed.is_unseen(answers.manifest.task, answers.at[answers.code == 0]).any():
        return Message(
            "All its answers are from a time that was used in training, so they prove nothing. "
            "Replay a later span, or train on an earlier one."
        )
    return Message("The records hold no outcome to check its answers against.")


def _cautions(replayed: Replayed, answers: Answers) -> Iterator[str]:
    if answers.manifest.trained_on == "plant_and_simulated":
        yield Message("This model rests mostly on the simulator, and less on these records.")
    if answers.manifest.trained_on == "simulated":
        yield Message("This model was trained on simulated data.")
    elif answers.scorer.naive and _is_from_undated(replayed, answers):
        yield Message(
            "It was trained on a table without times. If those rows are among these records, they "
            "are scored too, and flatter it."
        )
    elif (replayed.counted(answers) & (answers.at < answers.learned[0] - _WARM_UP)).any():
        yield Message("It was trained on later data than it is scored on, which may flatter it.")


def _is_from_undated(replayed: Replayed, answers: Answers) -> bool:
    """Such a table is given times from a year long before any plant's records."""
    (first, last), year = answers.learned, 366 * DAY
    return 0 <= first - UNDATED_START < year < replayed.start - last


def figures(replayed: Replayed, findings: Mapping[str, Sequence[Findings]]) -> Content:
    tasks = [
        (
            element("h3", Name(task)),
            [element("p.quiet", _about(replayed, answers)) for answers in models],
            [each.details for each in findings[task]],
            silence.why(replayed, task),
        )
        for task, models in replayed.tasks.items()
    ]
    return section("figures", Message("The figures"), tasks) if tasks else None


def _about(replayed: Replayed, answers: Answers) -> str:
    first, last = map(replayed.time, answers.learned)
    manifest = answers.manifest
    return Message(
        "Model {} ({}) was trained on the records of {} from {} to {}.",
        answers.label,
        manifest.method,
        manifest.provenance.unit,
        first,
        last,
    )


def _paragraph(said: Sequence[str], kind: str = "") -> Html:
    """Each sentence stands on a line of its own."""
    return element(f"div.lines{kind and '.'}{kind}", (element("p", each) for each in said))
