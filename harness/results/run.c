#include "results/run.h"

#include "base/error.h"
#include "results/migrate.h"
#include "results/record.h"

#define TOP(member, kind) NULL, #member, offsetof(Run, member), FIELD_##kind, TRUE, NULL
#define INNER(group, name, member, kind) group, name, offsetof(Run, member), FIELD_##kind, FALSE, NULL

static const Field fields[] = {
    {TOP(format, INT)},
    {TOP(archproof, TEXT)},
    {TOP(date, TEXT)},
    {TOP(command, TEXT)},
    {TOP(digest, TEXT)},
    {INNER("project", "name", project, TEXT)},
    {INNER("project", "commit", commit, TEXT)},
    {INNER("project", "edited", edited, BOOL)},
    {INNER("against", "ref", against, TEXT)},
    {INNER("against", "threshold", threshold, REAL)},
    {INNER("shard", "index", shard, INT)},
    {INNER("shard", "count", shard_count, INT)},
    {TOP(isolate, BOOL)},
    {TOP(diagnose, BOOL)},
    {TOP(require_gpu, BOOL)},
    {TOP(toolkits, LIST)},
    {TOP(host_compilers, LIST)},
    {TOP(dropped_flags, LIST)},
    {TOP(notes, LIST)},
    {TOP(entries_left_out, INT)},
    {INNER("driver", "release", driver_release, TEXT)},
    {INNER("driver", "cuda", driver_cuda, TEXT)},
    {TOP(not_run, TEXT)},
    {INNER(NULL, "as", as, LIST)},
    {INNER(NULL, "as_gpus", as_gpus, LIST)},
    {INNER(NULL, "as_all", as_all, BOOL)},
    {INNER(NULL, "skip_statuses", skip_statuses, LIST)},
    {INNER(NULL, "not_linked", not_linked, TEXT)},
    {INNER(NULL, "drivers", drivers, LIST)},
    {INNER(NULL, "unchecked", unchecked, LIST)},
    {INNER(NULL, "keys", keys, TEXT)},
    {INNER(NULL, "matrix_file", matrix_file, TEXT)},
    {INNER(NULL, "baseline", baseline, TEXT)},
    {0},
};

Run *run_new(void)
{
    Run run = {.format = RESULTS_FORMAT, .gpus = g_array_new(FALSE, FALSE, sizeof(RunGpu))};
    return g_memdup2(&run, sizeof run);
}

void run_free(Run *run)
{
    g_array_unref(run->gpus);
    json_decref(run->stored);
    g_free(run);
}

void run_add_gpu(Run *run, RunGpu gpu)
{
    for (guint i = 0; i < run->gpus->len; i++)
        if (g_array_index(run->gpus, RunGpu, i).name == gpu.name)
            return;
    g_array_append_val(run->gpus, gpu);
}

Run *run_from_json(const json_t *record, GError **error)
{
    g_autoptr(Run) run = run_new();
    double format = json_number_value(json_object_get(record, "format"));
    const json_t *gpus = json_object_get(record, "gpus"), *shard = json_object_get(record, "shard");
    run->stored = json_incref((json_t *)record);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        run_add_gpu(run, (RunGpu){text_intern(json_get_text(gpu, "name") ?: "unknown"),
                                  (int)json_integer_value(json_object_get(gpu, "arch")),
                                  (int)json_integer_value(json_object_get(gpu, "count"))});
    }
    if (format > RESULTS_FORMAT)
        error_set(error, STATUS_INPUT,
                  "the file has format %g, and this archproof reads format %d; use a newer archproof", format,
                  RESULTS_FORMAT);
    else if (format < 1 || format != (int)format)
        error_set(error, STATUS_INPUT, "the run record has no valid `format`");
    else if (!record_read(record, fields, run, "run record", error))
        return NULL;
    else if (shard && !json_is_null(shard) && (run->shard < 1 || run->shard > run->shard_count))
        error_set(error, STATUS_INPUT, "the run record's `shard` needs an `index` from 1 to its `count`");
    else
        return migrate_run(g_steal_pointer(&run));
    return NULL;
}

json_t *run_to_json(const Run *run)
{
    g_autoptr(json_t) record =
        json_pack("{ss si sn sn s[]}", "type", "run", "format", run->format, "shard", "driver", "gpus");
    record_write(record, fields, run);
    for (guint i = 0; i < run->gpus->len; i++) {
        RunGpu gpu = g_array_index(run->gpus, RunGpu, i);
        json_array_append_new(
            json_object_get(record, "gpus"),
            json_pack("{sosisi}", "name", json_text(gpu.name), "arch", gpu.arch, "count", gpu.count));
    }
    json_t *kept = json_copy(run->stored ?: record);
    json_object_update_existing(kept, record);
    /* These may come after the record was stored. */
    for (const char *const *name = (const char *[]){"unchecked", "as_gpus", "as_all", NULL}; *name; name++)
        if (json_object_get(record, *name))
            json_object_set(kept, *name, json_object_get(record, *name));
    return kept;
}

void run_resume(Run *run, const Run *later)
{
    for (guint i = 0; i < later->gpus->len; i++) {
        run_add_gpu(run, g_array_index(later->gpus, RunGpu, i));
        run->driver_release = later->driver_release;
        run->driver_cuda = later->driver_cuda;
        run->not_run = later->not_run;
    }
    /* Cells of code that has changed are tried again. */
    run->commit = later->commit;
    run->edited = later->edited;
    run->require_gpu = later->require_gpu;
    run->as_gpus = later->as_gpus ?: run->as_gpus;
    run->as_all |= later->as_all;
}
