#include "results/shards.h"

#include "base/text.h"

/* Absent shards past these are only counted. */
#define NAMED_LIMIT 100

static json_int_t shard_number(const json_t *run, const char *which)
{
    return json_integer_value(json_object_get(json_object_get(run, "shard"), which));
}

static gboolean check_alike(const Results *results, const GPtrArray *paths, guint a, guint b, GError **error)
{
    const json_t *first = results->runs->pdata[a], *run = results->runs->pdata[b];
    if (g_strcmp0(json_get_text(first, "digest"), json_get_text(run, "digest")) != 0)
        return error_set(error, STATUS_INPUT,
                         "%s and %s are shards of different runs: their digests differ, so the selection or "
                         "its sources changed; run every shard with the same options and sources",
                         (char *)paths->pdata[a], (char *)paths->pdata[b]);
    if (shard_number(first, "count") != shard_number(run, "count"))
        return error_set(error, STATUS_INPUT,
                         "%s is one of %lld shards and %s is one of %lld; merge the shards of one split",
                         (char *)paths->pdata[a], shard_number(first, "count"), (char *)paths->pdata[b],
                         shard_number(run, "count"));
    return TRUE;
}

/* `seen` has the indices that are present as its keys. */
static void note_absent(Results *results, const json_t *seen, json_int_t count, const char *gpu)
{
    json_int_t absent = count - (json_int_t)json_object_size(seen);
    for (json_int_t index = 1, named = 0; named < MIN(absent, NAMED_LIMIT); index++) {
        g_autofree char *name = g_strdup_printf("%lld", index);
        if (json_object_get(seen, name))
            continue;
        words_printf(results->missing, "shard %s/%lld%s%s", name, count, gpu ? " on " : "", gpu ? gpu : "");
        named++;
    }
    if (absent > NAMED_LIMIT)
        words_printf(results->missing, "%lld more shards", absent - NAMED_LIMIT);
}

static void note_gpus(json_t *seen_by_gpu, const json_t *gpus, const char *index)
{
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const char *name = json_get_text(json_array_get(gpus, i), "name");
        if (!json_object_get(seen_by_gpu, name))
            json_object_set_new(seen_by_gpu, name, json_object());
        json_object_set_new(json_object_get(seen_by_gpu, name), index, json_true());
    }
}

gboolean shards_check(Results *results, const GPtrArray *paths, GError **error)
{
    g_autoptr(json_t) seen = json_object();
    g_autoptr(json_t) seen_by_gpu = json_object();
    json_int_t count = 0;
    /* Shards may each land on whichever GPU is free. But once one shard shows up with two sets of GPUs, each
     * GPU model was meant to get them all. */
    gboolean each_gpu = FALSE;
    for (guint i = 0, first = 0; i < results->runs->len; i++) {
        const json_t *run = results->runs->pdata[i];
        if (!shard_number(run, "count"))
            continue;
        first = count ? first : i;
        count = shard_number(run, "count");
        if (!check_alike(results, paths, first, i, error))
            return FALSE;
        g_autofree char *index = g_strdup_printf("%lld", shard_number(run, "index"));
        json_t *gpus = json_object_get(run, "gpus") ? json_object_get(run, "gpus") : json_null();
        each_gpu |= json_object_get(seen, index) && !json_equal(json_object_get(seen, index), gpus);
        json_object_set(seen, index, gpus);
        note_gpus(seen_by_gpu, gpus, index);
    }
    note_absent(results, seen, count, NULL);
    if (each_gpu && count == (json_int_t)json_object_size(seen))
        for (void *at = json_object_iter(seen_by_gpu); at; at = json_object_iter_next(seen_by_gpu, at))
            note_absent(results, json_object_iter_value(at), count, json_object_iter_key(at));
    return TRUE;
}
