# Not in the checkout nor of its Python, which the jobs' user may be unable to reach.
FRAMEWORKS ?= /var/tmp/reconciler-frameworks

.PHONY: test-frameworks

test-frameworks: $(FRAMEWORKS)/installed ## As root: run the manual's Lightning and torchrun recipes through a preemption and a time limit
	FRAMEWORKS='$(FRAMEWORKS)' scripts/with-own-network.sh $(BIN)/python -m pytest -n 2 -m frameworks tests/e2e/frameworks $(ARGS)

$(FRAMEWORKS)/installed: | setup
	/usr/bin/python3 -m venv $(FRAMEWORKS)
	$(FRAMEWORKS)/bin/pip install --quiet torch==2.13.0 'lightning==2.6.*' numpy
	touch $@
