#include "wrapper/calls.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"

/* It has a second name for each call that failed, so that finding those takes no look at the rest. */
#define FAILURES "failures"

static char *name_of(const LoggedCall *call, gboolean with_words)
{
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, call->output, call->source);
    if (call->made && strcmp(call->output, call->folder) == 0)
        hash_text(hash, "made", strrchr(call->made, '/'));
    for (guint i = 0; strcmp(call->output, CALLS_NO_OUTPUT) == 0 && i < call->cells->len; i++)
        hash_text(hash, "target", target_name(cell_target(&g_array_index(call->cells, Cell, i))));
    if (with_words)
        hash_words(hash, call->folder, call->words);
    return g_strconcat(hash_digest(hash).hex, ".json", NULL);
}

gboolean calls_store(const char *log, const LoggedCall *call, GError **error)
{
    json_t *cells = json_array();
    for (guint i = 0; i < call->cells->len; i++)
        json_array_append_new(cells, cell_to_json(&g_array_index(call->cells, Cell, i)));
    g_autoptr(json_t) record = json_pack(
        "{sososososo sbsbsosososbsoso}", "source", json_text(call->source), "folder", json_text(call->folder),
        "output", json_text(call->output), "made", json_text(call->made), "words", json_words(call->words),
        "failed", call->failed, "from_cache", call->from_cache, "said", json_text(call->said), "fault",
        json_text(call->fault), "other_cxx", json_text(call->other_cxx), "blamed", call->blamed, "cuda_files",
        json_words(call->cuda_files), "cells", cells);
    json_object_set_new(record, "fatbins", json_words(call->fatbins));
    json_object_set_new(record, "stored", json_integer(g_get_monotonic_time()));
    g_autofree char *name = name_of(call, FALSE), *lasting = name_of(call, !call->failed);
    g_autofree char *path = g_build_filename(log, name, NULL), *own = g_build_filename(log, lasting, NULL),
                    *failures = g_build_filename(log, FAILURES, NULL);
    g_autofree char *again = g_build_filename(failures, name, NULL), *text = json_dumps(record, JSON_COMPACT);
    unlink(again);
    unlink(path);
    return files_write_text(own, text, error) &&
           (!call->failed || !call->said ||
            (files_make_folder(failures, error) && files_write_text(again, text, error)));
}

static const char *text_of(const json_t *record, const char *key)
{
    return text_intern(json_get_text(record, key));
}

static TextList list_of(const json_t *record, const char *key)
{
    g_autoptr(GPtrArray) words = json_get_words(record, key);
    return text_list_of(words_strv(words));
}

static void load_call(GArray *calls, const char *path)
{
    g_autoptr(json_t) record = g_str_has_suffix(path, ".json") ? json_load_file(path, 0, NULL) : NULL;
    if (!record)
        return;
    LoggedCall call = {.source = text_of(record, "source"),
                       .folder = text_of(record, "folder"),
                       .output = text_of(record, "output"),
                       .made = text_of(record, "made"),
                       .words = list_of(record, "words"),
                       .failed = json_is_true(json_object_get(record, "failed")),
                       .from_cache = json_is_true(json_object_get(record, "from_cache")),
                       .said = text_of(record, "said"),
                       .fault = text_of(record, "fault"),
                       .other_cxx = text_of(record, "other_cxx"),
                       .blamed = json_is_true(json_object_get(record, "blamed")),
                       .cuda_files = list_of(record, "cuda_files"),
                       .fatbins = list_of(record, "fatbins"),
                       .stored = json_integer_value(json_object_get(record, "stored")),
                       .cells = g_array_new(FALSE, FALSE, sizeof(Cell))};
    const json_t *cells = json_object_get(record, "cells");
    Cell cell;
    for (size_t i = 0; i < json_array_size(cells); i++)
        if (cell_from_json(json_array_get(cells, i), &cell, NULL))
            g_array_append_val(call.cells, cell);
    g_array_append_val(calls, call);
}

static void call_clear(gpointer call)
{
    g_array_unref(((LoggedCall *)call)->cells);
}

static int compare_calls(gconstpointer a, gconstpointer b)
{
    const LoggedCall *left = a, *right = b;
    int order = strcmp(left->output, right->output) ?: strcmp(left->source, right->source);
    int later = (left->stored > right->stored) - (left->stored < right->stored);
    return order ?: left->failed - right->failed ?: later;
}

static void drop_repeated_cells(GArray *calls)
{
    g_autoptr(TargetSet) taken = target_set_new();
    for (guint i = calls->len; i-- > 0;) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        if (i + 1 == calls->len || call->output != call[1].output || call->source != call[1].source)
            g_array_set_size(taken, 0);
        for (guint j = call->cells->len; j-- > 0;) {
            Target target = cell_target(&g_array_index(call->cells, Cell, j));
            if (target_set_has(taken, target))
                g_array_remove_index(call->cells, j);
            target_set_add(taken, target);
        }
    }
}

/* With a time, only those written before it, which are then removed. */
static GArray *load_folder(const char *folder, gint64 before)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(LoggedCall));
    g_array_set_clear_func(calls, call_clear);
    g_autoptr(GPtrArray) names = files_list(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct stat info;
        if (before && (stat(path, &info) != 0 || files_time(info.st_mtim) > before))
            continue;
        load_call(calls, path);
        if (before)
            unlink(path);
    }
    g_array_sort(calls, compare_calls);
    drop_repeated_cells(calls);
    return calls;
}

GArray *calls_load(const char *log)
{
    return load_folder(log, 0);
}

GArray *calls_take_failures(const char *log, gint64 age)
{
    g_autofree char *failures = g_build_filename(log, FAILURES, NULL);
    return load_folder(failures, g_get_real_time() - age);
}

void calls_note_ended(const char *log, GHashTable *names)
{
    g_autoptr(GPtrArray) all = files_list(log);
    for (char **name = words_strv(all); *name; name++) {
        if (g_hash_table_contains(names, *name) || !g_str_has_suffix(*name, ".json"))
            continue;
        g_autofree char *path = g_build_filename(log, *name, NULL);
        g_autoptr(json_t) record = json_load_file(path, 0, NULL);
        if (json_get_text(record, "said"))
            g_hash_table_add(names, g_strdup(*name));
    }
}
