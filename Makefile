VENV ?= .venv
# Tests mostly wait for Slurm, so more of them run at once than there are cores.
WORKERS ?= 8
BIN = $(VENV)/bin
SHELL_SCRIPTS = .ci/run $(shell find . -name '*.sh' -not -path './.*' -not -path './$(VENV)/*')

.PHONY: help setup demo test test-long lint

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

setup: ## Install all that the sandbox and the tests need
	@scripts/setup.sh test '$(VENV)'

demo: ## Show a job's whole life on a private Slurm
	@scripts/setup.sh demo '$(VENV)'
	@$(BIN)/python scripts/demo.py

test: setup ## Run the tests, on real Slurm; ARGS go to pytest
	$(BIN)/python -m pytest -n $(WORKERS) $(ARGS)

test-long: setup ## Run those that take about 20 s or more; ARGS go to pytest
	$(BIN)/python -m pytest -n $(WORKERS) -m 'long and not slow' $(ARGS)

lint: ## Check style, types, layers and shell scripts
	@scripts/setup.sh lint '$(VENV)'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache
	@$(MAKE) --no-print-directory $(VENV)/shellchecked

# The slowest of the checks, so it runs only when a script has changed.
$(VENV)/shellchecked: $(SHELL_SCRIPTS)
	shellcheck $(SHELL_SCRIPTS)
	@touch $@

include $(wildcard make/*.mk)
