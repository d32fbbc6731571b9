# Plans each merge request, and reconciles on a push to the branch, on a schedule, and when started by hand.
#
# Set these as CI/CD variables: RECONCILER_SSH_HOST, RECONCILER_SSH_PRIVATE_KEY, RECONCILER_SSH_KNOWN_HOSTS, and
# for the plan's comment RECONCILER_COMMENT_TOKEN, an access token with the scope `api`.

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
  stage: test
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == $RECONCILER_BRANCH
  script:
    - reconciler -C "$RECONCILER_DIRECTORY" ci plan --connect "$RECONCILER_CONNECT"

reconciler-reconcile:
  extends: .reconciler
  stage: deploy
  resource_group: reconciler
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH == $RECONCILER_BRANCH
  script:
    - reconciler -C "$RECONCILER_DIRECTORY" ci reconcile
