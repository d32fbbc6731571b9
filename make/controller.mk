.PHONY: test-controller

test-controller: site-setup ## As root: run the controller behind a two-factor login, and by a real scrontab
	$(BIN)/python -m pytest --site -m slow tests/site/test_two_factor.py $(ARGS)
	scripts/on-release.sh trixie -m pytest -p no:cacheprovider -m slow tests/e2e/controller/test_scrontab.py $(ARGS)
