/* 128-bit content hashes, for cache keys and digests. They detect change, not tampering. */
#pragma once

#include <glib.h>

typedef struct {
    char hex[33];
} Digest;

typedef struct XXH3_state_s Hash;

Hash *hash_new(void);
void hash_free(Hash *hash);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hash, hash_free)

/* Each field is labelled and delimited, so that no two sequences of fields run together. */
void hash_bytes(Hash *hash, const char *label, const void *data, gsize size);
void hash_text(Hash *hash, const char *label, const char *text); /* NULL differs from "" */
void hash_words(Hash *hash, const char *label, char *const *strv);

/* A file's content. FALSE if it cannot be read, which is hashed too. */
gboolean hash_file(Hash *hash, const char *label, const char *path);

/* A file's size and modification time, or its absence: the identity of a tool too large to read. */
void hash_stamp(Hash *hash, const char *path);

Digest hash_digest(const Hash *hash);
Digest digest_of(const void *data, gsize size);
Digest digest_of_file(const char *path);
