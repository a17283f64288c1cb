PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-slow test-install test-classic test-slurm test-gpu bench-gpu gpu

demo: $(VENV)/.product
	$(BIN)/steadytrack demo

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Whole jobs under mim or on many ranks, and training on real pictures.
test-slow: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m slow

# A wheel, a git URL and an editable install, each used from outside the checkout. From the wheel,
# both papers train on two ranks, test and track.
test-install: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m install

# conda-forge's compiled mmcv, with torch 2.1 and NumPy 1. Needs micromamba.
test-classic:
	tests/stacks/classic.sh

# Starts a one-node cluster on loopback. Needs slurmctld, slurmd and srun, and root.
test-slurm: $(VENV)/.dev
	tests/stacks/with_slurm.sh $(BIN)/pytest -m slurm

# The papers' READMEs run on whichever device there is, so here they run on the GPU, in float16.
test-gpu: gpu
	$(BIN)/pytest --gpu -m gpu
	$(BIN)/pytest --gpu tests/launch/test_paper_readmes.py

# YOLOX-X beside stock MMDetection, into benchmarks/results/step_time.csv. Needs no data.
bench-gpu: gpu
	$(BIN)/python benchmarks/speed/step_time.py

# Without a GPU those tests would skip, and seem to pass.
gpu: $(VENV)/.dev
	@$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("No CUDA device")'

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
