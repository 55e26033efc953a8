from pathlib import Path

import pytest

from lib.web.server import load_models

SAVED = Path(__file__).parent.parent / "saved" / "format-1"


@pytest.fixture(scope="session")
def models():
    names = ["uan-distilled", "textcnn-reader", "combined", "xgboost", "textlstm-basic"]
    return load_models(SAVED / name for name in names)
