RELEASES ?= bookworm trixie forky
TRANSPORTS ?= ssh rest
TESTS ?= tests/e2e/jobs

.PHONY: test-matrix record

test-matrix: ## As root: run TESTS over TRANSPORTS on the Slurm of each of Debian's RELEASES; ARGS go to pytest
	@failed=; for release in $(RELEASES); do for transport in $(TRANSPORTS); do \
		echo "== $$release over $$transport"; \
		RECONCILER_TEST_TRANSPORT=$$transport scripts/on-release.sh $$release \
			-m pytest -p no:cacheprovider -n $(WORKERS) -m 'not (slow or containers or packages or tools)' $(TESTS) $(ARGS) || failed="$$failed $$release/$$transport"; \
	done; done; [ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

record: ## As root: record the replies of each of the RELEASES' Slurm in tests/recorded
	@for release in $(RELEASES); do scripts/on-release.sh $$release -m tests.recorded.record || exit; done
