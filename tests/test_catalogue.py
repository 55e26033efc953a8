import pytest

from lib.catalogue import MODELS, check_models, make_model
from lib.data.study import load_study
from lib.errors import InputError
from lib.profiles import PROFILES


def study_with(models):
    return load_study().model_copy(update={"models": models})


@pytest.mark.parametrize("profile", PROFILES.values(), ids=PROFILES)
def test_every_model_takes_every_profile_and_the_device(profile):
    study = load_study()
    for name in MODELS:
        settings = make_model(name, study, profile, device="cuda").get_params()
        assert {value for key, value in settings.items() if key.endswith("device")} <= {"cuda"}


def test_the_study_file_overrides_the_profile_by_name_or_pattern():
    study = study_with({"uan-*": {"learning_rate": "1e-3"}, "uan-pn": {"epochs": 7}})
    gvi, pn = (make_model(name, study, PROFILES["smoke"]) for name in ("uan-gvi", "uan-pn"))
    assert (gvi.learning_rate, gvi.epochs, pn.learning_rate, pn.epochs) == (0.001, 1, 0.001, 7)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"uan": {}}, "no model 'uan'"),
        ({"uan-gvi": {"widht": 3}}, "unknown setting `widht`"),
        ({"xgboost": {"members": 1}}, "`members: 1`"),
        ({"xgboost-mice": {"imputer__rounds": "many"}}, "`rounds: many`"),
    ],
)
def test_a_mistake_is_named(models, message):
    with pytest.raises(InputError, match=message):
        check_models(study_with(models), PROFILES["standard"])
