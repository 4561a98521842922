PYTHON ?= python3
CORES ?= 4
BIN := .venv/bin

.PHONY: report install test test-quick lint reference pins clean

report: install
	$(BIN)/snakemake --cores $(CORES)

install: .venv/.installed

.venv/.installed: envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement envs/requirements.txt --editable .
	touch $@

test: install
	$(BIN)/pytest -q --numprocesses 3 --dist loadgroup

test-quick: install
	$(BIN)/pytest -q --numprocesses 2 -m "not slow"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules

# docs/configuration.md's tables and the JSON Schema, from the config's model.
reference: install
	$(BIN)/python -m layerlab.config.reference docs

pins: install
	$(BIN)/uv pip compile pyproject.toml --extra mlflow --group test --group lint --quiet \
		--universal --python-version 3.11 --no-header --no-annotate -o envs/requirements.txt

# Removes the results of networks that are no longer in config.yaml.
clean: install
	$(BIN)/snakemake --cores 1 clean
