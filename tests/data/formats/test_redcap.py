import pytest

from lib.data.read import read_table
from lib.errors import InputError
from tests.loading import load_unchecked

RAW = """study_no,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,sex,weight,\
urea,lactate,death,visit_complete
7,preop_arm_1,,,f,70,5,,,2
9,preop_arm_2,,,m,80,,,,0
7,preop_arm_1,labs,1,,,,1.5,,
7,preop_arm_1,labs,2,,,,2.5,,
7,day30_arm_1,,,f,68,,,1,1
9,day30_arm_2,,,,,9,,0,2
"""
LABELLED = (
    RAW.replace("redcap_event_name", "Event Name")
    .replace("redcap_repeat_instrument", "Repeat Instrument")
    .replace("redcap_repeat_instance", "Repeat Instance")
    .replace("visit_complete", "Complete?")
    .replace("_arm_1", " (Arm 1: On pump)")
    .replace("_arm_2", " (Arm 2: Off pump)")
)
THROUGH_R = RAW.replace(",,", ",NA,").replace(",,", ",NA,")


@pytest.mark.parametrize("export", [RAW, LABELLED, THROUGH_R], ids=["raw", "labelled", "R"])
def test_a_record_has_one_row_and_a_column_with_several_values_is_named(save, export):
    table = read_table(save(export), ["death"])
    assert table.key == "study_no"
    assert table.cells.to_dict("split") == {
        "index": [2, 3],
        "columns": ["study_no", "sex", "death"],
        "data": [["7", "f", "1"], ["9", "m", "0"]],
    }
    problems = {"weight": "more than one", "lactate": "more than one", "urea": "from one event"}
    assert table.ambiguous.keys() == problems.keys()
    for name, problem in problems.items():
        with pytest.raises(InputError, match=f"{name}.*{problem}.*exclude"):
            table.column(name)


def test_the_rows_can_be_kept_apart(save):
    table = read_table(save(RAW), ["redcap_event_name"])
    assert (len(table), table.key) == (6, None)
    assert table.text("redcap_event_name").iloc[-1] == "day30_arm_2"


def test_rows_are_not_merged_by_a_first_column_that_is_no_id(save):
    with pytest.raises(InputError, match="id as the first column"):
        read_table(save("sex,no,redcap_event_name\nf,1,preop\nf,2,preop\n"))


def test_other_tables_are_left_alone(save):
    assert len(read_table(save("id,event_name,x\n1,a,1\n1,b,\n"))) == 2
    assert "graft_complete" in read_table(save("record_id,graft_complete\n1,0\n2,1\n")).cells


def test_a_records_dated_notes_share_its_date_and_outcome(study_of):
    table = (
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,surgery,death,written,note\n"
        "1,,,2024-03-10,1,,\n1,notes,1,,,2024-03-01,early\n1,notes,2,,,2024-03-08,latest\n"
        "1,notes,3,,,2024-03-15,after\n2,,,2024-03-05,0,,\n2,notes,1,,,2024-03-01,only\n"
        "3,,,2024-03-05,0,,\n2,notes,2,,,2024-02-28,\n2,notes,3,,,2024-02-27,NA\n"
    )
    study = study_of(table, id="record_id", text="note", date="surgery", note_date="written")
    cohort = load_unchecked(study).development
    assert cohort.ids.tolist() == ["1", "2"]
    assert cohort.data["text"].tolist() == ["latest", "only"]
    assert cohort.outcomes["death"].tolist() == [1, 0]


def test_a_labelled_report_may_have_only_its_events_to_show_what_it_is(save):
    table = read_table(save("Study Number,Event Name,age,death\n7,Pre-op,61,\n7,Day 30,,1\n"))
    assert table.cells.to_numpy().tolist() == [["7", "61", "1"]]
