# What `archproof run` does with no input: a few kernels of each kind, on the default toolkit,
# for each major arch and the GPUs at hand.
kernels:
  - atomics/add-int32
  - atomics/add-float
  - atomics/add-double
  - cub/block-reduce
  - cub/device-reduce
  - thrust/reduce
  - libraries/cublas-sgemm
  - libraries/cufft-complex
  - libraries/cusolver-lu
  - libraries/together
  - tensor/wgmma
