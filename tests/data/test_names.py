import pandas as pd
import pytest

from lib.data.names import mask_names


@pytest.mark.parametrize(
    ("note", "masked"),
    [
        ("Seen by Dr Okafor today", "Seen by Dr NAME today"),
        ("seen by dr. okafor today", "seen by dr. NAME today"),
        ("SURGEON: DR.OKAFOR", "SURGEON: DR.NAME"),
        ("Prof. J. R. van der Berg agrees", "Prof. J. R. NAME NAME NAME agrees"),
        ("Mrs Ann-Marie Müller is 80", "Mrs NAME-NAME NAME is 80"),
        ("Mr O'Brien's valve", "Mr NAME's valve"),
        ("Dr Okafor\nCreatinine 1.2", "Dr NAME\nCreatinine 1.2"),
        ("Severe MR with MS. Mild mr noted", "Severe MR with MS. Mild mr noted"),
        ("Drain out. Missed dialysis", "Drain out. Missed dialysis"),
    ],
)
def test_the_words_after_a_title_are_masked(note, masked):
    assert mask_names(pd.Series([note])).tolist() == [masked]


def test_a_name_is_masked_without_its_title_but_an_ordinary_word_is_not():
    notes = ["Dr White and Dr Okafor", "Surgeon: OKAFOR", *["Raised white cells"] * 10]
    masked = mask_names(pd.Series(notes)).tolist()
    assert masked[:3] == ["Dr NAME and Dr NAME", "Surgeon: NAME", "Raised white cells"]


def test_listed_names_are_masked_as_whole_words():
    masked = mask_names(pd.Series(["LEE, Jo: no bleeding"]), ["Jo Lee"])
    assert masked.tolist() == ["NAME, NAME: no bleeding"]
