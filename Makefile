PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-install test-classic test-slurm

demo: $(VENV)/.product
	$(BIN)/steadytrack demo

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# A wheel, a git URL and an editable install, each used from outside the checkout.
test-install: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m install

# conda-forge's compiled mmcv, with torch 2.1 and NumPy 1. Needs micromamba.
test-classic:
	tests/stacks/classic.sh

# Starts a one-node cluster on loopback. Needs slurmctld, slurmd and srun, and root.
test-slurm: $(VENV)/.dev
	tests/stacks/with_slurm.sh $(BIN)/pytest -m slurm

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# mim finds configs and tools in site-packages, so a new one calls for a new install.
INSTALLED_FROM := pyproject.toml setup.py steadytrack_mmcv_ops.pth model-index.yml \
	$(wildcard requirements/* tools/*.* configs/* configs/*/*.yml)

$(VENV)/.product: $(INSTALLED_FROM) | $(BIN)/python
	$(BIN)/pip install --quiet --prefer-binary --editable .
	touch $@

$(VENV)/.dev: $(INSTALLED_FROM) | $(BIN)/python
	$(BIN)/pip install --quiet --prefer-binary --editable '.[dev]'
	touch $@ $(VENV)/.product
