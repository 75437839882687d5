# For every change: the whole corpus on the last CUDA 12 and the first CUDA 13, for a few common GPUs and
# the PTX that later ones use. Split it over jobs with --shard.
toolkit: [12.9, 13.0]
arch: sm_75 sm_80 sm_90 sm_120 compute_120
include:
  # Pascal and Volta, which CUDA 13 dropped.
  - {toolkit: 12.9, arch: sm_60 sm_70}
  # These build only for `a` targets.
  - {kernel: tensor/wgmma, arch: sm_90a}
  - {kernel: [tensor/tcgen05, arithmetic/fp4-convert], arch: sm_100a}
