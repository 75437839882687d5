/* A view of bytes that something else owns. */
#pragma once

#include <glib.h>

typedef struct {
    const guint8 *data;
    gsize size;
} Span;

static inline Span span_of_bytes(GBytes *bytes)
{
    return (Span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static inline Span span_of_file(GMappedFile *file)
{
    return (Span){(const guint8 *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
}
