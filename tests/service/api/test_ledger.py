import pytest

from tuyere.storage.models import Slot
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.scoring.entry import Entry

PATH = "/eaf1/ledger/tap-temperature"


@pytest.mark.parametrize(
    ("limit", "page_bytes", "lengths"),
    [(3, 10**6, [3, 3, 1]), (7, 10**6, [7]), (7, 150, [2, 2, 2, 1])],
)
def test_pages_lose_and_repeat_no_entry_of_one_instant_while_the_clock_goes_on(
    api, clock, monkeypatch, limit, page_bytes, lengths
):
    def record(heat, at):
        entry = Entry(at, "v", {"said": "x" * 90}, at, heat)
        api.service.ledger.record(Slot("eaf1", "tap-temperature"), entry)

    monkeypatch.setattr("tuyere.storage.ledger.PAGE_BYTES", page_bytes)
    for heat in "abcdefg":
        record(heat, clock.now - HOUR)
    record("after the span", clock.now + HOUR)
    pages = [api.get(PATH, params={"limit": limit}).json()]
    clock.now += 2 * DAY
    while cursor := pages[-1]["next"]:
        pages.append(api.get(PATH, params={"limit": limit, "cursor": cursor}).json())
    assert [len(page["entries"]) for page in pages] == lengths
    assert sorted(each["subject"] for page in pages for each in page["entries"]) == list("abcdefg")


@pytest.mark.parametrize("cursor", ["", "null", "1_2_3", "1_2_3_4_g", f"{10**19}_2_3_4_"])
def test_a_cursor_that_no_reply_gave_is_refused(api, cursor):
    problem = api.get(PATH, params={"cursor": cursor}).json()
    assert (problem["status"], problem["field"]) == (422, "cursor")
