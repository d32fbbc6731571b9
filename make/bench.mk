PEERS ?= .peers

.PHONY: bench

bench: $(PEERS)/installed ## Measure against a shell loop, Flyte, submitit and HyperQueue; CASES picks some
	$(BIN)/python -m benchmarks.bench '$(abspath $(PEERS))/bin/python' $(CASES)

$(PEERS)/installed: make/bench.mk | setup
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet flyteplugins-slurm hyperqueue submitit
	touch $@
