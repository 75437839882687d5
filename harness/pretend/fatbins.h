/* The fatbins of the code under test, and the image that a GPU takes from each. A Fatbin with no entries
 * stands for a bare cubin or PTX. */
#pragma once

#include "cuda/fatbin.h"
#include "inspect/kernels.h"

typedef void (*FatbinVisitor)(const Fatbin *fatbin, gboolean relocatable, gpointer data);

/* Of a program or library, or of all those under a folder but for hidden ones and Python's packages. With
 * `archives`, also of static libraries. */
void fatbins_visit(const char *path, gboolean archives, FatbinVisitor visit, gpointer data);

/* Those of a fatbin file, or the relocatable ones of an object or an archive; or else the bytes as one. */
GArray *fatbins_in(Span bytes);

/* Whether a program or library was linked from relocatable device code. */
gboolean fatbins_are_relocatable(const char *path);

GArray *fatbin_images(const Fatbin *fatbin);

/* With TARGET_HOST, the first of that kind. */
gboolean fatbin_find(const Fatbin *fatbin, ImageKind kind, Target target, Image *image);

/* FALSE if none suits that GPU. */
gboolean fatbin_choose(const Fatbin *fatbin, int arch, Image *image);

/* Whether the build with that store, which may be NULL, made it. It tries the cubin for `arch`, or any. */
gboolean fatbin_is_stored(const Fatbin *fatbin, int arch, const char *ptx_store);

/* The device runtime's are left out. */
void image_add_kernels(const Image *image, KernelTable *kernels);

/* Whether it holds NVIDIA's device runtime, which -rdc code links to. */
gboolean cubin_is_device_runtime(GBytes *cubin);

/* A fatbin of relocatable PTX, or of a cubin for `arch`, for the driver to link. NULL gives an empty one. */
GBytes *fatbin_for_linking(GBytes *code, gboolean is_ptx, int arch);
