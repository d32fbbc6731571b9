.PHONY: test-pipelines

test-pipelines: setup ## Run the example cohort with bwa, samtools and bcftools; ARGS go to pytest
	@for tool in bwa samtools bcftools; do command -v $$tool >/dev/null || scripts/apt-install.sh $$tool; done
	$(BIN)/python -m pytest -m tools $(ARGS)
