# Plans each merge request. For the plan's comment, set the CI/CD variable RECONCILER_COMMENT_TOKEN to an access token
# with the scope `api`.
# <applies>
#
# Reconciles on a push to the branch, on a schedule, and when started by hand. For that, set RECONCILER_SSH_HOST,
# RECONCILER_SSH_PRIVATE_KEY and RECONCILER_SSH_KNOWN_HOSTS, as plain or file variables. With `ledger: git`, also turn
# on Settings > CI/CD > Job token permissions > Allow Git push requests to the repository.
# </applies>
# <included>
#
# This file is safe to include: it sets no `stages` and no `workflow`. Every pipeline has the stage `.post`, and GitLab
# makes none for that stage alone. So these jobs join the pipelines that yours make, and your tests still decide a merge.
# </included>

variables:
  # What pip installs: a requirement, or a URL.
  RECONCILER_PACKAGE: ""
  RECONCILER_DIRECTORY: "."
  RECONCILER_BRANCH: "main"
  # Whether a merge request's plan asks the clusters. Use `never` if the variables above are protected.
  RECONCILER_CONNECT: auto

.reconciler:
  image: python:3.12
  before_script:
    # Outside the checkout, and with -I, so that Python imports nothing of a merge request's.
    - tools=$(mktemp -d)
    - python3 -I -m venv "$tools"
    - (cd "$tools" && bin/pip install --quiet "${RECONCILER_PACKAGE:?Set it to what pip should install.}")
    - export PATH="$tools/bin:$PATH"
  artifacts:
    when: always
    paths: [reconciler-summary.md]
    reports:
      codequality: reconciler-code-quality.json

reconciler-plan:
  extends: .reconciler
  stage: .post
  needs: []
  interruptible: true
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $RECONCILER_BRANCH && $CI_OPEN_MERGE_REQUESTS
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == $RECONCILER_BRANCH
  script:
    - reconciler -C "$RECONCILER_DIRECTORY" ci plan --connect "$RECONCILER_CONNECT"
# <applies>

reconciler-reconcile:
  extends: .reconciler
  stage: .post
  dependencies: []
  resource_group: reconciler
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH == $RECONCILER_BRANCH
  script:
    - reconciler -C "$RECONCILER_DIRECTORY" ci reconcile
# </applies>
