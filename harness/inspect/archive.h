/* Static archives, as ar writes them. */
#pragma once

#include "cuda/span.h"

#define ARCHIVE_MAGIC "!<arch>\n"
#define ARCHIVE_THIN_MAGIC "!<thin>\n"

typedef struct {
    char *name;
    Span content;
} ArchiveMember;

/* An array of ArchiveMember, without ar's own tables. Damage is STATUS_INPUT. */
GArray *archive_members(Span file, GError **error);
