.PHONY: test-packages

test-packages: setup ## Build environments with real uv and micromamba, from an index on this machine
	$(BIN)/python -m pytest -n 2 -m packages tests/e2e/experiments $(ARGS)
