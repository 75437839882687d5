/* Preprocessed C++ as tokens, with no more grammar than brackets. */
#pragma once

#include "cuda/span.h"

typedef struct {
    const char *text; /* within the source */
    guint length;
    guint partner; /* the index of a bracket's other half; for any other token, of the bracket around it */
} Token;

/* An array of Token without the lines of directives. Its first and last are empty, and enclose the rest. */
GArray *tokens_read(Span source);

gboolean token_is(const Token *token, const char *text);
/* `choices` has a space before and after each. */
gboolean token_is_among(const Token *token, const char *choices);
gboolean token_equal(const Token *a, const Token *b);
gboolean token_is_name(const Token *token);
