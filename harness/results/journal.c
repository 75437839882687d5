#include "results/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "results/groups.h"
#include "results/merge.h"
#include "results/reader.h"
#include "results/untried.h"

#define MARK_LENGTH 16

struct Journal {
    char *path;
    int fd;
    Results *results;
    GHashTable *resumed; /* a copy of a cell for each key of building that the file held; NULL in a new run */
    char *boot;          /* marks this boot of the machine */
    json_t *attempts;    /* by a cell's mark, an object whose keys are the other boots that tried it */
    GPtrArray *left_before; /* Cell: those that the run before this resumption did not try */
};

static char *boot_mark(void)
{
    g_autoptr(Hash) hash = hash_new();
    g_autofree char *id = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    hash_text(hash, "boot", id);
    return g_strndup(hash_digest(hash).hex, MARK_LENGTH);
}

static char *cell_mark(const Cell *cell)
{
    g_autoptr(Hash) hash = hash_new();
    FOR_EACH_AXIS (axis, AXES_ALL)
        hash_text(hash, axis_name(axis), cell->key[axis]);
    return g_strndup(hash_digest(hash).hex, MARK_LENGTH);
}

static void take_attempt(const char *type, const json_t *record, gpointer data)
{
    Journal *journal = data;
    const char *mark = json_get_text(record, "key"), *boot = json_get_text(record, "boot");
    if (strcmp(type, "attempt") != 0 || !mark || !boot || strcmp(boot, journal->boot) == 0)
        return;
    if (!json_object_get(journal->attempts, mark))
        json_object_set_new(journal->attempts, mark, json_object());
    json_object_set_new(json_object_get(journal->attempts, mark), boot, json_true());
}

static gboolean fail_write(const Journal *journal, GError **error)
{
    return error_set(error, STATUS_ENVIRONMENT, "cannot write the results to %s: %s", journal->path,
                     g_strerror(errno));
}

static gboolean write_text(Journal *journal, const char *text, GError **error)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(journal->fd, text, left));
        if (written < 0)
            return fail_write(journal, error);
        text += written;
        left -= (size_t)written;
    }
    return TRUE;
}

static gboolean write_record(Journal *journal, const json_t *record, GError **error)
{
    g_autofree char *text = json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return write_text(journal, line, error);
}

/* Pipes and devices have nothing to wait for. */
static gboolean wait_for_disk(const Journal *journal, GError **error)
{
    return fdatasync(journal->fd) == 0 || errno == EINVAL || errno == EROFS || fail_write(journal, error);
}

static gboolean open_file(Journal *journal, goffset kept, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(journal->path);
    if (!files_make_folder(folder, error))
        return FALSE;
    struct stat info;
    journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (journal->fd < 0 || fstat(journal->fd, &info) != 0)
        return fail_write(journal, error);
    if (!S_ISREG(info.st_mode))
        return TRUE;
    /* Children do not inherit this kind of lock. A file system that has no locks is let pass. */
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(journal->fd, F_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        return error_set(error, STATUS_ENVIRONMENT,
                         "another run is writing %s; wait for it, or use another -o", journal->path);
    return ftruncate(journal->fd, kept) == 0 || fail_write(journal, error);
}

static gboolean resume_run(Journal *journal, const Run *run, const Reading *reading, GError **error)
{
    Run *earlier = journal->results->runs->pdata[journal->results->runs->len - 1];
    const char *problem = g_strcmp0(earlier->digest, run->digest) != 0
                              ? "its digest differs, so the selection or its sources have changed"
                          : earlier->shard != run->shard || earlier->shard_count != run->shard_count
                              ? "it holds another shard"
                          : earlier->keys && g_strcmp0(earlier->keys, run->keys) != 0
                              ? "its cells have other paths in their flags"
                          : earlier->format > 1 && g_strcmp0(earlier->baseline, run->baseline) != 0
                              ? "its cells were judged by another --baseline"
                              : NULL;
    if (problem)
        return error_set(error, STATUS_INPUT, "cannot resume %s: %s; use another -o, or leave out --resume",
                         journal->path, problem);
    journal->resumed = keys_new(NULL);
    for (guint i = 0; i < journal->results->cells->len; i++) {
        Cell *cell = cell_copy(journal->results->cells->pdata[i]);
        /* Format 1 does not say which baseline it had. */
        if (earlier->format == 1 && (cell->expected_by == EXPECTED_BY_BASELINE) && !run->baseline) {
            g_free(cell);
            return error_set(error, STATUS_INPUT, "cannot resume %s without its --baseline", journal->path);
        }
        FOR_EACH_AXIS (axis, AXES_RUN)
            cell->key[axis] = NULL;
        g_hash_table_add(journal->resumed, cell);
    }
    g_ptr_array_set_size(journal->results->missing, 0);
    g_autoptr(json_t) before = run_to_json(earlier), record = run_to_json(run);
    run_resume(earlier, run);
    g_autoptr(json_t) after = run_to_json(earlier);
    json_object_set_new(record, "type", json_string("resume"));
    return open_file(journal, reading->kept, error) &&
           (!reading->unbroken || write_text(journal, "\n", error)) &&
           (json_equal(before, after) || write_record(journal, record, error));
}

/* A slip such as `-o *.cu` or `-o Makefile` must not cost a file. A run may have died inside its first words.
 */
static gboolean check_replaceable(const char *path, GError **error)
{
    char head[256] = "";
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(head, 1, sizeof head - 1, file) : sizeof head;
    if (file)
        (void)fclose(file);
    return (size == strlen(head) && g_str_has_prefix(RUN_OPENING, head)) ||
           regex_matches(head, "^(\\xef\\xbb\\xbf)?\\s*\\{\\s*\"type\"\\s*:\\s*\"run\"") ||
           error_set(error, STATUS_INPUT,
                     "-o %s would replace an input, or some other file that holds no results; name a results "
                     "file such as run.jsonl",
                     path);
}

static gboolean start_run(Journal *journal, const Run *run, GError **error)
{
    g_autoptr(json_t) record = run_to_json(run);
    g_ptr_array_add(journal->results->runs, run_from_json(record, NULL));
    return check_replaceable(journal->path, error) && open_file(journal, 0, error) &&
           write_record(journal, record, error);
}

Journal *journal_open(const char *path, const Run *run, gboolean resume, GError **error)
{
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal = (Journal){g_strdup(path),
                         -1,
                         results_new(),
                         NULL,
                         boot_mark(),
                         json_object(),
                         g_ptr_array_new_with_free_func(g_free)};

    Reading reading = {.other = take_attempt, .data = journal, .last_run = TRUE};
    if (resume && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !reader_read(journal->results, path, &reading, error))
        return NULL;
    GPtrArray *left = journal->results->untried;
    journal->results->untried = journal->left_before;
    journal->left_before = left;
    gboolean opened = journal->results->runs->len > 0 ? resume_run(journal, run, &reading, error)
                                                      : start_run(journal, run, error);
    return opened ? g_steal_pointer(&journal) : NULL;
}

Results *journal_results(Journal *journal)
{
    return journal->results;
}

gboolean journal_add(Journal *journal, const Cell *cell, GError **error)
{
    g_autoptr(json_t) record = cell_to_json(cell);
    /* The copy is read back from the record, so that this run reports just what a later reader will. */
    Cell stored;
    if (!cell_from_json(record, &stored, error) || !write_record(journal, record, error))
        return FALSE;
    results_add(journal->results, &stored);
    return TRUE;
}

gboolean journal_add_trials(Journal *journal, Cell *cell, const struct Trial *trials, GError **error)
{
    Cell tried = cell_key_on(cell, AXES_ALL);
    tried.outcome = cell->outcome;
    tried.trials = cell->trials = trials;
    g_autoptr(json_t) record = cell_to_json(&tried);
    json_object_set_new(record, "type", json_string("trials"));
    json_object_del(record, "cause");
    json_object_del(record, "evidence");
    json_object_del(record, "verdict");
    return write_record(journal, record, error);
}

static gboolean retract(Journal *journal, const Cell *cell, GError **error)
{
    Cell key = cell_key_on(cell, AXES_BUILD);
    key.outcome = cell->outcome;
    g_autoptr(json_t) record = cell_to_json(&key);
    json_object_set_new(record, "type", json_string("retract"));
    results_retract(journal->results, &key);
    return write_record(journal, record, error);
}

/* Taking a cell back fills the gaps from the end of the list. */
gboolean journal_retract(Journal *journal, CellTest test, gconstpointer data, GError **error)
{
    const GPtrArray *cells = journal->results->cells;
    for (guint i = cells->len; i > 0; i = MIN(i - 1, cells->len))
        if (test(cells->pdata[i - 1], data) && !retract(journal, cells->pdata[i - 1], error))
            return FALSE;
    return TRUE;
}

void journal_leave(Journal *journal, const Cell *cell)
{
    g_ptr_array_add(journal->results->untried, cell_copy(cell));
}

/* Some warnings come from comparing a unit's targets, so a cell that was built ahead of the rest lacks them.
 */
static gboolean has_warnings(const Cell *earlier, const json_t *record)
{
    g_auto(GStrv) warnings = g_strsplit(json_get_text(record, "warning") ?: "", "\n", -1);
    for (char **warning = warnings; *warning; warning++)
        if (!text_list_has(earlier->warnings, *warning))
            return FALSE;
    return TRUE;
}

gboolean journal_refresh(Journal *journal, const Cell *built, GError **error)
{
    const Cell *earlier = journal->resumed ? g_hash_table_lookup(journal->resumed, built) : NULL;
    if (!earlier)
        return TRUE;
    g_autoptr(json_t) record = cell_to_json(built);
    gboolean same =
        outcome_is_unbuilt(earlier->outcome) || outcome_is_unbuilt(built->outcome)
            ? earlier->outcome == built->outcome && earlier->errors == built->errors &&
                  g_strcmp0(earlier->diagnostic, json_get_text(record, "diagnostic")) == 0
            : earlier->program == built->program && earlier->build.image_bytes == built->build.image_bytes;
    same = same && has_warnings(earlier, record);
    g_hash_table_remove(journal->resumed, built);
    return same || retract(journal, built, error);
}

gboolean journal_add_base(Journal *journal, const char *path, GError **error)
{
    journal->results->base = results_load((char *[]){(char *)path, NULL}, error);
    g_autoptr(GString) text =
        journal->results->base ? input_read(path, "results file", G_MAXSSIZE, error) : NULL;
    for (const char *line = text ? text->str : "", *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autofree char *record =
            g_strdup_printf("{\"type\":\"base\",\"record\":%.*s}\n", (int)(end - line), line);
        if (!write_text(journal, record, error))
            return FALSE;
    }
    return text != NULL;
}

gboolean journal_attempt(Journal *journal, const Cell *cell, GError **error)
{
    g_autofree char *mark = cell_mark(cell);
    g_autoptr(json_t) record = json_pack("{ssssss}", "type", "attempt", "key", mark, "boot", journal->boot);
    /* The disk takes longer than a small cell, so only a run that has been cut short before waits for it. */
    return write_record(journal, record, error) && (!journal->resumed || wait_for_disk(journal, error));
}

guint journal_lost_attempts(const Journal *journal, const Cell *cell)
{
    if (!json_object_size(journal->attempts) || g_hash_table_contains(journal->results->by_key, cell))
        return 0;
    g_autofree char *mark = cell_mark(cell);
    return (guint)json_object_size(json_object_get(journal->attempts, mark));
}

/* Where a resumed run did not get to a cell, what it had recorded stands, and so do the runs that it had
 * left. */
static void settle_untried(Journal *journal, TextList *unchecked)
{
    GPtrArray *untried = journal->results->untried;
    g_autoptr(UntriedIndex) index = untried_index_new(untried, 0);
    guint left = untried->len;
    untried_settle(untried, journal->results->cells);
    g_autofree char *sentence =
        g_strdup_printf("Cells kept from before --resume, with no check that their code is the same: %u.",
                        left - untried->len);
    text_list_add(unchecked, left > untried->len ? sentence : NULL);
    for (guint i = 0; i < journal->left_before->len; i++) {
        const Cell *cell = journal->left_before->pdata[i];
        if (cell->key[AXIS_GPU] && untried_covers(index, cell))
            journal_leave(journal, cell);
    }
    untried_settle(untried, journal->results->cells);
}

gboolean journal_end(Journal *journal, TextList unchecked, GError **error)
{
    Results *results = journal->results;
    settle_untried(journal, &unchecked);
    for (guint i = 0; i < results->untried->len; i++) {
        g_autoptr(json_t) untried = untried_to_json(results->untried->pdata[i]);
        if (!write_record(journal, untried, error))
            return FALSE;
    }
    g_autoptr(json_t) record = json_pack("{sssiso*}", "type", "end", "cells", (int)results->cells->len,
                                         "unchecked", unchecked ? json_words(unchecked) : NULL);
    if (results->untried->len)
        json_object_set_new(record, "untried", json_integer(results->untried->len));
    text_list_add_all(&((Run *)results->runs->pdata[results->runs->len - 1])->unchecked, unchecked);
    results_finish(results);
    /* Network file systems report a full disk only when the file is closed. */
    return write_record(journal, record, error) &&
           (close(g_steal_fd(&journal->fd)) == 0 || fail_write(journal, error));
}

void journal_free(Journal *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    json_decref(journal->attempts);
    g_ptr_array_unref(journal->left_before);
    g_clear_pointer(&journal->resumed, g_hash_table_unref);
    results_free(journal->results);
    g_free(journal->boot);
    g_free(journal->path);
    g_free(journal);
}
