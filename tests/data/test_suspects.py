"""Each sign, on simulated columns whose truth is known: it must fire, and must not cry wolf."""

import numpy as np
import pandas as pd
import pytest

from lib.data.checks import require_sound
from lib.data.suspects.names import timing_by_name
from lib.data.suspects.notes import beyond_the_papers_networks, cut_short, telling_phrase
from lib.data.suspects.numbers import odd_numbers
from lib.errors import InputError

ROWS = np.arange(300)


def creatinine(rng, rows):
    """In mg/dL, with a tail of kidney disease and 2% on dialysis."""
    kind = rng.random(rows)
    centre = np.where(kind < 0.02, 7, np.where(kind < 0.12, 1.8, 0.95))
    return (centre * rng.lognormal(0, 0.25, rows)).round(1)


HONEST = {
    "creatinine": creatinine,
    "troponin": lambda rng, n: np.maximum(rng.lognormal(-3, 2, n), 0.01).round(2),
    "age": lambda rng, n: rng.normal(67, 12, n).clip(18, 101).round(),
    "age in months": lambda rng, n: rng.exponential(45, n).round(),
    "saturation": lambda rng, n: (100 - rng.exponential(3, n)).round(),
    "base excess": lambda rng, n: rng.normal(0, 3, n).round(),
    "days waited": lambda rng, n: rng.exponential(40, n).round(),
    "admissions": lambda rng, n: rng.geometric(0.5, n) - 1.0,
    "clamp time": lambda rng, n: rng.normal(70, 18, n).clip(20).round() * (rng.random(n) > 0.1),
    "band": lambda rng, n: rng.integers(1, 10, n) * 1.0,
    "weight": lambda rng, n: rng.lognormal(4.35, 0.2, n).round(),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_columns_are_almost_never_refused(name):
    rng = np.random.default_rng(0)
    samples = [HONEST[name](rng, rows) for rows in [60, 200, 1000, 5000] * 25]
    refused = [any(not each.minor for each in odd_numbers(name, values)) for values in samples]
    assert sum(refused) <= 2


@pytest.mark.parametrize("share", [0.03, 0.2, 0.5, 0.9])
@pytest.mark.parametrize(
    ("make", "factor"),
    [
        (creatinine, 88.4),
        (lambda rng, n: rng.normal(13, 1.8, n).round(1), 10),
        (lambda rng, n: rng.normal(170, 9, n).round(), 1 / 2.54),
        (lambda rng, n: rng.normal(55, 10, n).round(), 0.01),
        (lambda rng, n: rng.lognormal(1.9, 0.3, n).round(1), 18),
    ],
    ids=["creatinine", "haemoglobin", "inches", "fraction", "glucose"],
)
def test_two_units_are_found_and_the_range_parts_them(make, factor, share):
    rng = np.random.default_rng(1)
    other = share * 300 > ROWS
    values = make(rng, 300) * np.where(other, factor, 1)
    (problem,) = odd_numbers("x", values)
    low, high = problem.keys["range"]
    kept = (values >= low) & (values <= high)
    assert problem.check == "unit"
    assert max(np.mean(kept == other), np.mean(kept != other)) > 0.97


@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.8])
@pytest.mark.parametrize(
    ("name", "median", "spread", "factor"),
    [
        ("Weight (kg)", 80, 0.2, 2.2046),
        ("preop_hb", 13.3, 0.13, 1 / 1.611),
        ("PaO2", 110, 0.4, 1 / 7.5),
        ("magnesium", 0.85, 0.15, 2.431),
    ],
)
def test_two_units_that_overlap_are_found(name, median, spread, factor, share):
    values = median * np.random.default_rng(1).lognormal(0, spread, 300)
    values = (values * np.where(share * 300 > ROWS, factor, 1)).round(2)
    assert [problem.check for problem in odd_numbers(name, values)] == ["unit"] * bool(share)


def test_two_humps_are_not_always_two_units():
    values = np.random.default_rng(1).lognormal(0, 0.15, 300) * np.where(ROWS % 2, 2.2, 1)
    assert not odd_numbers("weight", 3.3 * values)  # newborns and infants
    assert not odd_numbers("heart rate", 70 * values)
    assert odd_numbers("x7", 70 * values, label="Body weight")


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("age", [999]),
        ("age", [-1]),
        ("age", [777, 888, 999]),
        ("creatinine", [99.9]),
        ("creatinine", [0]),
        ("base excess", [-99]),
        ("days waited", [9999]),
        ("days waited", [-9, -8]),
    ],
)
def test_codes_for_not_recorded_are_found(name, codes):
    values = HONEST[name](np.random.default_rng(0), 300)
    values[:12] = np.resize(codes, 12)
    (problem,) = odd_numbers(name, values)
    assert problem.keys == {"missing": [str(code) for code in codes]}


@pytest.mark.parametrize(
    ("scale", "codes"), [([0, 1], [9]), ([1, 2, 3, 4], [8, 9]), ([1, 2], [99])]
)
def test_codes_beyond_a_short_scale_are_found(scale, codes):
    (problem,) = odd_numbers("x", np.append(np.resize(scale, 100), np.resize(codes, 10)) * 1.0)
    assert problem.keys == {"missing": [str(code) for code in codes]}


def test_a_declared_range_vouches_for_a_slip_but_not_for_a_code():
    ages = HONEST["age"](np.random.default_rng(0), 300)
    assert odd_numbers("Age (years)", np.append(ages, 150))[0].check == "implausible"
    assert not odd_numbers("Age (years)", np.append(ages, 150), has_range=True)
    assert odd_numbers("Age (years)", np.append(ages, 999), has_range=True)


@pytest.mark.parametrize(
    ("timing", "names"),
    [
        (
            "during",
            "CPB time, XClampTm, bypass_minutes, intraop_rbc, Duration of surgery, PerfusTm",
        ),
        ("after", "ICUHours, icu_los, vent_hrs, LOS, Days in hospital, postOpCreat, Reintubated"),
        ("during", "TimeOnBypass, minutes_on_pump, aox_time, OR_minutes, skin_to_skin"),
        ("during", "CPB, CCT (min), pump run, total_bypass"),
        ("after", "IMV_hours, days_to_discharge"),
        ("after", "ICUInHrs, lengthofstay, PostCreat, cicu_hours, prbc_units, inotrope_hours"),
        (None, "sts_mortality, euroscore_mortality, new_patient, postcode, ccu, inotropes"),
        (None, "preop_ventilation, Previous bypass, ventricular_rate, post_im, New York class"),
        (
            None,
            "op_day, CABG, Predicted mortality, diabetes_complications, SICU, hospital, closure",
        ),
    ],
)
def test_timing_by_name(timing, names):
    assert {name: timing_by_name(name) for name in names.split(", ")} == dict.fromkeys(
        names.split(", "), timing
    )


def test_a_later_column_needs_a_timing(frame, study_of):
    frame["icu_hours"] = ROWS % 70 + 0.5
    with pytest.raises(InputError, match=r"icu_hours: \{timing: after\}"):
        require_sound(study_of(frame))
    assert require_sound(study_of(frame, variables={"icu_hours": {"timing": "before"}}))
    assert require_sound(study_of(frame).model_copy(update={"predict_at": "after"}))


@pytest.mark.parametrize("name", ["x7", "Fallnummer"])
@pytest.mark.parametrize("excluded", [False, True])
def test_shuffled_visits_are_found_under_any_name(frame, study_of, name, excluded):
    rng = np.random.default_rng(0)
    visits = frame.rename(columns={"id": name}).iloc[rng.integers(100, size=300)]
    visits = visits.assign(id=ROWS, creatinine=frame["creatinine"].to_numpy())
    keys = {"exclude": [name] * excluded, "accept": {"identifier": name}}
    with pytest.raises(InputError, match=f"patient: {name}"):
        require_sound(study_of(visits, **keys))
    assert require_sound(study_of(visits, patient=name))


def people(rng, rows):
    male = rng.integers(2, size=rows)
    height = (162 + 13 * male + rng.normal(0, 7, rows)).round()
    weight = (rng.lognormal(3.3, 0.16, rows) * (height / 100) ** 2).round()
    age = rng.normal(66, 11, rows).round()
    return pd.DataFrame({"age": age, "male": male, "height": height, "weight": weight})


def test_visits_are_found_where_no_column_marks_them(frame, study_of):
    rng = np.random.default_rng(0)
    visits = people(rng, 200).iloc[rng.permutation(ROWS % 200)].reset_index(drop=True)
    visits = visits.join(frame[["id", "creatinine", "death"]])
    with pytest.raises(InputError, match=r"'age' and others .* 10\d rows match .* 'height'"):
        require_sound(study_of(visits))
    assert require_sound(study_of(visits, accept={"repeated_patients": "age"}))


@pytest.mark.parametrize("rows", [300, 2000])
def test_computed_columns_districts_and_defaults_are_not_patients(study_of, rows):
    rng = np.random.default_rng(0)
    table, district = people(rng, rows), rng.integers(rows // 6, size=rows)
    table = table.assign(
        id=range(rows),
        bmi=(table["weight"] / (table["height"] / 100) ** 2).round(2),
        dose=table["weight"] * 3,
        frailty=np.exp(table["age"] / 20 + table["male"] + rng.integers(2, size=rows)).round(),
        **{name: rng.integers(1, 60, rows)[district] for name in ("deprivation", "km", "smog")},
        death=1 * (rng.random(rows) < 0.2),
    )
    table.loc[rng.random(rows) < 0.1, ["height", "weight"]] = [170, 80]
    assert require_sound(study_of(table))


def test_two_rows_for_each_patient_need_only_one_shared_fact(frame, study_of):
    frame = frame.assign(k=ROWS // 2, male=frame["male"].to_numpy()[ROWS // 2])
    with pytest.raises(InputError, match="patient: k"):
        require_sound(study_of(frame))


def test_a_few_returning_patients_are_found_by_the_name_of_their_number(frame, study_of):
    frame["Hospital number"] = [f"H{row % 297}" for row in ROWS]
    with pytest.raises(InputError, match="297 in 300 rows"):
        require_sound(study_of(frame, exclude=["Hospital number"]))


def test_bands_surgeons_and_hospitals_are_not_patients(frame, study_of):
    rng = np.random.default_rng(0)
    site = rng.integers(15, size=300)
    frame = frame.assign(
        **{f"over_{age}": frame["age"] > age for age in (50, 60, 70, 80)},
        surgeon_id=rng.integers(30, size=300),
        site=site,
        teaching=rng.integers(2, size=15)[site],
        region=rng.integers(4, size=15)[site],
    )
    assert require_sound(study_of(frame))


@pytest.mark.parametrize("id", ["id", None])
def test_copies_are_told_from_patients_who_are_alike_by_chance(study_of, id):
    rng = np.random.default_rng(0)
    age = rng.normal(65, 10, 4000).round()
    table = pd.DataFrame({"age": age, "ef": (90 - age / 2 + rng.normal(0, 6, 4000)).round()})
    table = table.assign(male=rng.integers(2, size=4000), death=1 * (rng.random(4000) < 0.1))
    assert table.duplicated().sum() > 1000

    def study(table, **keys):
        return study_of(table.assign(id=range(len(table))) if id else table, id=id, **keys)

    assert require_sound(study(table))
    table = table.assign(urea=rng.lognormal(2, 0.3, 4000).round(4))[:500]
    doubled = pd.concat([table, table[:30]])
    with pytest.raises(InputError, match="30 rows copied"):
        require_sound(study(doubled))
    for choice, rows in {"drop": 500, "keep": 530}.items():
        dataset = require_sound(study(doubled, duplicate_rows=choice))["registry"]
        assert len(dataset.development) == rows


@pytest.mark.parametrize("outcomes", [["death"], ["death", "aki"]])
def test_a_predictor_that_is_empty_wherever_the_outcome_is_known(frame, study_of, outcomes):
    frame = frame.assign(aki=ROWS % 2, death=frame["death"].where(ROWS >= 100))
    frame = frame.assign(age=frame["age"].where(ROWS < 100)).filter([*frame.columns[:5], *outcomes])
    with pytest.raises(InputError, match="'age' is empty wherever"):
        require_sound(study_of(frame, outcomes=outcomes))
    assert require_sound(study_of(frame, outcomes=outcomes, exclude=["age"]))


@pytest.mark.parametrize(
    ("phrase", "with_event", "without", "named"),
    [
        ("sent to rehab", 0.95, 0.05, "rehab"),
        ("went home", 0.0, 0.9, "home"),
        ("he expired", 0.2, 0.0, "expired"),
        ("†", 0.2, 0.0, "†"),
        ("患者死亡", 1.0, 0.0, "亡"),
        ("father died", 0.3, 0.2, None),
        ("cardiogenic shock", 0.4, 0.03, None),
    ],
)
def test_phrases_that_give_away_the_outcome(phrase, with_event, without, named):
    rng = np.random.default_rng(0)
    labels = pd.Series(1.0 * (ROWS % 5 == 0), name="death")
    said = rng.random(300) < np.where(labels, with_event, without)
    filler = [" ".join(f"w{word}" for word in rng.zipf(1.3, 60)) for _ in ROWS]
    notes = pd.Series([f"{text} {phrase * int(n)}" for text, n in zip(filler, said, strict=True)])
    problem = telling_phrase("note", notes, labels)
    assert f"{named!r} is in" in problem.problem if named else problem is None


def test_notes_that_are_cut_short():
    notes = pd.Series([f"Seen in bed {row}. " + "No chest pain today. " * row for row in ROWS])
    assert cut_short("note", notes) is None
    assert "stop at 255" in cut_short("note", notes.str[:255].str.strip()).problem
    accented = pd.Series([f"{row} {'é' * (row % 50)} {'ab ' * 99}".encode()[:255] for row in ROWS])
    assert "stop at 255" in cut_short("note", accented.str.decode("utf-8")).problem
    assert not beyond_the_papers_networks(notes)
    assert "3,000 tokens" in beyond_the_papers_networks(notes * 8)[0]
    assert "without spaces" in beyond_the_papers_networks(pd.Series(["患者胸痛三天。"]))[0]


def test_a_phrase_that_only_survivors_have_gives_away_the_outcome():
    labels = pd.Series(ROWS % 5 == 0, name="death").astype(int)
    notes = pd.Series(np.where((ROWS % 5 > 0) & (ROWS % 3 > 0), "Seen. Discharged.", "Seen."))
    assert "'discharged' is in 0%" in telling_phrase("text", notes, labels).problem


def test_notes_whose_letters_were_lost(frame, study_of):
    notes = frame.assign(text=[f"{'??? ' * (row % 40)}?? 1.{row}" for row in ROWS])
    with pytest.raises(InputError, match="more question marks than letters"):
        require_sound(study_of(notes, text="text"))


def test_an_age_of_zero_is_a_code_only_among_adults():
    (problem,) = odd_numbers("age", np.where(ROWS < 6, 0.0, 40 + ROWS % 45))
    assert problem.keys == {"missing": ["0"]}
    assert not odd_numbers("age", ROWS % 17.0)


def test_one_nine_among_yes_and_no_is_a_code():
    (problem,) = odd_numbers("diabetes", np.where(ROWS == 0, 9.0, ROWS % 2))
    assert problem.keys == {"missing": ["9"]}


def test_a_date_of_birth_can_show_that_patients_repeat(frame, study_of):
    people = frame.assign(born=pd.date_range("1940", periods=300, freq="37D"))
    visits = pd.concat([people] * 3).assign(id=range(900), creatinine=np.arange(900) % 97 + 50.5)
    with pytest.raises(InputError, match="'born' seems to mark patients: 300 in 900"):
        require_sound(study_of(visits, exclude=["born"]))


def test_one_copy_is_found_where_chance_could_not_make_it(frame, study_of):
    rng = np.random.default_rng(1)
    wide = frame.assign(weight=rng.normal(80, 12, 300).round(1), ef=rng.integers(20, 70, 300))
    with pytest.raises(InputError, match="1 row copied from earlier ones: 302"):
        require_sound(study_of(pd.concat([wide, wide[:1].assign(id="new")])))


def test_a_value_that_no_row_has_is_answered_with_those_that_they_have(frame, study_of):
    labelled = frame.assign(death=frame["death"].map({0: "Alive", 1: "Dead"}))
    with pytest.raises(InputError, match=r"Correct its `positive`: it holds '(Alive|Dead)'"):
        require_sound(study_of(labelled, outcomes=[{"name": "death", "positive": 2}]))
    with pytest.raises(InputError, match=r"Check `include`: the column holds .*'CABG'"):
        require_sound(study_of(frame, include={"operation": 1}))


def test_an_age_of_90_plus_is_a_limit(frame, study_of):
    table = frame.assign(age=frame["age"].astype(str).mask(ROWS < 9, "90+"))
    with pytest.raises(InputError, match=r"(?s)'90\+' is a limit.*at_limit: true"):
        require_sound(study_of(table))
    study = study_of(table, variables={"age": {"at_limit": True}})
    assert require_sound(study)["registry"].development.data["age"][0] == 90


@pytest.mark.parametrize("unit", [" pack-years", " Gy", "kgs", " years old"])
def test_any_unit_that_the_cells_share_is_read(frame, study_of, unit):
    table = frame.assign(creatinine=frame["creatinine"].astype(str) + unit)
    cohort = require_sound(study_of(table))["registry"].development
    assert cohort.data["creatinine"].tolist() == frame["creatinine"].tolist()
    assert cohort.variables["creatinine"].unit == unit.strip()


def test_a_limit_may_be_in_words(frame, study_of):
    table = frame.assign(age=frame["age"].astype(str).mask(ROWS < 9, "Over 89"))
    study = study_of(table, variables={"age": {"at_limit": True}})
    assert require_sound(study)["registry"].development.data["age"][0] == 89


def test_a_patient_number_may_have_gained_a_decimal(frame, study_of):
    table = frame.assign(mrn=[f"{row // 2}{'.0' * (row % 2)}" for row in ROWS])
    cohort = require_sound(study_of(table, patient="mrn"))["registry"].development
    assert cohort.patients.nunique() == 150
