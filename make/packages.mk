.PHONY: test-packages

test-packages: ## Build environments with real uv and micromamba, from an index on this machine
	@scripts/setup.sh packages '$(VENV)'
	$(BIN)/python -m pytest -n 2 -m packages tests/e2e/experiments $(ARGS)
