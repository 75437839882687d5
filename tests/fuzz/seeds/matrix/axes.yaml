kernels: [atomics/*, thrust/*]
toolkit: [12.4, 12.10, 13.0]
arch: every
cub: [bundled, 2.8.5]
host-cxx: [g++-12]
std: [17]
flags: ["-O3", "-O3 --use_fast_math -DX='a b'"]
exclude:
  - {toolkit: 13.0, cub: 2.8.5}
include:
  - {toolkit: 12.9, arch: sm_52}
expect:
  - {kernel: thrust/*, gpu: "*H100*", outcome: build-failed, why: "a lone CUB"}
