name: reconciler

on:
  pull_request:
    branches: [@BRANCH@]
  push:
    branches: [@BRANCH@]
  # Resubmits what was preempted meanwhile.
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

permissions:
  contents: read # `ledger: git` needs write.
  pull-requests: write

# A newer plan replaces an older one. A pass is left to finish.
concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  reconciler:
    if: github.event_name == 'pull_request' || github.ref_name == @BRANCH_EXPRESSION@
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
@STEPS@
          RECONCILER_SSH_HOST: ${{ secrets.RECONCILER_SSH_HOST }}
          RECONCILER_SSH_PRIVATE_KEY: ${{ secrets.RECONCILER_SSH_PRIVATE_KEY }}
          RECONCILER_SSH_KNOWN_HOSTS: ${{ secrets.RECONCILER_SSH_KNOWN_HOSTS }}
