"""What every model is built on: its interface, inputs, seeds, splits and recalibration."""

import warnings

# What replaces these in scikit-learn 1.10 is not in 1.9, which is the pinned version.
warnings.filterwarnings(
    "ignore",
    ".*'(C|liblinear|dual|intercept_scaling)' was deprecated in version 1.10",
    FutureWarning,
)
