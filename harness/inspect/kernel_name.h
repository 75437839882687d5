/* Kernels' names, as people read them. The caller frees what is not const. */
#pragma once

#include <glib.h>

/* "cub::DeviceScanKernel<float, 128>(float*)" for a mangled name. It leaves out the namespaces that change
 * with the version of CUB or Thrust, the arch list or the file's path, so that builds agree on it. A long
 * name is cut, and ends with a digest. */
char *kernel_name(const char *mangled, gboolean with_parameters);

/* The same without parameters, but a kernel of CUB or Thrust keeps only the user's own types of its template
 * arguments, since the rest change with the version: "cub::DeviceScanKernel<MyOp, float>". Integer types,
 * which are mostly the library's offsets, stay only `with_integers`. */
char *kernel_name_brief(const char *mangled, gboolean with_integers);

/* These take such a name. The first gives it without template arguments or parameters, interned. */
const char *kernel_template(const char *name);
gboolean kernel_is_cccl(const char *name);
