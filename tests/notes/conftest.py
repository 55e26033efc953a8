import numpy as np
import pytest
import torch
from scipy.special import expit

from lib.notes.model import NoteModel

FILLER = "the patient has chest pain on exertion and takes aspirin daily with no fever"


@pytest.fixture(scope="session")
def cohort():
    """Notes whose risk rises with BUN and with the word "shock": texts, labels, true risks."""
    rng = np.random.default_rng(0)
    bun, shock = np.exp(rng.normal(3, 0.5, 400)).round(), rng.random(400) < 0.3
    texts = [
        f"{' '.join(rng.choice(FILLER.split(), rng.integers(3, 15)))}. "
        f"Pulse {rng.integers(50, 99)} today. "
        f"Labs show BUN {value:.0f} and then creatinine {rng.integers(6, 20) / 10} noted.\n"
        f"{'In shock.' if shocked else ''}"
        for value, shocked in zip(bun, shock, strict=True)
    ]
    truth = expit(4 * (np.log(bun) - 3) + 3 * shock - 1.5)
    return texts, (rng.random(400) < truth).astype(int), truth


@pytest.fixture(scope="session")
def awkward():
    return [
        "",
        "   ",
        "shock",
        "24",
        "no number at all in this note",
        "24 BUN is the first thing here",
        "the last thing here is creatinine 1.2",
        "BUN 24 creatinine 0 BUN 9" + "9" * 400,
        "pain pain pain pain pain pain pain",
        "BUN 30",
    ]


@pytest.fixture(scope="session")
def fitted(cohort):
    settings = {"epochs": 12, "learning_rate": 0.01, "embedding_size": 10, "filters": 6}
    return NoteModel(recalibrate=True, **settings).fit(*cohort[:2])


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Threads only slow down tensors this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
