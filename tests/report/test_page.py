import matplotlib.pyplot as plt
import pandas as pd
import pytest

from lib.report import style
from lib.report.page import Page


@pytest.fixture
def drawings():
    """The times that the current figure, of two panels, has been drawn."""
    with plt.rc_context():
        style.use_style()
        figure, _ = plt.subplots(2)
        seen = []
        figure.canvas.mpl_connect("draw_event", seen.append)
        yield seen
    plt.close("all")


def test_a_figure_is_drawn_once_for_each_file(drawings, tmp_path):
    Page(tmp_path).figure("mine", "Mine.")
    assert len(drawings) == len(list(tmp_path.glob("figures/mine.*"))) == 2


def test_a_heatmap_does_not_draw_the_figure_and_leaves_it_visible(drawings):
    style.heatmap(pd.DataFrame([[1, 2]]), plt.gca())
    assert not drawings and plt.gcf().get_visible()
    assert [text.get_text() for text in plt.gca().texts] == ["1", "2"]
