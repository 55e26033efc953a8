from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.text import Text

from lib.report.point_labels import label_points


def test_crowded_labels_do_not_overlap():
    points = pd.DataFrame(np.random.default_rng(0).normal(0, 0.1, (12, 2)), columns=["x", "y"])
    figure, axes = plt.subplots()
    axes.set(xlim=(-1, 1), ylim=(-1, 1))
    label_points(axes, points.assign(label="creatinine"))
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text).padded(-1) for text in axes.texts]
    plt.close(figure)
    assert len(boxes) == 12
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
