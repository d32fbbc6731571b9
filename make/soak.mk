JOBS ?= 1000
LEDGER ?= cluster
EXAMPLES ?= 5000
# Its 1,000 tasks starve any test beside it.
HEAVY_TEST = test_tasks_that_end_together

.PHONY: soak fuzz

soak: setup ## Run JOBS jobs under kills, racers, preemptions and faults of their own, then the slow tests
	$(BIN)/python -m tests.soak --jobs $(JOBS) --ledger $(LEDGER) $(SOAK)
	$(BIN)/python -m pytest -n 2 -m slow -k 'not $(HEAVY_TEST)'
	$(BIN)/python -m pytest -m slow -k $(HEAVY_TEST)

fuzz: setup ## Fuzz the readers of manifests, of Slurm's replies, of records and of the ledger
	FUZZ_EXAMPLES=$(EXAMPLES) $(BIN)/python -m pytest -n 2 -m hypothesis tests/unit --ignore tests/unit/planner
