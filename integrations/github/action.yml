name: archproof
description: Build CUDA code for every arch and toolkit, with a step summary and annotations on failing lines
inputs:
  command:
    description: run, build, or report to merge the results of other jobs
    default: run
  arguments:
    description: The command's inputs and options. Quotes group words; nothing is expanded.
    default: ""
  add:
    description: Toolchain parts to install first, such as "cuda=12.9 cuda=13.0"
    default: ""
  against:
    description: With "auto", a pull request is compared with its base, and only a regression fails. "none" judges it alone.
    default: auto
  cache-key:
    description: Tells apart the caches of jobs in one matrix, such as the shard. "none" keeps no cache.
    default: all
  reports:
    description: The folder for results.jsonl, junit.xml, report.html and summary.md
    default: archproof-report
runs:
  using: composite
  steps:
    # Compiler results alone: the rest of the cache holds copies of the project.
    - if: inputs.cache-key != 'none' && inputs.command != 'report'
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: |
          ~/.cache/archproof/entries
          ~/.cache/archproof/ccache
        key: archproof-${{ github.job }}-${{ inputs.cache-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: archproof-${{ github.job }}-${{ inputs.cache-key }}-
    - if: inputs.add != ''
      uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
    - shell: bash
      env:
        ADD: ${{ inputs.add }}
      run: xargs "$GITHUB_ACTION_PATH/../../scripts/ci/setup" <<<"$ADD" >>"$GITHUB_PATH"
    - shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
        ARCHPROOF_REPORTS: ${{ inputs.reports }}
        ARCHPROOF_AGAINST: ${{ inputs.against }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: '"$GITHUB_ACTION_PATH/../../scripts/ci/github-step"'
    # A run with failures is the one whose cache the next push needs.
    - if: ${{ !cancelled() && steps.cache.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: |
          ~/.cache/archproof/entries
          ~/.cache/archproof/ccache
        key: ${{ steps.cache.outputs.cache-primary-key }}
