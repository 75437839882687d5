# A job template for GitLab CI. Include this file, then:
#
#   cuda:
#     extends: .archproof
#     variables: {ARCHPROOF_REPOSITORY: "https://...", ARCHPROOF_ADD: cuda=13.0}
#     script: [$ARCHPROOF_JOB run src/scan.cu --arch every]
.archproof:
  # Debian with micromamba, which `archproof add` uses.
  image:
    name: mambaorg/micromamba:debian12-slim
    entrypoint: [""]
    docker: {user: root}
  variables:
    ARCHPROOF_REF: main
    ARCHPROOF_ADD: ""
    # In a merge request's pipeline, "auto" compares with its base, and only a regression fails. "none" does not.
    ARCHPROOF_AGAINST: auto
    ARCHPROOF_JOB: .archproof/source/scripts/ci/job
    # GitLab caches only what is inside the project's folder.
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.archproof/cache
  cache:
    key: archproof-$CI_JOB_NAME_SLUG
    # Compiler results alone: the rest of the cache holds copies of the project.
    paths: [.archproof/cache/archproof/entries, .archproof/cache/archproof/ccache]
    when: always
  before_script:
    - command -v git || { apt-get update -qq && apt-get install -qq -y git ca-certificates; }
    - rm -rf .archproof/source
    - git clone --quiet --depth 1 --branch "$ARCHPROOF_REF" "$ARCHPROOF_REPOSITORY" .archproof/source
    - folder=$(.archproof/source/scripts/ci/setup $ARCHPROOF_ADD)
    - export PATH="$folder:$PATH"
  artifacts:
    when: always
    paths: [archproof-report]
    reports:
      junit: archproof-report/junit.xml
