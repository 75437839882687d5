/* What is known of each source file and header. A file is read once in a run, however many units include it.
 */
#pragma once

#include "base/hash.h"

typedef struct {
    char *path;
    gboolean exists;
    Digest content;
    GPtrArray *includes;       /* each name that it includes or asks about, after its opening `"` or `<` */
    gboolean reads_arch_list;  /* it mentions __CUDA_ARCH_LIST__ */
    gboolean computes_include; /* it has `#include MACRO` */
    gboolean is_volatile; /* it mentions the date or time, or rests on a file that no preprocessor reports */
    gboolean examined;
    char *real_path; /* see `header_real_path` */
} Header;

typedef struct Headers Headers;

Headers *headers_new(void);
void headers_free(Headers *headers);

/* Never NULL. The table owns the result. */
Header *headers_get(Headers *headers, const char *path);

/* The file that `name` stands for in `folder`, or NULL. */
Header *headers_find(Headers *headers, const char *folder, const char *name);

/* Completes `reads_arch_list` and `is_volatile`. Checking a manifest needs neither, and would take much
 * longer. */
void header_examine(Header *header);

/* Whether the file may differ from what compilers read during this run. */
gboolean headers_changed(const Headers *headers, const char *path);

const char *header_real_path(Header *header);
