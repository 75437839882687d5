/* What the dialect*.c files share. Readers get text without quotes, brackets or a variable's name. */
#pragma once

#include "base/error.h"
#include "cuda/dialect.h"

/* The ways of writing an arch as one word. */
typedef enum { WORDS_ANY, WORDS_TARGETS, WORDS_CMAKE, WORDS_TORCH, WORDS_LIST, WORDS_JAX } WordStyle;

gboolean dialect_read_words(ArchList *list, const char *text, WordStyle style, GError **error);
gboolean dialect_read_nvcc(ArchList *list, const char *text, GError **error);

/* The ArchKeyword that a word names, or 0. */
guint dialect_keyword(const char *word);

/* Adds a target that `word` named, unless no toolkit can have it. */
gboolean dialect_add(ArchList *list, Target target, const char *word, GError **error);
