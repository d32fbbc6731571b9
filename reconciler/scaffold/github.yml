name: reconciler

on:
  pull_request:
    branches: [@BRANCH@]
  merge_group:
  # <applies>
  push:
    branches: [@BRANCH@]
  # Resubmits what was preempted meanwhile. Each run is billed as a minute or more, so hourly takes at least 720 of a
  # private repository's free 2,000 a month. In a public one, GitHub turns this off after 60 days without activity.
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
  # </applies>

permissions:
  contents: read # To apply with `ledger: git`, write.
  pull-requests: write

# A newer plan replaces an older one. A pass is left to finish.
concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  reconciler:
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group' || github.ref_name == @BRANCH_EXPRESSION@
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
      # <action>
      - uses: @ACTION@
        with:
          directory: @DIRECTORY@
        # <applies>
        env:
        # </applies>
      # </action>
      # <package>
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install reconciler
        working-directory: ${{ runner.temp }}
        run: pip install --quiet "${PACKAGE:?Set the variable RECONCILER_PACKAGE to what pip should install.}"
        env:
          PACKAGE: @PACKAGE@
      - name: Plan, or reconcile
        run: reconciler -C "$DIRECTORY" ci
        env:
          DIRECTORY: @DIRECTORY@
          RECONCILER_COMMENT_TOKEN: ${{ github.token }}
      # </package>
          # <applies>
          RECONCILER_SSH_HOST: ${{ secrets.RECONCILER_SSH_HOST }}
          RECONCILER_SSH_PRIVATE_KEY: ${{ secrets.RECONCILER_SSH_PRIVATE_KEY }}
          RECONCILER_SSH_KNOWN_HOSTS: ${{ secrets.RECONCILER_SSH_KNOWN_HOSTS }}
          RECONCILER_WEBHOOK_URL: ${{ secrets.RECONCILER_WEBHOOK_URL }}
          # </applies>
