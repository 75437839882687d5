#include "build/tokens.h"

static gboolean is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static const char *after_quoted(const char *at, const char *end)
{
    char quote = *at++;
    while (at < end && *at != quote && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at + (at < end);
}

/* `at` is the quote of R"delimiter(...)delimiter". */
static const char *after_raw(const char *at, const char *end)
{
    const char *open = memchr(at, '(', (gsize)(end - at));
    g_autofree char *close = open ? g_strdup_printf(")%.*s\"", (int)(open - at - 1), at + 1) : NULL;
    const guint8 *after =
        close ? span_after((Span){(const guint8 *)open, (gsize)(end - open)}, close).data : NULL;
    return after ? (const char *)after : end;
}

static const char *after_token(const char *at, const char *end)
{
    if (*at == '"' || *at == '\'')
        return after_quoted(at, end);
    if (is_in_name(*at)) {
        Token word = {at, 0, 0};
        while (at < end && (is_in_name(*at) || (*at == '\'' && g_ascii_isdigit(*word.text))))
            at++;
        word.length = (guint)(at - word.text);
        return at < end && *at == '"' && token_is_among(&word, " R u8R uR UR LR ") ? after_raw(at, end) : at;
    }
    if (end - at >= 3 && memcmp(at, "...", 3) == 0)
        return at + 3;
    gboolean is_pair =
        end - at >= 2 && (((*at == ':' || *at == '<') && at[1] == *at) || (*at == '-' && at[1] == '>'));
    return at + 1 + is_pair;
}

GArray *tokens_read(Span source)
{
    const char *at = (const char *)source.data, *end = at + source.size;
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Token));
    g_array_append_val(tokens, ((Token){at, 0, 0}));
    /* Until a bracket is closed, its partner is the bracket around it. */
    for (guint open = 0; at < end;) {
        if (*at == '#')
            at = memchr(at, '\n', (gsize)(end - at)) ?: end;
        else if (g_ascii_isspace(*at))
            at++;
        else {
            Token token = {at, (guint)(after_token(at, end) - at), open};
            if (*at == '(' || *at == '[' || *at == '{') {
                open = tokens->len;
            } else if (open && (*at == ')' || *at == ']' || *at == '}')) {
                open = g_array_index(tokens, Token, token.partner).partner;
                g_array_index(tokens, Token, token.partner).partner = tokens->len;
            }
            g_array_append_val(tokens, token);
            at += token.length;
        }
    }
    return g_array_append_val(tokens, ((Token){end, 0, 0}));
}

gboolean token_is(const Token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

gboolean token_is_among(const Token *token, const char *choices)
{
    for (gsize length; *++choices; choices += length)
        if ((length = strcspn(choices, " ")) == token->length && memcmp(choices, token->text, length) == 0)
            return TRUE;
    return FALSE;
}

gboolean token_equal(const Token *a, const Token *b)
{
    return a->length == b->length && *a->text == *b->text && memcmp(a->text, b->text, a->length) == 0;
}

gboolean token_is_name(const Token *token)
{
    return token->length && is_in_name(*token->text) && !g_ascii_isdigit(*token->text);
}
