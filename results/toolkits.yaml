# Eight kernels that stand for the corpus on the other toolkits.
kernels: [arithmetic/fp8-convert, atomics/add-double, atomics/add-vector, cub/warp-reduce, memory/cluster,
          memory/cp-async, tensor/wgmma, tensor/wmma]
toolkit: [12.0, 12.2, 12.6, 12.8, 12.9, 13.1, 13.2, 13.3, 13.4, 13.5]
arch: [all-major, sm_90a, compute_80, compute_90]
