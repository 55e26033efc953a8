import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.notes.tokens import BOUNDARY, DATE, TIME, number_value, tokenise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BUN 24.0 (H)", "bun 24.0 h"),
        ("creatinine .7 (L)", "creatinine .7 l"),
        ("BUN/Cr: 24/1.2", "bun cr 24 1.2"),
        ("BP 120/80, Cr1.2", "bp 120 80 cr 1.2"),
        ("on 3/4/21, 03-04-2021, 2021-03-04, 4.3.2021, 3/2021", "on" + " _date_" * 5),
        ("March 4th, 2021 and 4 Mar 2021 and may 2020", "_date_ and _date_ and _date_"),
        ("may 20 mg help", "may 20 mg help"),
        ("at 8:05 pm or 20:05:59", "at _time_ or _time_"),
        ("Well.\r\n\r\n- Next! Then", "well _stop_ next _stop_ then"),
        ("It was 12. 5 more", "it was 12 _stop_ 5 more"),
        ("Value.\n.7", "value _stop_ .7"),
        ("platelets 250,000 and 1,2", "platelets 250,000 and 1 2"),
        ("Doesn’t smoke", "doesn't smoke"),
        ("_date_ BUN _unk_", "_date_ bun unk"),
        ("İİ BUN", "i̇i̇ bun"),
        ("(), -", ""),
    ],
)
def test_tokens(text, expected):
    assert tokenise(text).words == tuple(expected.split())


PIECES = st.sampled_from([*"0123456789/.:,- \n_'İẞΣ²٣", "BUN", "May ", "2020", " pm", "3/4/21"])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(PIECES | st.characters(), max_size=30).map("".join))
def test_every_token_keeps_its_span(text):
    words, spans, numbers, cut = tokenise(text)
    assert not cut
    assert (np.diff([0, *spans.flat, len(text)]) >= 0).all()
    covered = set()
    for word, (start, end) in zip(words, spans, strict=True):
        covered.update(range(start, end))
        if word not in (DATE, TIME, BOUNDARY):
            assert text[start:end].lower().replace("’", "'") == word
    assert covered >= {i for i, character in enumerate(text) if character.isalnum()}
    assert all(number_value(words[at]) >= 0 for at in numbers)


@pytest.mark.parametrize(("limit", "cut"), [(2, True), (3, False), (4, False)])
def test_a_long_note_is_cut(limit, cut):
    tokens = tokenise("one two three )", limit)
    assert (tokens.words, tokens.cut) == (("one", "two", "three")[:limit], cut)


@pytest.mark.parametrize("unit", ["1", "/", "11111111/", ". ", "1,000"])
def test_a_hostile_megabyte_finishes(unit):
    """Quadratic matching would take hours."""
    text = unit * (1_000_000 // len(unit))
    assert not tokenise.__wrapped__(text, len(text)).cut
