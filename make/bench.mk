PEERS ?= .peers

.PHONY: bench

bench: $(PEERS)/installed ## Measure against a shell loop, Flyte and submitit; CASES picks some
	$(BIN)/python -m benchmarks.bench '$(abspath $(PEERS))/bin/python' $(CASES)

$(PEERS)/installed: | setup
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet flyteplugins-slurm submitit
	touch $@
