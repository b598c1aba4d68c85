# Every target does its own set-up, inside this folder wherever it can.

export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin

.PHONY: help setup run test soak bench check lock

help:
	@echo "make run     set up and start the bot"
	@echo "make setup   only install .venv/bin/metabot, as before a restore"
	@echo "make test    run the tests; ARGS='-k router' picks some"
	@echo "make soak    run the long tests"
	@echo "make bench   measure beside the peers; ARGS=--help lists the choices"
	@echo "make check   lint, format, types and import rules"
	@echo "make lock    pin the dependencies again; ARGS=--upgrade renews them"

setup: .venv/requirements.installed

run: setup
	@exec $(BIN)/python -m metabot.launch

test: .venv/requirements-dev.installed
	@scripts/install-redis
	$(BIN)/pytest --numprocesses=3 --dist=loadgroup -m "not soak" $(ARGS)

soak: .venv/requirements-dev.installed
	@scripts/install-redis
	$(BIN)/pytest -m soak $(ARGS)

bench: .venv/requirements-dev.installed
	@scripts/install-redis
	@$(BIN)/python -m benchmarks $(ARGS)

check: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

COMPILE := scripts/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-annotate --custom-compile-command "make lock"

lock:
	$(COMPILE) --output-file requirements.lock $(ARGS)
	$(COMPILE) --output-file requirements-dev.lock --extra dev --constraint requirements.lock $(ARGS)

.venv/%.installed: %.lock pyproject.toml
	@echo "Installing the Python packages into .venv"
	@test -x $(BIN)/python || scripts/uv venv --quiet --clear --python ">=3.11,<3.15" .venv
	@scripts/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement $< --editable .
	@touch $@
