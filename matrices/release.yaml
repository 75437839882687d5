# Before a release: the whole corpus for every target that each toolkit accepts. Run it with -o FILE, and
# hold that against the last release's with `archproof compare`.
toolkit: [12.4, 12.9, 13.0, 13.2]
arch: every
include:
  # CCCL also supports toolkits older than the one that it came with.
  - {kernel: [cub/*, thrust/*], toolkit: 12.4, cub: 2.8.5, arch: all-major}
  - {kernel: [cub/*, thrust/*], toolkit: 12.9, cub: 3.2.0, arch: sm_75 sm_90 sm_120 compute_120}
