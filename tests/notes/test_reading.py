import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.notes import reading
from lib.notes.blend.numbers import find_numbers
from lib.notes.labs import LabReader
from lib.notes.reading import read, read_in_batches


def words(*texts):
    found = read(texts)
    return " ".join(found.words[i] for i in found.word)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No cardiogenic shock. Frail", "no ¬cardiogenic ¬shock frail"),
        ("Denies fever, chills or pain\r\nFrail", "denies ¬fever ¬chills ¬or ¬pain frail"),
        ("no fever but in shock", "no ¬fever but in shock"),
        ("She isn’t frail", "she not ¬frail"),
        (
            "Frail, cardiogenic shock: no\nDiabetes: yes",
            "frail ¬cardiogenic ¬shock no diabetes yes",
        ),
        ("Invasion not identified. Necrosis", "¬invasion not identified necrosis"),
        ("Shock was ruled out.", "¬shock ¬was ruled out"),
        ("Ruled in for NSTEMI", "ruled in for nstemi"),
        ("Lungs: no wheeze", "lungs no ¬wheeze"),
        ("no rise above 2", "no ¬rise ¬above 2"),
        ("pT3a, 1,500 mL, 1,5 cm, BE -4, Cr .8, 3-4", "pt 3 a 1500 ml 1.5 cm be -4 cr .8 3 4"),
        ("on 2021-03-04 at 08:15", "on _date_ at _date_"),
        ("a\0b a\0c -1 .5", "a b a c -1 .5"),
        ("Кардиогенный ШОК", "кардиогенный шок"),
        ("心源性休克", "心 源 性 休 克"),
        ("हृदय गति", "हृदय गति"),
        ("Cafe\u0301 CAFÉ\u00a0ﬁbrosis", "café café fibrosis"),
    ],
)
def test_words_numbers_and_negation(text, expected):
    assert words(text) == expected


def test_negation_does_not_reach_into_another_note():
    assert words("frail", "no", "shock", "denies any", "pain") == "frail no shock denies ¬any pain"


@given(st.lists(st.text() | st.text("no 1.,:-\n¬²½", max_size=12), max_size=4))
@settings(derandomize=True, max_examples=150, deadline=None)
def test_any_notes_read_together_as_they_do_alone(texts):
    assert words(*texts).split() == " ".join(map(words, texts)).split()
    found = read(texts)
    assert len(found.spans()) == len(found.word)
    assert len(found.values) == len(found.words)


def test_batches_hold_every_note_once(monkeypatch):
    monkeypatch.setattr(reading, "CHARACTERS_AT_ONCE", 10)
    texts = ["a" * 25, "", "b c", "d e f g h", "i"]
    batches = [batch.texts for batch in read_in_batches(texts)]
    assert len(batches) > 1
    assert [text for batch in batches for text in batch] == texts


def test_numbers_are_filed_under_their_neighbours_and_their_analyte():
    found = find_numbers(
        read(["Sodium level was 128, sodium 131. BP 120/80 mmHg", "7 Cr 177 µmol/L"]), LabReader()
    )
    sizes = found.set_index(["note", "key"])["size"].astype(float)
    assert sizes.round(1).to_dict() == {
        (0, "sodium #"): 131,
        (0, "# sodium"): 128,
        (0, "bp #"): 120,
        (0, "bp # #"): 80,
        (0, "# mmhg"): 80,
        (1, "# cr"): 7,
        (1, "cr #"): 177,
        (1, "# μmol"): 177,
        (1, "creatinine"): 2.0,
    }
