# The subset of the corpus that stands for the toolkits between those that build all of it.
kernels: [arithmetic/fp8-convert, atomics/add-double, atomics/add-vector, cub/warp-reduce, memory/cluster,
          memory/cp-async, tensor/wgmma, tensor/wmma]
toolkit: [12.0, 12.1, 12.2, 12.6, 12.8, 13.1]
arch: [all-major, sm_90a, compute_50, compute_80, compute_90]
exclude:
  - {toolkit: 13.1, arch: compute_50}
