.PHONY: cohort-tools test-guides picture

cohort-tools:
	@for tool in bwa samtools bcftools; do command -v $$tool >/dev/null || scripts/apt-install.sh $$tool; done

test-guides: setup cohort-tools ## Follow the manual's guides, block by block; ARGS go to pytest
	$(BIN)/python -m pytest -n 2 -m 'slow or tools' tests/e2e/guides $(ARGS)

picture: ## Make the README's picture anew, from a run on a private Slurm
	@scripts/setup.sh demo '$(VENV)'
	$(BIN)/python scripts/picture.py
