/* The data folder, where `archproof add` keeps a conda prefix for each part, such as cuda-12.9 or gcc-14. */
#pragma once

#include <glib.h>

/* A prefix without this file is being installed, or was left unfinished. */
#define STORE_READY ".archproof-ready"

/* The caller frees it. */
char *store_folder(void);

gboolean store_is_ready(const char *prefix);

/* The complete prefixes of one kind, such as "cuda". */
GPtrArray *store_prefixes(const char *kind);

/* Whether the text is one to three numbers joined by dots. */
gboolean store_is_version(const char *text);
