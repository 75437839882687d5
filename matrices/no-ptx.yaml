# A classic failure: a release holds cubins and no PTX. It builds, and passes on the GPUs of its day, but no
# cubin loads on a later major arch. On an H100, the cubins are `no-load`, as the load rules expect, and only
# the PTX that the release left out passes.
# For a finished binary, `archproof inspect FILE --require LIST` tells the same without a GPU.
kernels: atomics/add-int32
arch:
  - sm_75 sm_80 sm_86 # what was shipped
  - compute_86 # what would have saved it
