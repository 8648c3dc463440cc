PYTHON ?= python3
ARGS ?=

# On Linux, PyPI's PyTorch brings gigabytes of CUDA, which a machine with no NVIDIA driver can do without.
# `make run TORCH_INDEX=` takes PyPI's build anyway.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi >/dev/null && nvidia-smi -L >/dev/null && echo GPU),Linux)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
endif

# Or each of the many processes that the tests start would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: help run test lint format install pins graphs

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-8s %s\n", $$1, $$2 }' Makefile

run: .venv/.runtime ## Serve the demo project; more flags go in ARGS="--port 9000"
	$(BIN)/intently serve --demo $(ARGS)

test: install ## Run the tests; pytest's flags go in ARGS="tests/retrieval -x"
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: install node_modules/.package-lock.json ## Check style, types and imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

format: install node_modules/.package-lock.json ## Fix what ruff and Biome can fix
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	npm run --silent format

install: .venv/.development ## Set up .venv, with the development tools

graphs: install ## Trace the built-in models' graphs again, after a change to a network
	$(BIN)/python -m intently_models.onnx.export

pins: ## Pin the versions that .venv holds now
	$(BIN)/python -m pip check
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip > .venv/frozen.txt
	echo '# The versions for development, CI and the images. Written by `make pins`.' > constraints.txt
	sed -E -e '/^(nvidia-|cuda-|triton)/d' -e 's/\+[a-z0-9.]+$$//' \
		-e 's/^uvloop.*/& ; sys_platform != "win32"/' .venv/frozen.txt >> constraints.txt

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo 'Intently needs Python 3.11 or later. Name one: make run PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv .venv

# A PyTorch that is installed already, or lies where pip's find-links setting points, needs no download.
.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
ifneq ($(TORCH_INDEX),)
	$(INSTALL) --no-deps --no-index torch 2>/dev/null \
		|| $(INSTALL) --no-deps --retries 1 --timeout 15 --index-url $(TORCH_INDEX) torch \
		|| echo 'No CPU build of PyTorch came from $(TORCH_INDEX). Taking the larger, default build.' >&2
endif
	$(INSTALL) --editable '.[train]'
	@touch $@

.venv/.development: .venv/.runtime
	$(INSTALL) --editable '.[train,dev]'
	@touch $@
