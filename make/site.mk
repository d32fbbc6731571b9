SITE ?= /var/tmp/reconciler-site
# Each worker boots a machine of its own.
SITE_WORKERS ?= 2

.PHONY: site-setup test-site site-up site-down

site-setup:
	@scripts/setup.sh site '$(VENV)'

test-site: site-setup ## As root: run the tests marked for it on a production-shaped cluster in QEMU; ARGS go to pytest
	$(BIN)/python -m pytest --site -n $(SITE_WORKERS) -m '(site or site_only) and not slow' $(ARGS)

site-up: site-setup ## As root: boot that cluster in the folder SITE, and leave it up
	@$(BIN)/python -m tests.site up '$(SITE)'

site-down: ## Take it down again
	@$(BIN)/python -m tests.site down '$(SITE)'
