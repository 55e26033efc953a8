from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.builder import progress
from lib.experiments.runner import REPORT


def test_the_time_left_follows_the_fits_of_a_costly_cell(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    costly = new_code_cell("train()", metadata={"cost": 98})
    cells = [new_markdown_cell("Prose"), costly, new_code_cell("draw()")]
    chapters = {
        "short": new_notebook(cells=[new_code_cell("1")]),
        "long": new_notebook(cells=cells),
    }
    shown = progress.Progress(chapters)
    shown.chapters["short"].finish()
    shown.chapters["long"].start_cell(costly)
    shown.chapters["long"].write(REPORT.format("Fitting", 5, 10))
    now[0] = 600
    shown.show()
    line = "1/2 chapters, 10 min so far, about 10 min left | long: fitting 5/10\n"
    assert capsys.readouterr().err == line
