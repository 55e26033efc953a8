import pytest

from lib.data.study import Variable
from lib.report.people import looks_like_people


@pytest.mark.parametrize(
    ("name", "levels", "expected"),
    [
        ("Lead_Surgeon", ["Ash", "Birch"], True),
        ("anesthesiologist_id", None, True),
        ("OperatedBy", ["1", "2"], True),
        ("x", ["Mr Ash", "locum"], True),
        ("x", ["J. Ash", "K.L. Birch", "other"], True),
        ("x", ["Ash, J", "Birch K"], True),
        ("x", ["JA", "KLB", "M.C."], True),
        ("x", ["Jane Ash", "Kofi O'Birch"], True),
        ("x", ["Smith", "Patel", "Okafor", "Nguyen", "Ward"], True),
        ("x", ["SMITH", "WHITE", "BROWN", "other"], True),
        ("x", ["moorjani", "catarino", "jenkins", "nashef"], True),
        ("x", ["Tanaka", "Sato"], True),
        ("x", ["O'Brien", "de Vries", "Müller"], True),
        ("unit_lead", ["Okafor"], True),
        ("x", ["White", "Black", "Asian", "Other"], False),
        ("x", ["Good", "Fair", "Poor"], False),
        ("x", ["Elective", "Urgent", "Salvage"], False),
        ("x", ["Colon", "Kidney", "Lung"], False),
        ("ward", ["Nightingale", "Fleming", "Lister"], False),
        ("root_procedure", ["Ross", "David", "Bentall"], False),
        ("sex", ["M", "F"], False),
        ("operation", ["CABG", "AVR", "MVR"], False),
        ("operation", ["Aortic Valve", "Mitral Valve"], False),
        ("nyha", ["I", "II", "III", "IV"], False),
        ("drain_output", None, False),
        ("confirmed", ["Private", "Medicare"], False),
    ],
)
def test_people_are_known_by_the_heading_or_the_levels(name, levels, expected):
    assert looks_like_people(name, Variable(levels=levels)) is expected


def test_a_label_may_name_the_role():
    assert looks_like_people("v12", Variable(label="Consultant in charge"))
