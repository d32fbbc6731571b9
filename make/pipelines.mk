# Not in the checkout, which the jobs' user may be unable to enter.
S3_TOOLS ?= /var/tmp/reconciler-s3-$(shell id -u)

.PHONY: test-pipelines

test-pipelines: setup ## Run the example cohort with the real tools, and publish to MinIO; ARGS go to pytest
	@for tool in bwa samtools bcftools; do command -v $$tool >/dev/null || scripts/apt-install.sh $$tool; done
	@[ -x '$(S3_TOOLS)/bin/minio' ] || micromamba create --yes --quiet --prefix '$(S3_TOOLS)' --channel conda-forge rclone minio-server
	PATH="$$PATH:$(S3_TOOLS)/bin" $(BIN)/python -m pytest -m tools $(ARGS)
