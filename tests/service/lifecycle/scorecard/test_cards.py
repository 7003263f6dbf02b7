from tuyere.lifecycle.scorecard import cards
from tuyere.lifecycle.scorecard.scorer import Claim, Scorer, Target
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.scoring.entry import Entry


def test_means_over_different_steps_are_not_compared():
    def said(span):
        return cards._settled([Claim(Target("x", "x", 1), 0, HOUR, 1, naive=0, truth=1, span=span)])

    assert list(cards._scores(shadow=said(MINUTE), live=said(MINUTE)))
    assert not list(cards._scores(shadow=said(HOUR), live=said(MINUTE)))


def test_drift_keeps_an_even_share_of_very_many_entries(monkeypatch):
    monkeypatch.setattr(cards, "_MAX_INPUT_ROWS", 10)
    tally, withheld = cards.Tally(0), {"reason": {"code": "dark"}}
    for n in range(1, 101):
        tally.add(Entry(n, "v", withheld, n, basis={"inputs": {"red": n}}), Scorer())
    assert (tally.answers, list(tally.inputs["red"])) == (100, list(range(16, 101, 16)))
