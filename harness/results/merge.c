#include "results/merge.h"

#include "results/reader.h"

/* Absent shards past these are only counted. */
#define NAMED_LIMIT 100

static gboolean check_alike(const Results *results, const GPtrArray *paths, guint a, guint b, GError **error)
{
    const Run *first = results->runs->pdata[a], *run = results->runs->pdata[b];
    if (first->digest != run->digest)
        return error_set(error, STATUS_INPUT,
                         "%s and %s are shards of different runs: their digests differ, so the selection or "
                         "its sources changed; run every shard with the same options and sources",
                         (char *)paths->pdata[a], (char *)paths->pdata[b]);
    if (first->shard_count != run->shard_count)
        return error_set(
            error, STATUS_INPUT, "%s is one of %d shards and %s is one of %d; merge the shards of one split",
            (char *)paths->pdata[a], first->shard_count, (char *)paths->pdata[b], run->shard_count);
    return TRUE;
}

/* `seen` has the indices that are present as its keys. */
static void note_absent(Results *results, const json_t *seen, int count, const char *gpu)
{
    int absent = count - (int)json_object_size(seen);
    for (int index = 1, named = 0; named < MIN(absent, NAMED_LIMIT); index++) {
        g_autofree char *name = g_strdup_printf("%d", index);
        if (json_object_get(seen, name))
            continue;
        words_printf(results->missing, "shard %s/%d%s%s", name, count, gpu ? " on " : "", gpu ? gpu : "");
        named++;
    }
    if (absent > NAMED_LIMIT)
        words_printf(results->missing, "%d more shards", absent - NAMED_LIMIT);
}

/* Returns the names of the run's GPUs. */
static json_t *note_gpus(json_t *seen_by_gpu, const Run *run, const char *index)
{
    json_t *names = json_array();
    for (guint i = 0; i < run->gpus->len; i++) {
        const char *name = g_array_index(run->gpus, RunGpu, i).name;
        if (!json_object_get(seen_by_gpu, name))
            json_object_set_new(seen_by_gpu, name, json_object());
        json_object_set_new(json_object_get(seen_by_gpu, name), index, json_true());
        json_array_append_new(names, json_text(name));
    }
    return names;
}

/* `paths` names the file of each run. */
static gboolean check_shards(Results *results, const GPtrArray *paths, GError **error)
{
    g_autoptr(json_t) seen = json_object();
    g_autoptr(json_t) seen_by_gpu = json_object();
    int count = 0;
    /* Shards may each land on whichever GPU is free. But once one shard shows up with two sets of GPUs, each
     * GPU model was meant to get them all. */
    gboolean each_gpu = FALSE;
    for (guint i = 0, first = 0; i < results->runs->len; i++) {
        const Run *run = results->runs->pdata[i];
        if (!run->shard_count)
            continue;
        first = count ? first : i;
        count = run->shard_count;
        if (!check_alike(results, paths, first, i, error))
            return FALSE;
        g_autofree char *index = g_strdup_printf("%d", run->shard);
        json_t *gpus = note_gpus(seen_by_gpu, run, index);
        each_gpu |= json_object_get(seen, index) && !json_equal(json_object_get(seen, index), gpus);
        json_object_set_new(seen, index, gpus);
    }
    note_absent(results, seen, count, NULL);
    if (each_gpu && count == (int)json_object_size(seen))
        for (void *at = json_object_iter(seen_by_gpu); at; at = json_object_iter_next(seen_by_gpu, at))
            note_absent(results, json_object_iter_value(at), count, json_object_iter_key(at));
    return TRUE;
}

static gboolean add_file(Results *results, const char *path, Reading reading, GError **error)
{
    guint runs = results->runs->len;
    if (!reader_read(results, path, &reading, error))
        return FALSE;
    if (results->runs->len > runs)
        return TRUE;
    if (reading.torn)
        return error_set(error, STATUS_ENVIRONMENT, "%s is cut off inside its run record; run it again",
                         path);
    return error_set(error, STATUS_INPUT, "%s is empty; `archproof run -o FILE` writes a results file", path);
}

static Results *load(char *const *paths, Reading reading, GError **error)
{
    g_autoptr(Results) results = results_new();
    g_autoptr(GPtrArray) run_paths = g_ptr_array_new();
    for (; *paths; paths++) {
        if (!add_file(results, *paths, reading, error))
            return NULL;
        while (run_paths->len < results->runs->len)
            g_ptr_array_add(run_paths, *paths);
    }
    if (!check_shards(results, run_paths, error))
        return NULL;
    results_finish(results);
    if (results->base)
        results_finish(results->base);
    return g_steal_pointer(&results);
}

Results *results_load(char *const *paths, GError **error)
{
    return load(paths, (Reading){0}, error);
}

Results *results_load_part(const char *path, FileParts *parts, guint part, GError **error)
{
    return load((char *[]){(char *)path, NULL}, (Reading){.parts = parts, .part = part}, error);
}
