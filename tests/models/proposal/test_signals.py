"""Which columns become which signals, in which units."""

import pytest

from tests.exports import proposed, table, verdicts
from tests.models.proposal.styles import STYLES, T


@pytest.mark.parametrize("style", STYLES)
def test_what_the_evidence_shows_is_found_and_nothing_is_wrong(style):
    columns, expected = STYLES[style]
    content = table(columns).to_csv(index=False)
    text, unit = proposed(content)
    assert verdicts(content, unit, T) == dict.fromkeys(expected.split(), True), text
