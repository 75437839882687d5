# Builds on a CPU runner, and runs the bundle on a GPU runner that needs no CUDA toolkit.
include: [local: archproof.yml]

build:
  extends: .archproof
  variables: {ARCHPROOF_ADD: cuda=12.9 cuda=13.0}
  script: [$ARCHPROOF_JOB build archproof.yaml --bundle bundle]
  # A bundle carries its build failures, so the next job reports them too.
  allow_failure: {exit_codes: 1}
  artifacts:
    paths: [bundle, archproof-report]

run:
  extends: .archproof
  needs: [build]
  tags: [gpu]
  script: [$ARCHPROOF_JOB run bundle --require-gpu]
