# Builds shards on CPU runners, runs their bundles on a GPU runner that needs no CUDA toolkit, and merges.
# Replace OWNER with where you get archproof from.
name: CUDA compatibility
on: push
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/archproof/integrations/github@main
        with:
          command: build
          add: cuda=12.9 cuda=13.0
          arguments: archproof.yaml --shard ${{ matrix.shard }}/4 --bundle bundle
          cache-key: ${{ matrix.shard }}
      # A bundle carries its build failures too. Artifacts lose file modes, which tar keeps.
      - if: ${{ !cancelled() }}
        run: tar -czf bundle.tar.gz bundle
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: bundle-${{ matrix.shard }}
          path: bundle.tar.gz

  run:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux] # and your GPU runners' label. Node 24 needs runner 2.327.1
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: bundle-${{ matrix.shard }}
      - run: rm -rf bundle && tar -xzf bundle.tar.gz
      - uses: OWNER/archproof/integrations/github@main
        with:
          arguments: bundle --require-gpu
          cache-key: none
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ matrix.shard }}
          path: archproof-report/results.jsonl

  report:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: results-*
          path: shards
      - uses: OWNER/archproof/integrations/github@main
        with:
          command: report
          arguments: shards
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: archproof-report
