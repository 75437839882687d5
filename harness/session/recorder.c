#include "session/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "causes/cause.h"
#include "matrix/pretended.h"
#include "matrix/unit.h"

struct Recorder {
    const Platforms *platforms;
    Pool *pool;
    StopRule *stop;
    Console *console;
    Baseline *baseline;
    char *path;
    GSList *toolkits;
    Journal *journal;
    gboolean resumed;
    gboolean knows_all_shards; /* the baseline has been shown their cells, if there are others */
};

static char *new_results_path(GDateTime *now, GError **error)
{
    g_autofree char *path = g_date_time_format(now, "results/run-%Y%m%d-%H%M%S-XXXXXX.jsonl");
    int fd = g_mkdir_with_parents("results", 0777) == 0 ? g_mkstemp_full(path, O_WRONLY, 0666) : -1;
    if (fd < 0) {
        error_set(error, STATUS_ENVIRONMENT, "cannot make a file under results/: %s; name another with -o",
                  g_strerror(errno));
        return NULL;
    }
    close(fd);
    return g_steal_pointer(&path);
}

Recorder *recorder_open(const PipelineOptions *options, const char *path, Run *run, Baseline *baseline,
                        const Platforms *platforms, Pool *pool, StopRule *stop, Console *console,
                        GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    run->archproof = ARCHPROOF_VERSION;
    run->date = text_intern(date);
    run->command = text_intern(options->command);
    run->baseline = baseline ? baseline_digest(baseline) : NULL;
    run->against = text_intern(options->against);
    run->threshold = options->against ? options->threshold : 0;
    run->isolate = options->isolate;
    run->diagnose = options->diagnose;
    run->require_gpu = options->require_gpu;
    Recorder *recorder = g_new(Recorder, 1);
    *recorder = (Recorder){platforms,
                           pool,
                           stop,
                           console,
                           baseline,
                           .resumed = options->resume && g_file_test(path, G_FILE_TEST_EXISTS),
                           .knows_all_shards = !run->shard_count};
    recorder->path = path ? g_strdup(path) : new_results_path(now, error);
    recorder->journal = recorder->path ? journal_open(recorder->path, run, options->resume, error) : NULL;
    if (!recorder->journal)
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    g_clear_pointer(&recorder->journal, journal_free);
    g_clear_pointer(&recorder->baseline, baseline_free);
    g_slist_free(recorder->toolkits);
    g_free(recorder->path);
    g_free(recorder);
}

const char *recorder_path(const Recorder *recorder)
{
    return recorder->path;
}

gboolean recorder_resumed(const Recorder *recorder)
{
    return recorder->resumed;
}

Journal *recorder_journal(const Recorder *recorder)
{
    return recorder->journal;
}

const Results *recorder_results(const Recorder *recorder)
{
    return journal_results(recorder->journal);
}

const Cell *recorder_find(const Recorder *recorder, const Cell *cell)
{
    return g_hash_table_lookup(journal_results(recorder->journal)->by_key, cell);
}

void recorder_expect(const Recorder *recorder, const Platform *platform, const GArray *rules, Cell *cell)
{
    if (!platform) {
        cell_expect(cell, &(Expectations){rules, recorder->baseline,
                                          platforms_driver_cuda(recorder->platforms), FALSE});
        return;
    }
    platform_set_key(platform, cell);
    cell->gpu_arch = pretended_arch(platform->as) ?: platform->gpu->arch; /* for the load rules */
    cell_expect(cell, &(Expectations){rules, recorder->baseline, platform->driver->cuda,
                                      platforms_driver_count(recorder->platforms) > 1});
    cell->gpu_arch = platform->gpu->arch;
}

static void announce_if_unexpected(Recorder *recorder, const Cell *cell)
{
    if (!verdict_is_unexpected(cell->verdict))
        return;
    console_tell_failure(recorder->console, cell);
    stop_note_failure(recorder->stop);
}

void recorder_note_toolkits(Recorder *recorder, const GPtrArray *units)
{
    for (guint i = 0; i < units->len; i++) {
        const Toolkit *toolkit = ((const Unit *)units->pdata[i])->toolchain->toolkit;
        if (!g_slist_find(recorder->toolkits, toolkit))
            recorder->toolkits = g_slist_append(recorder->toolkits, (gpointer)toolkit);
    }
}

static const char *add_line(const Recorder *recorder, const Cell *cell)
{
    char *lacks[] = {(char *)cell->other_toolkit.lacks, NULL};
    for (const GSList *each = cell->diagnostic ? recorder->toolkits : NULL; each; each = each->next)
        if (g_strcmp0(((const Toolkit *)each->data)->version, cell->key[AXIS_TOOLKIT]) == 0)
            return *lacks ? toolkit_add_line(each->data, lacks)
                          : toolkit_add_line_for(each->data, cell->diagnostic);
    return NULL;
}

void recorder_add(Recorder *recorder, Cell *cell)
{
    const Cell *earlier = recorder_find(recorder, cell);
    /* That a stop kept a cell from running is no longer the reason. */
    if (earlier && earlier->reason_code != REASON_BUDGET && earlier->reason_code != REASON_FAIL_FAST)
        return;
    cell->verdict = cell_verdict(cell);
    cell->add_line = add_line(recorder, cell);
    cell->cause = cause_provisional(cell);
    GError *error = NULL;
    if (!journal_add(recorder->journal, cell, &error))
        pool_fail(recorder->pool, error);
    if (verdict_is_unexpected(cell->verdict))
        console_count_unexpected(recorder->console);
    announce_if_unexpected(recorder, cell);
}

void recorder_announce(Recorder *recorder, const Cell *cell, const GArray *rules)
{
    const Cell *earlier = recorder_find(recorder, cell);
    /* What is expected of a cell that is yet to run may depend on its GPU. A failure that the run stopped at
     * does not stop it again when it is resumed. */
    if ((cell->outcome == OUTCOME_BUILT && platforms_can_run(recorder->platforms)) ||
        (earlier && earlier->outcome == cell->outcome))
        return;
    Cell judged = *cell;
    recorder_expect(recorder, NULL, rules, &judged);
    judged.verdict = cell_verdict(&judged);
    announce_if_unexpected(recorder, &judged);
}

void recorder_add_untried(Recorder *recorder, const Cell *cell)
{
    Cell left = cell_key_on(cell, AXES_ALL);
    if (cell->outcome == OUTCOME_NONE && cell->reason)
        cell_set_reason(&left, cell->reason_code, cell->reason);
    else
        cell_set_reason(&left, stop_reason(recorder->stop), NULL);
    journal_leave(recorder->journal, &left);
}

void recorder_note_other_shards(Recorder *recorder, const GPtrArray *units)
{
    recorder->knows_all_shards = TRUE;
    for (guint i = 0; recorder->baseline && i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        /* A project's cells are known only once it is built. */
        recorder->knows_all_shards &= !unit->project;
        for (guint j = 0; j < unit_cell_count(unit); j++) {
            Cell cell = unit_cell_at(unit, j);
            baseline_see(recorder->baseline, &cell, TRUE);
        }
    }
}

/* An expectation can only fail where there is a cell, so the cells that are not there are named. */
static TextList check_baseline(Recorder *recorder)
{
    if (!recorder->baseline)
        return NULL;
    const Results *results = journal_results(recorder->journal);
    for (guint i = 0; i < results->cells->len; i++)
        baseline_see(recorder->baseline, results->cells->pdata[i], FALSE);
    TextList lost = baseline_unchecked(recorder->baseline, !recorder->knows_all_shards, results->untried);
    for (TextList line = lost; line && *line; line++)
        console_say(recorder->console, "%s", *line);
    return lost;
}

const Results *recorder_end(Recorder *recorder, GError **error)
{
    if (!journal_end(recorder->journal, check_baseline(recorder), error))
        return NULL;
    const Results *results = journal_results(recorder->journal);
    causes_assign(results->cells);
    if (results->base)
        causes_assign(results->base->cells);
    return results;
}
