PYTHON ?= python3
# For a GPU: make TORCH_INDEX=https://download.pytorch.org/whl/cu130
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH := torch==2.13.0
BIN := .venv/bin
READY := .venv/installed

.PHONY: book test lint lab app

book: $(READY)
	$(BIN)/riskbook build

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/nbstripout --verify --keep-id notebooks/*.ipynb reports/*.ipynb

lab: $(READY)
	$(BIN)/jupyter lab notebooks

app: build/models/registry-blend build/models/note-blend build/models/combined
	$(BIN)/riskbook serve $^

build/models/%: | $(READY)
	$(BIN)/riskbook fit data_mock/study.yml --model $* --out $@

# Torch comes first, from a local wheel or its own index: the default build brings gigabytes of CUDA.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(if $(filter file,$(origin TORCH_INDEX)),$(BIN)/pip install -q --no-deps --no-index $(TORCH) 2>/dev/null ||) \
		$(BIN)/pip install -q --no-deps --index-url $(TORCH_INDEX) $(TORCH)
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
