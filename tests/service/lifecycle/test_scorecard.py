from tuyere.lifecycle import scorecard
from tuyere_models.scoring.entry import Entry
from tuyere_models.scoring.scorer import Scorer


def test_drift_keeps_an_even_share_of_very_many_entries(monkeypatch):
    monkeypatch.setattr(scorecard, "_MAX_INPUT_ROWS", 10)
    tally, withheld = scorecard.Tally(0), {"reason": {"code": "dark"}}
    for n in range(1, 101):
        tally.add(Entry(n, "v", withheld, n, basis={"inputs": {"red": n}}), Scorer())
    assert (tally.answers, list(tally.inputs["red"])) == (100, list(range(16, 101, 16)))
