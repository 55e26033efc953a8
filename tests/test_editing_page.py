"""The snippets of the manual's page on editing, run as they are written."""

import re

import pytest
import torch

from lib.paths import SOURCES
from lib.report.chapter import Chapter
from lib.stats.verdicts import compare

PAGE = (SOURCES / "book/editing.md").read_text("utf-8")
ADD_MODEL, OWN_EMBEDDING, ADD_CHAPTER = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)


def test_each_edit_trains_only_what_changed(empty_cache, capsys):
    chapter = Chapter(profile="smoke", jobs=1)
    models, folds = chapter.models("spline-lr", "uan-gvi"), chapter.folds()

    def fits_so_far():
        chapter.run(models, chapter.registry, folds)
        return len(list(empty_cache.iterdir())) / len(folds)

    assert fits_so_far() == 2
    models["UAN-GVI"].set_params(width=32)
    assert fits_so_far() == 3
    exec(ADD_MODEL, {"models": models})
    assert fits_so_far() == 4
    exec(ADD_CHAPTER, {"chapter": chapter})
    assert fits_so_far() == 4
    assert "The highest AUC was 0." in capsys.readouterr().out


@pytest.mark.parametrize("embedding", ["scalenum", "attntonum"])
def test_an_embedding_defined_in_a_notebook_is_trained(embedding):
    chapter = Chapter(profile="smoke", jobs=1)
    models = chapter.models("textcnn-scalenum")
    exec(OWN_EMBEDDING, {"models": models, "__name__": "__main__"})
    models["TextCNN Waves"].set_params(embedding=embedding)
    models["Barely trained"] = type(models["TextCNN Waves"])(
        **models["TextCNN Waves"].get_params() | {"learning_rate": 1e-12}
    )
    results = chapter.run(models, chapter.notes, chapter.holdouts())

    trained, start = (
        results.model(name).network_.embedding.scalenum.frequency
        for name in ("TextCNN Waves", "Barely trained")
    )
    assert 0 < torch.dist(trained, start) < 0.1
    gap = compare(results.predictions(), [("TextCNN Waves", "TextCNN ScaleNum")])["Gap"]
    assert 0 < abs(gap.item()) < 1
