.PHONY: test-containers

test-containers: setup ## Run jobs in real Apptainer and Podman; ARGS go to pytest
	scripts/with-containers.sh $(BIN)/python -m pytest -m containers $(ARGS)
