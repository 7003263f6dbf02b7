"""A scorecard as tables in the terminal."""

from collections.abc import Iterator
from typing import Any

from tuyere.cli.terminal import print_table

_FIGURES = {"mae": "MAE", "bias": "Bias", "hit_rate": "Hits, %", "coverage": "Coverage, %"}


def print_scorecard(scorecard: dict[str, Any]) -> None:
    print(f"{scorecard['unit']}, {scorecard['from']} to {scorecard['to']}")
    for task, own in scorecard["tasks"].items():
        if not own["live"] + own["shadow"]:
            print(f"\n{task}: the ledger has no answer.")
        for role in ("live", "shadow"):
            for card in own[role]:
                _print_card(f"{task}, {role}", card, own["naive"])
        if retraining := own["retraining"]:
            print(f"\n{task}, {retraining['version']}: {retraining['message']}")
            if retraining["command"]:
                print(f"To train it again   {retraining['command']}")


def _print_card(title: str, card: dict[str, Any], naive: str | None) -> None:
    reasons = ", ".join(f"{code} {count}" for code, count in card["reasons"].items())
    data = card["trained_on"].replace("_", " ")
    print(f"\n{title}: {card['version']}, {card['method']}, trained on {data} data")
    print(f"Answers: {card['answers']}, of which {card['withheld']:g} % withheld", end="")
    print(f" ({reasons})." if reasons else ".", f"Naive is {naive}." if naive else "")
    if rows := list(_rows(card.get("against_live") or card["scores"])):
        print_table(rows, ("Target", "Rows", "", *_FIGURES.values()))
    elif naive:
        print("None of its answers can be checked yet.")
    for each in card["drift"]:
        if each["drifted"]:
            print(
                f"Drift: {each['signal']} is about {each['median']:.4g}, and was mostly "
                f"{each['training_low']:.4g} to {each['training_high']:.4g} in training; "
                f"{each['outside']:g} % of its values are outside all that training saw."
            )


def _rows(scores: list[dict[str, Any]]) -> Iterator[list[str]]:
    for score in scores:
        for who in ("model", "shadow", "live", "naive"):
            if who in score:
                figures = (score[who][name] for name in _FIGURES)
                shown = ["" if figure is None else f"{figure:.4g}" for figure in figures]
                yield [score["target"], str(score["rows"]), who, *shown]
