#include "results/reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/json_parse.h"
#include "results/migrate.h"

/* Far more than a record holds, with captured output at its limit and all of it escaped. */
#define LINE_LIMIT (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct ResultsReader {
    Results *results;
    const char *path;
    Reading *reading;
    Run *run;     /* the one that the records belong to */
    Results *own; /* that run's cells */
    gboolean ended;
    json_int_t promised, promised_untried; /* the end record's counts of cells */
    GError *torn;               /* why the line before did not parse: damage, unless it was the last */
    size_t blamed;              /* the number of that line, or else of this one */
    struct ResultsReader *base; /* for the records of the commit that --against named, or NULL */
} ResultsReader;

/* A run that is read in parts has all that it promises until the last of them tells. */
static RunCounts count_run(const ResultsReader *reader)
{
    RunCounts own = {reader->own->cells->len, reader->own->untried->len};
    FileParts *parts = reader->reading->parts;
    if (!parts || !reader->run)
        return own;
    guint runs = reader->results->runs->len;
    RunCounts *sum =
        &g_array_index(g_array_set_size(parts->counts, MAX(parts->counts->len, runs)), RunCounts, runs - 1);
    *sum = (RunCounts){sum->cells + own.cells, sum->untried + own.untried};
    return reader->reading->part + 1 < parts->parts->len ? (RunCounts){G_MAXUINT, G_MAXUINT} : *sum;
}

static void close_run(ResultsReader *reader)
{
    RunCounts held = count_run(reader);
    GPtrArray *missing = reader->results->missing;
    if (reader->run && !reader->ended)
        words_printf(missing, "the end record of %s", reader->path);
    else if (reader->run && held.cells < reader->promised)
        words_printf(missing, "a part of %s (%lld of its %lld cells)", reader->path,
                     reader->promised - held.cells, reader->promised);
    else if (reader->run && held.untried < reader->promised_untried)
        words_printf(missing, "the list of the %lld cells that %s did not try", reader->promised_untried,
                     reader->path);
    if (reader->reading->last_run) {
        g_ptr_array_set_size(reader->results->untried, 0);
        g_hash_table_remove_all(reader->results->by_key);
        g_ptr_array_set_size(reader->results->cells, 0);
    }
    results_merge(reader->results, reader->own);
}

static void take_end(ResultsReader *reader, const json_t *record)
{
    const json_t *count = json_object_get(record, "cells");
    reader->ended = reader->run->format == 1 || json_is_integer(count);
    reader->promised = json_integer_value(count);
    reader->promised_untried = json_integer_value(json_object_get(record, "untried"));
    g_autoptr(GPtrArray) unchecked = json_get_words(record, "unchecked");
    for (guint i = 0; i < unchecked->len && !reader->reading->last_run; i++)
        text_list_add(&reader->run->unchecked, unchecked->pdata[i]);
}

static gboolean take_cell(ResultsReader *reader, const json_t *record, gboolean retracted, GError **error)
{
    Cell cell;
    if (!cell_from_json(record, &cell, error))
        return FALSE;
    migrate_cell_of_run(record, reader->run, &cell);
    (retracted ? results_retract : results_add)(reader->own, &cell);
    return TRUE;
}

static gboolean take_trials(ResultsReader *reader, const json_t *record, GError **error)
{
    Cell tried;
    if (!cell_from_json(record, &tried, error))
        return FALSE;
    Cell *cell = g_hash_table_lookup(reader->own->by_key, &tried);
    if (cell)
        cell->trials = tried.trials;
    return TRUE;
}

static gboolean take_untried(ResultsReader *reader, const json_t *record, GError **error)
{
    Cell cell;
    if (!untried_from_json(record, &cell, error))
        return FALSE;
    g_ptr_array_add(reader->own->untried, cell_copy(&cell));
    return TRUE;
}

static gboolean take_run(ResultsReader *reader, const json_t *record, gboolean resumed, GError **error)
{
    g_autoptr(Run) run = run_from_json(record, error);
    if (!run)
        return FALSE;
    if (resumed) {
        run_resume(reader->run, run);
        return TRUE;
    }
    close_run(reader);
    reader->run = g_steal_pointer(&run);
    g_ptr_array_add(reader->results->runs, reader->run);
    reader->ended = FALSE;
    return TRUE;
}

static gboolean refuse_file(GError **error)
{
    return error_set(error, STATUS_INPUT,
                     "not a results file, which is JSON Lines in UTF-8 and starts with a run record; "
                     "`archproof run -o FILE` writes one");
}

static gboolean take_record(ResultsReader *reader, json_t *record, GError **error);

/* A resumed run makes its base anew. */
static gboolean take_base(ResultsReader *reader, const json_t *record, GError **error)
{
    Results *results = reader->results;
    if (reader->reading->last_run || !reader->base)
        return TRUE;
    reader->base->results = results->base = results->base ?: results_new();
    return take_record(reader->base, json_object_get(record, "record"), error);
}

static gboolean take_record(ResultsReader *reader, json_t *record, GError **error)
{
    const char *type = json_get_text(record, "type");
    if (g_strcmp0(type, "run") == 0)
        return take_run(reader, record, FALSE, error);
    if (!reader->run)
        return refuse_file(error);
    if (!type)
        return error_set(error, STATUS_INPUT, "the record has no `type`");
    if (strcmp(type, "cell") == 0 || strcmp(type, "retract") == 0)
        return take_cell(reader, record, *type == 'r', error);
    if (strcmp(type, "base") == 0)
        return take_base(reader, record, error);
    if (strcmp(type, "trials") == 0)
        return take_trials(reader, record, error);
    if (strcmp(type, "untried") == 0)
        return take_untried(reader, record, error);
    if (strcmp(type, "end") == 0)
        take_end(reader, record);
    else if (strcmp(type, "resume") == 0)
        return take_run(reader, record, TRUE, error);
    else if (reader->reading->other)
        reader->reading->other(type, record, reader->reading->data);
    return TRUE;
}

static gboolean take_damage(ResultsReader *reader, const char *text, const json_error_t *problem,
                            GError **error)
{
    gboolean whole = json_error_code(problem) == json_error_end_of_input_expected;
    size_t length = MIN(strcspn(text, "\r\n"), strlen(RUN_OPENING));
    if (!reader->run && (whole || length == 0 || strncmp(text, RUN_OPENING, length) != 0))
        return refuse_file(error);
    error_set(whole ? error : &reader->torn, STATUS_INPUT,
              "the line is damaged (%s); mend it, or delete it and use --resume", problem->text);
    return !whole;
}

static gboolean take_line(ResultsReader *reader, const GString *line, goffset end, GError **error)
{
    /* A mark starts any line where files were joined. */
    size_t start = g_str_has_prefix(line->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    start += strspn(line->str + start, " \t\r\n");
    if (start == line->len)
        return TRUE;
    if (reader->torn) {
        g_propagate_error(error, g_steal_pointer(&reader->torn));
        return FALSE;
    }
    json_error_t problem;
    g_autoptr(json_t) record = json_parse(line->str + start, line->len - start, &problem);
    if (!record)
        return take_damage(reader, line->str + start, &problem, error);
    const char *type = json_get_text(record, "type");
    if (g_strcmp0(type, "end") != 0 && g_strcmp0(type, "untried") != 0 && g_strcmp0(type, "base") != 0) {
        reader->reading->kept = end;
        reader->reading->unbroken = line->str[line->len - 1] != '\n';
    }
    return take_record(reader, record, error);
}

/* fgets cannot say how much it read where a line has a NUL, so the end of each piece is found by what it left
 * unwritten. */
gboolean reader_next_line(FILE *file, GString *line)
{
    char piece[512];
    g_string_truncate(line, 0);
    do {
        memset(piece, 1, sizeof piece);
        if (!fgets_unlocked(piece, sizeof piece, file))
            break;
        g_string_append_len(line, piece, (char *)memrchr(piece, '\0', sizeof piece) - piece);
    } while (line->str[line->len - 1] != '\n' && line->len <= LINE_LIMIT);
    return line->len > 0;
}

static gboolean take_extent(ResultsReader *reader, FILE *file, Extent extent, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    goffset end = extent.start;
    for (size_t number = extent.line; end < extent.end && reader_next_line(file, line); number++) {
        end += (goffset)line->len;
        if (!reader->torn)
            reader->blamed = number;
        if (line->len > LINE_LIMIT)
            return error_set(error, STATUS_INPUT, "%s:%zu: the line is over the limit of %d MiB",
                             reader->path, number, LINE_LIMIT >> 20);
        if (!take_line(reader, line, end, error)) {
            g_prefix_error(error, "%s:%zu: ", reader->path, reader->blamed);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean take_lines(ResultsReader *reader, FILE *file, GError **error)
{
    const Reading *reading = reader->reading;
    const GArray *extents = reading->parts ? reading->parts->parts->pdata[reading->part] : NULL;
    for (guint i = 0; i < (extents ? extents->len : 1); i++) {
        Extent extent = extents ? g_array_index(extents, Extent, i) : (Extent){0, G_MAXOFFSET, 1};
        if (extents && fseeko(file, extent.start, SEEK_SET) != 0)
            return error_set(error, STATUS_ENVIRONMENT, "cannot read %s: %s", reader->path,
                             g_strerror(errno));
        if (!take_extent(reader, file, extent, error))
            return FALSE;
    }
    if (ferror(file))
        return error_set(error, errno == EISDIR ? STATUS_INPUT : STATUS_ENVIRONMENT, "cannot read %s: %s",
                         reader->path, g_strerror(errno));
    reader->ended = reader->ended && !reader->torn;
    close_run(reader);
    if (reader->base->run)
        close_run(reader->base);
    return TRUE;
}

gboolean reader_read(Results *results, const char *path, Reading *reading, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, STATUS_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(Results) own = results_new(), base_own = results_new();
    ResultsReader base = {.own = base_own, .path = path, .reading = reading};
    ResultsReader reader = {.results = results, .own = own, .path = path, .reading = reading, .base = &base};
    gboolean read = take_lines(&reader, file, error);
    reading->torn = reader.torn != NULL;
    g_clear_error(&reader.torn);
    (void)fclose(file);
    return read;
}
