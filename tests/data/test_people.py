import pytest

from lib.data.people import looks_like_people
from lib.data.study import Variable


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
        ("x", ["Haverstock", "Oyelaran", "Brzezicki"], True),
        ("case_lead", ["HAVERSTOCK", "OYELARAN", "(rare values)"], True),
        ("mentor", ["haverstock", "oyelaran", "thatcher"], True),
        ("v12", ["js", "kb"], True),
        ("v12", ["J.S.", "M.R.", "K.L.B."], True),
        ("Chirurg", ["A", "B"], True),
        ("booking", ["Smith", "Haverstock"], True),
        ("operation", ["J. Ash", "K. Birch"], True),
        ("x", ["Bioprosthetic", "Mechanical", "Homograft"], False),
        ("x", ["CCU", "CSRU", "MICU", "SICU"], False),
        ("x", ["AS", "AR", "MS", "MR"], False),
        ("x", ["I21.0", "I25.1", "1", "2"], False),
        ("x", ["HFrEF", "HFpEF"], False),
        ("redcap_event_name", ["preop_arm_1", "pod3_arm_1"], False),
        ("prosthesis_name", ["Perimount", "Trifecta", "Inspiris"], False),
        ("ethnicity", ["Yoruba", "Igbo", "Hausa"], False),
        ("pacing", ["AAI", "VVI", "DDD"], False),
        ("sedation", ["Dexmedetomidine", "Propofol"], False),
        ("Dringlichkeit", ["elektiv", "dringlich", "Notfall"], False),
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


def test_a_label_or_a_unit_may_say_that_it_is_no_person():
    levels = ["Evolut", "Acurate", "Navitor"]
    assert looks_like_people("thv", Variable(levels=levels))
    assert not looks_like_people("thv", Variable(levels=levels, label="THV type"))
    assert not looks_like_people("sbp", Variable(label="Pressure (ambulance team)", unit="mmHg"))
