"""What an advising task advised. The records cannot show if it was right."""

from collections.abc import Iterator

import numpy as np

from tuyere.reports.replay.answers import Answers
from tuyere.reports.replay.findings import Findings, Replayed, Verdict
from tuyere.reports.replay.markup import Content, Html, element, section, table
from tuyere.reports.replay.words import share
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import DAY, duration

_MAX_REMARKS = 3


def advice_findings(replayed: Replayed, task: str) -> Findings:
    advisers = [answers for answers in replayed.tasks[task] if answers.actions]
    findings = Findings({each: (Verdict.UNSCORED, list(_in_words(each))) for each in advisers})
    for answers in replayed.tasks[task]:
        for remark, count in answers.remarks.most_common(_MAX_REMARKS):
            said = Message("In {} of its answers: {}", share(count / len(answers.at)), remark)
            named = len(replayed.tasks[task]) > 1
            findings.notes.append(Message("{}: {}", answers.label, said) if named else said)
    return findings


def _in_words(answers: Answers) -> Iterator[str]:
    counts, without = answers.actions, answers.unadvised
    advised = counts.total() - sum(counts[code] for code in without)
    changes = share((advised - counts["hold"]) / (advised or 1))
    if without:
        commonest = without[max(without, key=counts.__getitem__)]
        yield Message(
            "{} of its forecasts came without advice. The commonest reason: “{}”",
            share(1 - advised / counts.total()),
            commonest,
        )
    if not advised:
        return
    if not answers.advice:
        yield Message("It always advised to hold.")
    elif without:
        yield Message(
            "Of the advice that it gave, {} was to change, and the rest to hold.", changes
        )
    else:
        yield Message("It advised a change in {} of its answers, and to hold in the rest.", changes)
    yield Message("The records cannot show what following it would have gained.")


def advice_sections(replayed: Replayed) -> Iterator[Html]:
    for task, models in replayed.tasks.items():
        found = [(advice, answers) for answers in models for advice in answers.advice.values()]
        named, rows = len(models) > 1, []
        for advice, answers in sorted(found, key=lambda each: -each[0].answers):
            stood = duration(advice.answers * (answers.manifest.step or 0))
            said = element("b", advice.reasons[0]), [(" ", each) for each in advice.reasons[1:]]
            times = (_when(replayed, answers, at) for at in (advice.first, advice.last))
            rows.append([*times, *[answers.label] * named, stood, said])
        if rows:
            headings = [
                Message("First advised"),
                Message("Last advised"),
                *[Message("Model")] * named,
                Message("In all"),
                Message("What Tuyere said"),
            ]
            about = Message(
                "Each is a step from what the plant was really doing, with the reasons that were "
                "first given for it. The gains are the model's own estimates."
            )
            title, listed = (
                Message("{}: the changes advised", Name(task)),
                table(headings, rows, "advice"),
            )
            yield section(f"advice-{task}", title, element("p", about), listed)


def _when(replayed: Replayed, answers: Answers, at: int) -> Content:
    seen = element("small", Message("Trained on")) if answers.has_learned(np.array(at)) else None
    return replayed.link(at, around=DAY), seen
