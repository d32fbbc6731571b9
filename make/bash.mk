# The oldest that a job may run under, and that of Red Hat 8.
BASH_RELEASE ?= 4.4.18
OTHER_BASH = /var/tmp/reconciler-bash-$(BASH_RELEASE)

.PHONY: test-bash

test-bash: setup ## As root: run the tests of what runs inside jobs under bash BASH_RELEASE; ARGS go to pytest
	@[ -x '$(OTHER_BASH)/bin/bash' ] || micromamba create --yes --quiet --prefix '$(OTHER_BASH)' --channel conda-forge bash=$(BASH_RELEASE)
	scripts/with-bash.sh '$(OTHER_BASH)/bin/bash' $(BIN)/python -m pytest -n $(WORKERS) tests/sbatch tests/e2e/jobs tests/e2e/packs $(ARGS)
