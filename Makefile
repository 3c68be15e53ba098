PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install demo ui dev test test-integration test-engine test-services test-spark test-scopes soak lint docs bench

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	@echo "Installing pinned dependencies. The first time takes a few minutes."
	$(PIP) --editable '.[dev]'
	@touch $@

demo: install
	@$(BIN)/dq-platform demo demo

ui: install
	@$(BIN)/dq-platform ui --config demo/dq_platform.yaml

# dg reads its own telemetry switch only from Dagster's home.
dev: install
	@mkdir -p .dagster && cp -n dagster.yaml .dagster/ || true
	PATH="$(CURDIR)/$(BIN):$$PATH" DAGSTER_HOME="$(CURDIR)/.dagster" dg dev -w workspace.yaml

test: install
	$(BIN)/pytest -q -n auto --dist worksteal

INTEGRATION := $(BIN)/pytest -q -p no:cacheprovider -m 'integration and not soak'

# Each part is a process of its own, so that no Spark session lives through thousands of plans. The longest come first.
test-integration: install
	$(PIP) --editable '.[dev,integration]'
	.ci/install-tools
	$(MAKE) --jobs 2 test-engine test-services test-spark test-scopes

test-engine:
	$(INTEGRATION) dq_platform_tests/integration/engine

test-services:
	$(INTEGRATION) --ignore dq_platform_tests/sql --ignore dq_platform_tests/integration/engine

test-spark:
	$(INTEGRATION) dq_platform_tests/sql -k 'not replayed'

test-scopes:
	$(INTEGRATION) dq_platform_tests/sql -k replayed --all-scopes

soak: install
	$(PIP) --editable '.[dev,integration]'
	.ci/install-tools
	SOAK_KILLS=$${SOAK_KILLS:-200} PLANTED_SEEDS=$${PLANTED_SEEDS:-10} $(BIN)/pytest -q -s -m 'not integration' dq_platform_tests/faults/test_soak.py dq_platform_tests/cycle/test_incremental.py \
		dq_platform_tests/alerts/incidents/test_properties.py dq_platform_tests/alerts/problems/test_simulation.py
	$(INTEGRATION) dq_platform_tests/sql -k 'not replayed' --all-on-spark
	$(BIN)/pytest -q -m soak dq_platform_tests/integration dq_platform_tests/upgrades

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: install
	$(BIN)/python -m dq_platform.catalog.reference > docs/tables.md

bench: install
	.ci/install-tools
	$(BIN)/python -m benchmarks
