# A classic failure: an old copy of CUB lies on the include path, ahead of the toolkit's. Thrust still comes
# from the toolkit, and refuses a CUB of another version. `archproof explain` names the copy and the fix.
kernels: [thrust/reduce, thrust/with-cub]
toolkit: 12.4
arch: sm_80
cub: [bundled, 1.16.0]
expect:
  - {cub: 1.16.0, outcome: build-failed, why: "a lone CUB beside the toolkit's Thrust"}
