"""The keys that say how an export is written."""

import pytest

from tests.exports import proposal_for, proposed, table
from tests.models.proposal.styles import TOP, T


@pytest.mark.parametrize(
    ("form", "start"),
    [
        ("%d/%m/%Y %H:%M", "2024-03-13"),
        ("%d.%m.%Y %H:%M:%S", "2024-03-01"),
        # No day is past the 12th, but in another order the rows would be months apart.
        ("%m/%d/%Y %I:%M %p", "2024-03-01"),
        ("%d-%m-%y %H:%M", "2024-03-01"),
    ],
)
def test_the_time_column_and_its_format_are_written(form, start):
    _, unit = proposed(table({"Si": T["si"]}, "When", form, "20min", start).to_csv(index=False))
    assert (unit.time_column, unit.time_format) == (("when",), form)


def test_one_days_dates_leave_the_order_open():
    content = table({"Si": T["si"]}, form="%d/%m/%Y %H:%M", start="2024-03-04").to_csv(index=False)
    proposal = proposal_for(content)
    assert '\n# time_format = "%d/%m/%Y %H:%M"' in proposal.text
    assert '\n# time_format = "%m/%d/%Y %H:%M"' in proposal.text
    assert "`time_format`" in proposal.lacks["silicon"][0]


def test_two_times_that_nothing_ranks_are_both_candidates():
    rows = table({"Si": T["si"]}, "Alpha")
    rows.insert(1, "Beta", table({"x": TOP}, start="2024-03-13 00:40")["Time"])
    text, unit = proposed(rows.to_csv(index=False))
    assert not unit.time_column and "si" in unit.signals
    assert '# time_column = "Alpha"' in text and '# time_column = "Beta"' in text


@pytest.mark.parametrize(
    ("good", "bad", "scheme"),
    [(192, 0, "opc_da"), (0, 2**31, "opc_ua"), (0, 0, None), (1, 0, None)],
)
def test_a_quality_scheme_is_written_only_if_its_codes_tell(good, bad, scheme):
    codes = [bad] + [good] * (len(TOP) - 1)
    rows = table({"Tag": "Top pressure", "Value": TOP, "Quality": codes})
    text, unit = proposed(rows.to_csv(index=False))
    assert unit.quality == scheme and "quality = " in text and "top_pressure" in unit.signals


def test_casts_without_times_can_train_silicon():
    proposal = proposal_for(T["si"].rename("硅").to_frame().assign(S=T["s"]).to_csv(index=False))
    assert proposal.lacks["silicon"] == [] and "count as consecutive" in proposal.text


def test_the_cast_period_is_as_long_as_the_time_between_assays():
    assert (
        '\ncast_period = "4h"' in proposed(table({"Si": T["si"]}, step="4h").to_csv(index=False))[0]
    )


def test_a_unit_that_depends_on_an_open_decimal_mark_is_unsure():
    rows = table({"Top P": [f"1,5{n}0" for n in range(10)], "Blast T": range(1100, 1110)})
    text, unit = proposed(rows.to_csv(index=False))
    assert [*unit.signals] == ["blast_temperature"] and '# decimal = ","' in text
