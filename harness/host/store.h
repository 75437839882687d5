/* The data folder, where `archproof add` keeps a prefix for each part, such as cuda-12.9 or gcc-14.
 * Callers free the strings. */
#pragma once

#include "base/locked_folder.h"

char *store_folder(void);

/* Whether the prefix is one of ours, and complete. */
gboolean store_is_ready(const char *prefix);

/* The complete prefixes of one kind, such as "cuda". */
GPtrArray *store_prefixes(const char *kind);

/* The folder, in a prefix made from wheels, that has their records. */
#define STORE_WHEEL_RECORDS "wheels"
/* The same in a prefix from conda-forge that also has some wheels. */
#define STORE_SUPPLEMENTS "supplements"
gboolean store_is_from_wheels(const char *prefix);

/* The conda packages or wheels in a prefix: their versions by name. */
GHashTable *store_packages(const char *prefix);

/* Whether the text is one to three numbers joined by dots. */
gboolean store_is_version(const char *text);

/* The right to change the data folder, with a place to prepare a prefix where nothing looks for one. */
typedef struct {
    LockedFolder *folder;
    char *scratch; /* emptied on locking and on unlocking */
} StoreLock;

/* Calls `waiting` first if another process has the right. */
StoreLock *store_lock(void (*waiting)(void), GError **error);
void store_unlock(StoreLock *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreLock, store_unlock)

/* Marks `staged` complete and puts it in the place of `prefix`. A reader sees all of either, or neither.
 * `lacked` are packages that were wanted for it, and that its source did not have. */
gboolean store_publish(const char *staged, const char *prefix, GPtrArray *lacked, GError **error);
gboolean store_source_lacked(const char *prefix, const char *package);
