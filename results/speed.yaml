# What the toolkit, and shipping only PTX, do to speed.
kernels: [cub/radix-sort, cub/scan, cub/device-reduce, cub/select, cub/histogram, memory/copy, warp/reduce-sum]
toolkit: [12.4, 13.0]
arch: sm_90 compute_52 compute_75 compute_90
exclude:
  - {toolkit: 13.0, arch: compute_52}
