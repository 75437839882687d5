# Every arch of two toolkits, on a runner with no GPU. Replace OWNER with where you get archproof from.
name: CUDA compatibility
on: [push, pull_request]
permissions:
  contents: read
jobs:
  compile:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/archproof/integrations/github@main
        with:
          add: cuda=12.9 cuda=13.0
          arguments: src/scan.cu --toolkit 12.9 --toolkit 13.0 --arch every
