name: reconciler
description: GitOps for Slurm. Plans a pull request in one comment, and reconciles the cluster after the merge.

inputs:
  command:
    description: auto, validate, plan or reconcile. `auto` plans a pull request, and otherwise reconciles.
    default: auto
  directory:
    description: The folder that holds reconciler.yaml.
    default: .
  project:
    description: A namespace to use in place of the project's own.
    default: ""
  connect:
    description: Whether a pull request's plan asks the clusters. auto (unless it is a fork's), always or never.
    default: auto
  check:
    description: Whether Slurm is asked if, and when, each job of a plan could start.
    default: "true"
  allow-mass-cancel:
    description: Go ahead though many running jobs, or all jobs, would be ended.
    default: "false"
  allow-mass-rerun:
    description: Go ahead though more than limits.max_rerun finished jobs would run again.
    default: "false"
  allow-rollback:
    description: Go ahead though this commit does not descend from the last one applied.
    default: "false"
  token:
    description: For the plan's comment. It needs write access to pull requests. Empty means no comment.
    default: ${{ github.token }}
  install:
    description: Whether to install this version of reconciler. Otherwise it must be on the PATH.
    default: "true"

outputs:
  actions:
    description: How many actions were planned, or taken.
    value: ${{ steps.run.outputs.actions }}

runs:
  using: composite
  steps:
    - id: python
      if: inputs.install == 'true'
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false

    # Outside the checkout, and with -I, so that Python imports nothing of a pull request's.
    - name: Install reconciler
      if: inputs.install == 'true'
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # On a self-hosted runner this Python finds its own library only by this variable, which later steps must not get.
        library=$(dirname "$(dirname "$PYTHON")")/lib
        export LD_LIBRARY_PATH=$library${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        "$PYTHON" -I -m venv reconciler
        reconciler/bin/pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        mkdir -p reconciler/path
        rm -f reconciler/path/reconciler
        printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec %q "$@"\n' \
          "$library" "$PWD/reconciler/bin/reconciler" > reconciler/path/reconciler
        chmod +x reconciler/path/reconciler
        echo "$PWD/reconciler/path" >> "$GITHUB_PATH"

    - id: run
      name: Run reconciler
      shell: bash
      env:
        RECONCILER_COMMENT_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_CONNECT: ${{ inputs.connect }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_ALLOW_MASS_CANCEL: ${{ inputs.allow-mass-cancel }}
        INPUT_ALLOW_MASS_RERUN: ${{ inputs.allow-mass-rerun }}
        INPUT_ALLOW_ROLLBACK: ${{ inputs.allow-rollback }}
      run: |
        flags=("--connect=$INPUT_CONNECT")
        [[ $INPUT_CHECK == true ]] || flags+=(--no-check)
        [[ $INPUT_ALLOW_MASS_CANCEL != true ]] || flags+=(--allow-mass-cancel)
        [[ $INPUT_ALLOW_MASS_RERUN != true ]] || flags+=(--allow-mass-rerun)
        [[ $INPUT_ALLOW_ROLLBACK != true ]] || flags+=(--allow-rollback)
        exec reconciler -C "$INPUT_DIRECTORY" --project "$INPUT_PROJECT" ci "${flags[@]}" -- "$INPUT_COMMAND"
