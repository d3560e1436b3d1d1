# `make train` and `make test` set up .venv first. ARGS go to the command: make train ARGS=env=pong
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
ARGS ?=

.PHONY: train test lint docs benchmark

train: $(or $(wildcard .venv/installed),.venv/installed-base)
	$(BIN)/python scripts/train.py $(ARGS)

test: .venv/installed
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Every page is read afresh, so that a link to a renamed heading is noticed.
docs: .venv/installed
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs
	cp build/docs/README.html build/docs/index.html

# Tianshou needs an older NumPy. Flappy Bird's pygame would overwrite Gymnasium's pygame-ce.
benchmark: .venv/installed
	grep -v '^numpy==' constraints.txt > .venv/peers.txt
	$(BIN)/python -m pip install -c .venv/peers.txt -e '.[benchmark]'
	$(BIN)/python -m pip install -c constraints.txt --no-deps flappy-bird-gymnasium
	$(BIN)/python -m benchmarks.run $(ARGS)

# Training needs no extras, so it does not wait for Ray, MuJoCo or mypy.
.venv/installed-base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e '.[dev]'
	$(BIN)/python -m pip install -c constraints.txt --no-deps hydra-ray-launcher
	touch $@
