# A project's matrix
toolkit: [12.9, 13.0]
arch: [7.5, 8.0]
as: [T4, RTX 4090]
force-arch: true
cmake: -DA=1
env:
  LEVEL: 3
config:
  release: {cmake: -DCMAKE_BUILD_TYPE=Release}
  plain:
    preset: no-tensor-cores
    test: ctest -R fast
  old-triton: {env: {PYTHONPATH: /opt/triton-3.4}}
exclude:
  - {config: plain, toolkit: 13.0}
expect:
  - {config: release, outcome: build-failed, why: "not yet"}
project: .
