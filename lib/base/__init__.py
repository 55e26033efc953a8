"""What every model is built on: its interface, inputs, seeds, splits and recalibration."""
