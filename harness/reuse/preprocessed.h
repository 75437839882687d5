/* A preprocessor's output: code, between line markers such as `# 7 "a.h" 2` that say where it stood. */
#pragma once

#include "base/hash.h"
#include "cuda/span.h"

typedef gboolean (*IsToolchains)(const char *file, gpointer data);

gboolean preprocessed_in_marker(Span text, const char *at);

/* Whether the code asks the compiler where it stands, by that builtin or by source_location. The toolchain's
 * own files only pass such an answer on. */
gboolean preprocessed_asks(Span text, const char *builtin, IsToolchains is_toolchains, gpointer data);

/* Hashes the code and the file that each line is in, but the lines' numbers only in the files that
 * `messages` may name. Returns whether there is such a file. */
gboolean preprocessed_hash_code(Hash *hash, Span text, const char *messages);
