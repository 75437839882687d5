/* assert() and most error checks hand __FILE__ to a function that only prints it, which no compiler can tell
 * from any other string. This follows a path through such calls. All that it does not recognise decides. */
#include "build/root_use.h"

#include "build/tokens.h"

enum { DEPTH_LIMIT = 16 };

/* Not snprintf, whose warnings depend on a string's length. */
#define PRINTERS " __assert_fail __assertfail printf fprintf puts fputs perror syslog "
#define STRING_WORDS " const char * __restrict __restrict__ "
#define BEFORE_CALL " ; { } ( , = ? : ! . -> | + - return else do "

typedef struct {
    const RootReader *reader;
    Span text;
    const Token *first, *last; /* the empty ones */
    GHashTable *parameters;    /* "NAME POSITION" to the RootUse of that function's parameter */
    guint depth;
} Reading;

static const char *line_start(Span text, const char *at)
{
    const char *before = memrchr(text.data, '\n', (gsize)(at - (const char *)text.data));
    return before ? before + 1 : (const char *)text.data;
}

/* Such as `# 12 "a.h" 2`. */
static gboolean is_marker(Span text, const char *line)
{
    return (const char *)text.data + text.size - line > 2 && line[0] == '#' && line[1] == ' ' &&
           g_ascii_isdigit(line[2]);
}

static gboolean is_toolchains(const Reading *reading, const char *at)
{
    const char *line = line_start(reading->text, at);
    while (!is_marker(reading->text, line) && line > (const char *)reading->text.data)
        line = line_start(reading->text, line - 1);
    const char *open = memchr(line, '"', (gsize)(at - line)),
               *close = open ? memchr(open + 1, '"', (gsize)(at - open - 1)) : NULL;
    g_autofree char *file = close ? g_strndup(open + 1, (gsize)(close - open - 1)) : NULL;
    return file && reading->reader->is_toolchains(file, reading->reader->data);
}

static const Token *partner(const Reading *reading, const Token *token)
{
    return reading->first + token->partner;
}

/* The next token in the same brackets, or their end. */
static const Token *next(const Reading *reading, const Token *token)
{
    return (token_is_among(token, " ( [ { ") ? MAX(partner(reading, token), token) : token) + 1;
}

/* The token before `a::b::name`. */
static const Token *before_name(const Token *name)
{
    while (token_is(name - 1, "::"))
        name -= token_is_name(name - 2) && !token_is_among(name - 2, BEFORE_CALL) ? 2 : 1;
    return name - 1;
}

static gboolean is_void_cast(const Token *close)
{
    return token_is(close, ")") && token_is(close - 1, "void") && token_is(close - 2, "(");
}

/* Whether what follows can only be an expression. A declaration has its type there, or an attribute. */
static gboolean starts_expression(const Reading *reading, const Token *before)
{
    if (!token_is(before, ")") || !before->partner)
        return token_is_among(before, BEFORE_CALL);
    const Token *word = partner(reading, before) - 1;
    return !token_is_name(word) || token_is_among(word, " if while for constexpr return else ");
}

/* As in `(void)(name)` and `format(name, 1, 2)`, but not in `int (name)(...)`, which declares it. */
static gboolean is_only_named(const Token *name)
{
    return token_is(name - 1, "(") && token_is_among(name + 1, " , ) ") && !token_is(name + 2, "(");
}

static RootUse use_of_value(Reading *reading, const Token *first, const Token *last);

/* Of a parameter, in all that follows its function's parameters up to the end of its body. */
static RootUse use_in_body(Reading *reading, const Token *name, const Token *close)
{
    const Token *end = close + 1;
    while (end < reading->last && !token_is_among(end, " ; { "))
        end = next(reading, end);
    if (token_is(end, ";") && reading->reader->lto)
        return ROOT_DECIDES;
    RootUse use = ROOT_PASSED;
    end = end < reading->last ? next(reading, end) : end;
    for (const Token *token = close; name && token < end; token++)
        if (token_equal(token, name)) {
            RootUse here = use_of_value(reading, token, token);
            use = MAX(use, here);
        }
    return token_is(end, "catch") ? ROOT_DECIDES : use;
}

/* Whether the brackets declare a pointer to char, or C's `...`, at this position. `*name` may be left NULL.
 */
static gboolean takes_pointer(const Reading *reading, const Token *open, guint position, const Token **name)
{
    const Token *token = open + 1, *close = partner(reading, open);
    for (; token < close && position && !token_is_among(token, " ... < "); token = next(reading, token))
        position -= token_is(token, ",");
    if (token_is(token, "..."))
        return token_is(token - 1, ",") && token + 1 == close;
    guint chars = 0, stars = 0;
    for (; token_is_among(token, STRING_WORDS); token++) {
        chars += token_is(token, "char");
        stars += token_is(token, "*");
    }
    *name = token_is_name(token) ? token++ : NULL;
    return !position && chars == 1 && stars == 1 && token_is_among(token, " , ) = ");
}

/* Overloads and scopes are not told apart: every mention of the name in the user's code must be a call, or
 * declare a function that takes a pointer. A template or a reference would learn the length. */
static RootUse use_by_function(Reading *reading, const Token *function, guint position)
{
    gboolean prints = token_is_among(function, PRINTERS), known = prints;
    RootUse use = ROOT_PASSED;
    for (const Token *token = reading->first + 1; token < reading->last && use != ROOT_DECIDES; token++) {
        if (!token_equal(token, function) || is_only_named(token))
            continue;
        const Token *name = NULL;
        gboolean opens = token_is(token + 1, "("),
                 declares = opens && takes_pointer(reading, token + 1, position, &name);
        if (!declares && opens && starts_expression(reading, before_name(token)))
            continue;
        RootUse here;
        if (is_toolchains(reading, token->text))
            /* Compilers know what strlen and its like do. */
            here = declares && !prints ? ROOT_DECIDES : ROOT_PASSED;
        else {
            here = declares ? use_in_body(reading, name, partner(reading, token + 1)) : ROOT_DECIDES;
            known = TRUE;
        }
        use = MAX(use, here);
    }
    return known ? use : ROOT_DECIDES;
}

static RootUse use_as_argument(Reading *reading, const Token *value, const Token *open)
{
    const Token *function = open - 1;
    gboolean prints = token_is_among(function, PRINTERS);
    if (!token_is_name(function) || reading->depth == DEPTH_LIMIT ||
        (!prints && token_is(function - 1, "::") && token_is(function - 2, "std")))
        return ROOT_DECIDES;
    guint position = 0;
    for (const Token *token = open + 1; token < value; token = next(reading, token)) {
        /* The commas of a template's arguments would be counted too. */
        if (token_is(token, "<") && !prints)
            return ROOT_DECIDES;
        position += token_is(token, ",");
    }
    g_autofree char *key = g_strdup_printf("%.*s %u", (int)function->length, function->text, position);
    gpointer use;
    if (!g_hash_table_lookup_extended(reading->parameters, key, NULL, &use)) {
        /* The answer for a function that calls itself. */
        g_hash_table_insert(reading->parameters, g_strdup(key), GINT_TO_POINTER(ROOT_DECIDES));
        reading->depth++;
        use = GINT_TO_POINTER(use_by_function(reading, function, position));
        reading->depth--;
        g_hash_table_insert(reading->parameters, g_strdup(key), use);
    }
    return GPOINTER_TO_INT(use);
}

/* Whether the statement starts with a standard stream, as `std::cerr << ...` does. */
static gboolean is_streamed(const Reading *reading, const Token *value)
{
    const Token *head = NULL;
    for (const Token *token = partner(reading, value) + 1; token < value; token = next(reading, token))
        if (token_is(token, ";"))
            head = NULL;
        else if (!head && token_is(token, "<<"))
            head = token - 1;
    if (!head || !token_is_name(head) || !starts_expression(reading, before_name(head)))
        return FALSE;
    for (const Token *token = head - 1; !token_is_among(head, " cerr cout clog "); token--)
        if (token == reading->first || (token_equal(token, head) && token_is_name(token - 1)))
            return token > reading->first && token_is_among(token - 1, " ostringstream stringstream ");
    return TRUE;
}

/* Whether it is a term of the message in `throw std::runtime_error(std::string(...) + ...)`. */
static gboolean is_thrown(const Reading *reading, const Token *value)
{
    const Token *open = partner(reading, value);
    if (token_is(open, "(") && token_is(open - 1, "string"))
        open = partner(reading, open - 1);
    return token_is(open, "(") && token_is_among(open - 1, " runtime_error logic_error invalid_argument ") &&
           token_is(before_name(open - 1), "throw");
}

static RootUse use_of_value(Reading *reading, const Token *first, const Token *last)
{
    const Token *before = first - 1, *after = last + 1, *open = partner(reading, first);
    gboolean alone = token_is(before, "(") && token_is(after, ")");
    if (is_void_cast(before - alone) && token_is_among(after + alone, " ; , ) "))
        return ROOT_PASSED;
    if (token_is(before, "<<") && token_is_among(after, " << ; "))
        return is_streamed(reading, first) ? ROOT_PASSED : ROOT_DECIDES;
    if (token_is_among(before, " ( + ") && token_is_among(after, " ) + ") && is_thrown(reading, first))
        return ROOT_IN_BINARY;
    if (token_is_among(before, " ( , ") && token_is_among(after, " , ) ") && token_is(open, "("))
        return use_as_argument(reading, first, open);
    return ROOT_DECIDES;
}

static gboolean is_string(const Token *token)
{
    return token->length && *token->text == '"';
}

/* Of the path at `at`. `*token` is any token before it, and is moved up to it. */
static RootUse use_at(Reading *reading, const Token **token, const char *at)
{
    while ((*token)[1].text <= at)
        ++*token;
    const Token *first = *token, *last = first;
    if (!is_string(first) || at >= first->text + first->length)
        return ROOT_DECIDES;
    while (is_string(first - 1))
        first--;
    while (is_string(last + 1))
        last++;
    return use_of_value(reading, first, last);
}

/* These give a path that no string in the text shows. The toolchain's headers only pass it on. */
static gboolean asks_compiler_for_path(const Reading *reading)
{
    static const char *const words[] = {"__builtin_FILE", "source_location"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        for (Span rest = reading->text; (rest = span_after(rest, words[i])).data;) {
            const char *at = (const char *)rest.data - 1;
            if (!is_marker(reading->text, line_start(reading->text, at)) && !is_toolchains(reading, at))
                return TRUE;
        }
    return FALSE;
}

void root_use_read(const RootReader *reader, Span text, RootUse *uses)
{
    g_autoptr(GHashTable) parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) tokens = NULL;
    Reading reading = {reader, text, .parameters = parameters};
    gboolean asks = asks_compiler_for_path(&reading);
    guint root;
    for (root = 0; asks && root < reader->roots->count; root++)
        uses[root] = ROOT_DECIDES;
    const Token *token = NULL;
    for (const char *at = (const char *)text.data; (at = roots_find(reader->roots, text, at, &root)); at++) {
        if (uses[root] == ROOT_DECIDES || is_marker(text, line_start(text, at)))
            continue;
        if (!tokens) {
            tokens = tokens_read(text);
            token = reading.first = &g_array_index(tokens, Token, 0);
            reading.last = reading.first + tokens->len - 1;
        }
        RootUse use = use_at(&reading, &token, at);
        uses[root] = MAX(uses[root], use);
    }
}
