"""What every model is built on: its interface, inputs, seeds, splits and recalibration."""

import warnings

# The note blend's penalties were chosen with liblinear, which scikit-learn keeps until 1.12.
warnings.filterwarnings(
    "ignore",
    ".*'(liblinear|dual|intercept_scaling)' was deprecated in version 1.10",
    FutureWarning,
)
