# Each target installs what it needs into .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3

# Paths stay relative, since make cannot handle a space in a target's name.
VENV := .venv
VENV_DUCKDB_14 := .venv-duckdb-1.4
VENV_OLDEST := .venv-oldest
# The oldest DuckDB that must be able to read the warehouse.
OLDEST_DUCKDB := 1.4.2
RUN := $(VENV)/bin/python -m
INSTALL := pip install --quiet --disable-pip-version-check

.PHONY: help demo test test-slow test-oldest lint bench soak
.NOTPARALLEL:

help:
	@echo 'make demo         Ingest synthetic data from a local stand-in; no API needed'
	@echo 'make test         Run the unit and model tests, and the short journeys; ARGS go to pytest'
	@echo 'make test-slow    Run the browser tests and the long journeys'
	@echo 'make test-oldest  Run the demo and some tests with the lowest versions that pyproject.toml allows'
	@echo 'make lint         Check style, format and types'
	@echo 'make bench        Compare with dlt; ARGS chooses other scenarios, and ARGS=--help lists them'
	@echo 'make soak         Simulate months of events and faults, against a model'

demo: $(VENV)/.has-runtime
	$(VENV)/bin/pipeline demo $(ARGS)

test: MARKS := not slow
test-slow: MARKS := slow
test test-slow: $(VENV)/.has-dev $(VENV_DUCKDB_14)/.has-duckdb-$(OLDEST_DUCKDB)
	@# The commands that the tests spawn would each compile the source where Python may not write bytecode.
	$(RUN) compileall -q pipeline schemas sources warehouse
	DUCKDB_14_PYTHON="$$(pwd)/$(VENV_DUCKDB_14)/bin/python" $(RUN) pytest -n auto --dist worksteal -m '$(MARKS)' $(ARGS)

test-oldest: $(VENV_OLDEST)/.has-oldest
	rm -rf $(VENV_OLDEST)/data-demo
	$(VENV_OLDEST)/bin/python -m pipeline --help > /dev/null
	$(VENV_OLDEST)/bin/python -m pipeline demo --data-dir $(VENV_OLDEST)/data > /dev/null
	$(VENV_OLDEST)/bin/python -m pytest -q tests/sources -k "connections or replies or retries or recognition" $(ARGS)

lint: $(VENV)/.has-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy --strict

bench: $(VENV)/.has-bench
	$(RUN) tests.benchmarks $(ARGS)

soak: $(VENV)/.has-dev
	$(RUN) tests.soak $(ARGS)

# A stamp is written last, so a step that fails is tried again.
$(VENV)/.created $(VENV_DUCKDB_14)/.created $(VENV_OLDEST)/.created:
	@"$(PYTHON)" -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: set PYTHON")'
	"$(PYTHON)" -m venv $(@D)
	@touch $@

$(VENV)/.has-runtime: $(VENV)/.created pyproject.toml constraints.txt
	$(RUN) $(INSTALL) --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.has-dev $(VENV)/.has-bench: $(VENV)/.has-%: $(VENV)/.created pyproject.toml constraints.txt
	$(RUN) $(INSTALL) --constraint constraints.txt --editable '.[$*]'
	@touch $@ $(VENV)/.has-runtime

$(VENV_OLDEST)/.has-oldest: $(VENV_OLDEST)/.created pyproject.toml constraints.txt
	$(@D)/bin/python .ci/oldest_constraints.py > $(@D)/constraints.txt
	$(@D)/bin/python -m $(INSTALL) --constraint $(@D)/constraints.txt . pytest hypothesis
	@touch $@

# The stamp names the version, so any other is replaced.
$(VENV_DUCKDB_14)/.has-duckdb-$(OLDEST_DUCKDB): $(VENV_DUCKDB_14)/.created
	@rm -f $(@D)/.has-duckdb*
	$(@D)/bin/python -m $(INSTALL) duckdb==$(OLDEST_DUCKDB)
	@touch $@
