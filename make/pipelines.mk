# Not in the checkout, which the jobs' user may be unable to enter.
S3_TOOLS ?= /var/tmp/reconciler-s3-$(shell id -u)

.PHONY: test-pipelines

test-pipelines: setup cohort-tools ## Run the example cohort with the real tools, and publish to MinIO; ARGS go to pytest
	@[ -x '$(S3_TOOLS)/bin/minio' ] || micromamba create --yes --quiet --prefix '$(S3_TOOLS)' --channel conda-forge rclone minio-server
	PATH="$$PATH:$(S3_TOOLS)/bin" $(BIN)/python -m pytest -m tools $(ARGS)
