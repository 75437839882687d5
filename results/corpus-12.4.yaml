# The corpus natively and as the GPUs that CUDA 13 has dropped. The GPU host has no libraries of CUDA 12.
kernels: ['arithmetic/*', 'atomics/*', 'cub/*', 'memory/*', 'runtime/*', 'tensor/*', 'thrust/*', 'warp/*']
toolkit: 12.4
arch: sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_90 sm_90a
as: [5.0, 5.2, 6.0, 6.1, 7.0, 7.5, 8.0]
