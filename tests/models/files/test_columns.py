from hypothesis import given
from hypothesis import strategies as st

from tuyere_models.files.columns import cell_text, text_cell


@given(st.text("'=+-@a1 "))
def test_any_text_survives_being_made_safe(text):
    assert cell_text(text_cell(text)) == text.strip()
    assert not text_cell(text).strip().startswith(tuple("=+-@"))
