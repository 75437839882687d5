# A classic failure: a project asks for 6.0 and later, since it adds doubles atomically, and a framework's
# build files slip an older arch into its list. The error then points at atomicAdd, far from its cause.
# In a real project, `archproof archs -p build --expect LIST` finds the flag that carries the arch.
kernels: atomics/add-double
toolkit: 12.9
arch:
  - 6.0;7.0;8.0+PTX # the project's
  - 5.2 # the framework's
expect:
  - {arch: sm_52, outcome: build-failed, why: "atomicAdd on double needs 6.0"}
