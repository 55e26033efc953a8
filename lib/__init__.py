"""The models, data handling and statistics that the riskbook notebooks import."""

import os
import sys

__version__ = "0.3.0"

if sys.platform == "darwin":
    # There torch and XGBoost each load an OpenMP runtime, and two with threads crash the process.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
