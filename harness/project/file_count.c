#include "project/file_count.h"

#include "wrapper/calls.h"

enum { LOOK_MICROSECONDS = G_USEC_PER_SEC / 2 };

FileCount *file_count_new(const BuildTree *tree, Cache *cache)
{
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, "count of CUDA files in", tree->copy);
    FileCount count = {build_tree_part(tree, BUILD_TREE_CALLS), hash_digest(hash),
                       .ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autoptr(json_t) record = cache_fetch(cache, &count.key, NULL);
    count.last = (guint)json_integer_value(json_object_get(record, "files"));
    return g_memdup2(&count, sizeof count);
}

void file_count_free(FileCount *count)
{
    g_hash_table_unref(count->ended);
    g_free(count->calls);
    g_free(count);
}

guint file_count_done(FileCount *count)
{
    if (g_get_monotonic_time() - count->looked >= LOOK_MICROSECONDS) {
        calls_note_ended(count->calls, count->ended);
        count->looked = g_get_monotonic_time();
    }
    return g_hash_table_size(count->ended);
}

void file_count_keep(FileCount *count, Cache *cache)
{
    calls_note_ended(count->calls, count->ended);
    g_autoptr(json_t) record = json_pack("{si}", "files", (int)g_hash_table_size(count->ended));
    if (g_hash_table_size(count->ended) != count->last)
        cache_store(cache, &count->key, record, NULL, NULL);
}
