/* What is inside a device image: who built it, and what it defines. */
#pragma once

#include "cuda/fatbin.h"

/* Describes a file that is one bare cubin, or one of PTX, as an image. FALSE if it is none, or damaged. */
gboolean image_of_cubin(Span file, Image *image);
gboolean image_of_ptx(Span file, Image *image);

/* Whether a cubin or PTX is sound, as far as shows without unpacking it. */
gboolean image_looks_whole(const Image *image);

typedef struct {
    int toolkit;      /* as 12040; 0 if the image does not tell */
    gboolean empty;   /* it defines no kernel, function or variable */
    GPtrArray *names; /* mangled: its kernels, or if it has none, whatever else a cubin defines */
} ImageContent;

/* Unpacks and reads a cubin or PTX. NULL if it is damaged. */
ImageContent *image_read(const Image *image);
void image_content_free(ImageContent *content);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageContent, image_content_free)

/* "cub::DeviceScanKernel" for its mangled name, without template or function arguments. The caller frees it.
 */
char *image_plain_name(const char *mangled);
