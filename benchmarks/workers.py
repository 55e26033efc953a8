"""Two workers against one, on the registry paper's 40 fits from an empty cache."""

import os
import tempfile
import time

from lib.catalogue import REGISTRY_PAPER, make_model
from lib.experiments.experiment import Experiment, cross_validation
from lib.experiments.runner import Runner
from lib.workspace import Workspace

if __name__ == "__main__":
    work, seconds = Workspace(), {}
    models = {name: make_model(name, work.study, work.profile) for name in REGISTRY_PAPER}
    folds = cross_validation(work.registry.development, folds=5, repeats=1, seed=0)
    for jobs in (1, 2):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["RISKBOOK_CACHE"] = cache
            start = time.perf_counter()
            Experiment(models, work.registry, folds, Runner(jobs))
            seconds[jobs] = time.perf_counter() - start
    print(f"{seconds[1]:.0f} s and {seconds[2]:.0f} s: {seconds[1] / seconds[2]:.2f} times as fast")
