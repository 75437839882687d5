#include "matrix/yaml_file.h"

#include <string.h>

#include "base/error.h"
#include "base/input.h"

#define ANCHOR_LIMIT 1000

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

static gboolean fail_at(const char *path, yaml_mark_t mark, const char *message, GError **error)
{
    return error_set(error, STATUS_INPUT, "%s:%zu:%zu: %s", path, mark.line + 1, mark.column + 1, message);
}

static gboolean fail_to_parse(const yaml_parser_t *parser, const GString *text, const char *path,
                              GError **error)
{
    const char *problem = parser->problem ? parser->problem : "out of memory";
    const char *context = parser->context ? parser->context : "";
    if (parser->error == YAML_READER_ERROR) {
        guint line = 1;
        for (gsize i = 0; i < MIN(parser->problem_offset, text->len); i++)
            line += text->str[i] == '\n';
        return error_set(error, STATUS_INPUT, "%s:%u: %s; a matrix file is YAML text, saved as UTF-8", path,
                         line, problem);
    }
    if (strstr(context, "an alias") || strstr(problem, "undefined alias"))
        return fail_at(path, *context ? parser->context_mark : parser->problem_mark,
                       "YAML reads a leading * as an alias; put the pattern in quotes, as in \"*.cu\"",
                       error);
    const char *hint = strstr(text->str, "\xC2\xA0")
                           ? "; the file holds no-break spaces, which YAML reads as text"
                       : g_str_has_prefix(text->str, "```") ? "; remove the Markdown fence around the text"
                       : strchr(text->str, '\t')            ? "; indent with spaces, not tabs"
                                                            : "";
    g_autofree char *message = g_strconcat(problem, *context ? " " : "", context, hint, NULL);
    return fail_at(path, parser->problem_mark, message, error);
}

static void start_parser(yaml_parser_t *parser, const GString *text)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text->str, text->len);
}

static gboolean has_anchor(const yaml_event_t *event)
{
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* libyaml's time grows with the square of both nesting and anchors, so they are counted before it loads. */
static gboolean check_limits(const GString *text, const char *path, GError **error)
{
    g_auto(yaml_parser_t) parser;
    start_parser(&parser, text);
    for (int depth = 0, anchors = 0, documents = 0;;) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event))
            return fail_to_parse(&parser, text, path, error);
        if (event.type == YAML_STREAM_END_EVENT)
            return TRUE;
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        anchors += has_anchor(&event);
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        const char *excess = depth > INPUT_DEPTH_LIMIT
                                 ? "nesting passes the limit of " G_STRINGIFY(INPUT_DEPTH_LIMIT) " levels"
                             : anchors > ANCHOR_LIMIT ? "anchors pass the limit of " G_STRINGIFY(ANCHOR_LIMIT)
                             : documents > 1 ? "a second document starts here, but a file holds one matrix"
                                             : NULL;
        if (excess)
            return fail_at(path, event.start_mark, excess, error);
    }
}

gboolean yaml_file_load(yaml_document_t *document, const GString *text, const char *path, GError **error)
{
    if (!check_limits(text, path, error))
        return FALSE;
    g_auto(yaml_parser_t) parser;
    start_parser(&parser, text);
    return yaml_parser_load(&parser, document) || fail_to_parse(&parser, text, path, error);
}
