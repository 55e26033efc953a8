# The tasks are in make.py, which also runs where there is no make.
# For a GPU: make book TORCH_INDEX=https://download.pytorch.org/whl/cu130
PYTHON ?= python3

.PHONY: book test lint lab app pin
.NOTPARALLEL:

book test lint lab app pin:
	$(PYTHON) make.py $@
