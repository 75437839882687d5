---
sources:
  - src/*.cu
  - [a.cu, b.cu]
arch: &archs ["8.0;9.0+PTX", sm_100f]
include:
  - arch: *archs
    std: 20
    flags: >-
      -G
