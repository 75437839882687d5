#include "build/manifest.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "build/live_call.h"

/* For a key that holds in one place only. */
static const Roots no_roots;

/* Each result is kept twice: under its own folders, and with its roots left out, for the next place that the
 * sources turn up in. */
static Digest key_with(const Unit *original, const Cub *cub, const Roots *roots)
{
    Toolchain toolchain = *original->toolchain;
    Unit unit = *original;
    toolchain.cub = cub;
    unit.toolchain = &toolchain;

    g_autoptr(Hash) hash = hash_new();
    /* Another release may judge the same steps differently. */
    hash_text(hash, "manifest 5", ARCHPROOF_VERSION);
    hash_text(hash, "toolkit", toolchain.toolkit->identity.hex);
    hash_text(hash, "host compiler", toolchain.host_cxx->identity.hex);
    /* These decide whether and how it is linked. */
    hash_bytes(hash, "kind", (int[]){(int)unit.kind, unit.not_linked, unit.linked}, 3 * sizeof(int));
    hash_words(hash, "libraries", unit.libraries);
    for (guint i = 0; i < unit.sources->len; i++) {
        const Source *source = unit.sources->pdata[i];
        if (source->live) {
            hash_bytes(hash, "targets", unit.targets->data, unit.targets->len * sizeof(Target));
            live_call_hash(source, hash);
            continue;
        }
        g_autoptr(GPtrArray) argv = command_compile(&unit, source, unit.targets, "");
        roots_hash_words(roots, hash, words_strv(argv));
        /* Relative paths in the command start here. */
        if (!roots->count || roots->has_relative)
            roots_hash(roots, hash, span_of_text(source->folder));
        hash_text(hash, "problem", source->problem);
        roots_hash_words(roots, hash, source->written);
    }
    return hash_digest(hash);
}

Digest manifest_family(const Unit *unit)
{
    return key_with(unit, NULL, &no_roots);
}

/* A binary's name is the digest of its content, and its key in the cache. */
static Digest binary_key(const char *name)
{
    Digest key;
    g_strlcpy(key.hex, name, sizeof key.hex);
    return key;
}

static gboolean fetch_binary(const BuildContext *context, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    Digest key = binary_key(strrchr(path, '/') + 1);
    g_autoptr(json_t) record = cache_fetch(context->cache, &key, context->binaries);
    if (record && chmod(path, 0755) == 0)
        return TRUE;
    files_remove(path);
    return FALSE;
}

/* Gives the cell the paths that a build here would. `shown` are the earlier roots as it has them. */
static void move_cell(const Roots *roots, TextList shown, Cell *cell)
{
    cell->diagnostic = roots_move_shown(roots, shown, cell->diagnostic);
    cell->other_toolkit.found = roots_move_shown(roots, shown, cell->other_toolkit.found);
    cell->other_toolkit.flag = roots_move_shown(roots, shown, cell->other_toolkit.flag);
    cell->source_line.file = roots_move_shown(roots, shown, cell->source_line.file);
    cell->cub_path = roots_move_shown(roots, shown, cell->cub_path);
    for (TextList warning = g_steal_pointer(&cell->warnings); warning && *warning; warning++)
        cell_warn(cell, roots_move_shown(roots, shown, *warning));
}

static gboolean restore_cell(const BuildContext *context, const json_t *record, gboolean binaries,
                             Built *built)
{
    Cell fresh = built->cell;
    if (!built_from_json(record, context->binaries, built))
        return FALSE;
    memcpy(built->cell.key, fresh.key, sizeof fresh.key);
    built->cell.unmet_need = fresh.unmet_need;
    return !binaries || !built->binary || fetch_binary(context, built->binary);
}

static gboolean inputs_are_unchanged(const Job *job, const json_t *record, TextList earlier)
{
    if (job_live_call(job))
        return json_get_text(record, "inputs") && headers_answers_hold(json_get_text(record, "inputs"));
    g_autoptr(Inputs) inputs = inputs_new(job->context->headers, job->unit);
    inputs_add_json(inputs, json_object_get(record, "inputs"), earlier);
    Digest now;
    inputs_digest(inputs, job->unit->toolchain->cub, FALSE, &now);
    return g_strcmp0(now.hex, json_get_text(record, "digest")) == 0;
}

static gboolean restore_from(Job *job, const Cub *cub, const Roots *left_out, gboolean binaries)
{
    Digest key = key_with(job->unit, cub, left_out);
    g_autoptr(json_t) record = cache_fetch(job->context->cache, &key, NULL);
    const json_t *cells = json_object_get(record, "cells");
    const Roots *roots = &job->inputs->roots;
    g_autoptr(GPtrArray) folders = json_get_words(record, "roots");
    TextList earlier = text_list_of(words_strv(folders));
    if (json_array_size(cells) != job_cell_count(job) || folders->len != roots->count ||
        (left_out == &no_roots && earlier != roots->folders))
        return FALSE;
    if (!inputs_are_unchanged(job, record, earlier))
        return FALSE;
    gsize size = job_cell_count(job) * sizeof(Built);
    g_autofree Built *built = g_memdup2(job->built, size);
    for (guint i = 0; i < job_cell_count(job); i++)
        if (!restore_cell(job->context, json_array_get(cells, i), binaries, &built[i]))
            return FALSE;
    g_autoptr(GPtrArray) shown = json_get_words(record, "shown");
    for (guint i = 0; earlier != roots->folders && i < job_cell_count(job); i++)
        move_cell(roots, words_strv(shown), &built[i].cell);
    const char *ptx = json_get_text(record, "ptx");
    Digest ptx_key = binary_key(ptx ?: "");
    g_autoptr(json_t) fetched = ptx && binaries ? cache_fetch(job->context->cache, &ptx_key,
                                                              job_path(job, job->context->folder, PTX_STORE))
                                                : json_true();
    LiveCall *live = job_live_call(job);
    if (!fetched || (live && !live_call_restore(job, live, json_object_get(record, "call"))))
        return FALSE;
    memcpy(job->built, built, size);
    return TRUE;
}

/* A unit built with the bundled CUB also answers for any other CUB in which none of its includes could be
 * found. */
gboolean manifest_restore(Job *job, gboolean binaries)
{
    const Cub *cub = job->unit->toolchain->cub;
    const Roots *left_out[] = {&no_roots, &job->inputs->roots};
    for (guint i = 0; i < (job->inputs->roots.count ? 2 : 1); i++)
        if (restore_from(job, cub, left_out[i], binaries) ||
            (cub && restore_from(job, NULL, left_out[i], binaries)))
            return TRUE;
    return FALSE;
}

static json_t *store_cells(const Job *job)
{
    const BuildContext *context = job->context;
    json_t *cells = json_array();
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < job_cell_count(job); i++) {
        const Built *built = &job->built[i];
        const char *name = built->binary ? strrchr(built->binary, '/') + 1 : NULL;
        if (name && g_hash_table_add(stored, (char *)name)) {
            Digest key = binary_key(name);
            cache_store(context->cache, &key, json_true(), context->binaries, (const char *[]){name, NULL});
        }
        json_array_append_new(cells, built_to_json(built));
    }
    return cells;
}

/* Returns its key, or NULL if the job has no PTX to keep. */
static json_t *store_ptx(Job *job)
{
    g_autoptr(GPtrArray) names = files_list(job_path(job, job->folder, PTX_STORE));
    g_autoptr(Hash) hash = hash_new();
    hash_words(hash, "ptx", words_strv(names));
    Digest key = hash_digest(hash);
    if (names->len)
        cache_store(job->context->cache, &key, json_true(), job_ptx_store(job),
                    (const char *const *)words_strv(names));
    return names->len ? json_string(key.hex) : NULL;
}

/* Whether a cell names one of the unit's files by a real path that lies in no root, and so cannot be moved.
 */
static gboolean names_real_path(const Job *job)
{
    g_autoptr(GList) headers = g_hash_table_get_keys(job->inputs->read);
    for (GList *header = headers; header; header = header->next) {
        const char *real = header_real_path(header->data), *rest;
        if (roots_split(&job->inputs->roots, ((Header *)header->data)->path, &rest) < 0 ||
            roots_split(&job->inputs->roots, real, &rest) >= 0)
            continue;
        g_autofree char *shown = text_without_home(real);
        for (guint i = 0; i < job_cell_count(job); i++)
            if (strstr(job->built[i].cell.diagnostic ?: "", shown))
                return TRUE;
    }
    return FALSE;
}

void manifest_store(Job *job)
{
    const Cub *cub = job->unit->toolchain->cub;
    g_autoptr(json_t) inputs = inputs_to_json(job->inputs);
    Digest digest, without_cub;
    if (!inputs || !inputs_digest(job->inputs, cub, TRUE, &digest))
        return;
    gboolean cub_matters = cub && (!inputs_digest(job->inputs, NULL, FALSE, &without_cub) ||
                                   strcmp(digest.hex, without_cub.hex) != 0);
    Digest key = key_with(job->unit, cub_matters ? cub : NULL, &no_roots),
           anywhere = key_with(job->unit, cub_matters ? cub : NULL, &job->inputs->roots);
    g_autoptr(json_t) record = json_pack("{sOsssoso*}", "inputs", inputs, "digest", digest.hex, "cells",
                                         store_cells(job), "ptx", store_ptx(job));
    TextList folders = job->inputs->roots.folders;
    json_object_update_new(
        record, json_pack("{soso}", "roots", json_words(folders), "shown", json_words(roots_shown(folders))));
    /* A live call has a process and a table of headers to itself, and no other folder to answer for. */
    g_autofree char *answers = job_live_call(job) ? headers_answers(job->context->headers) : NULL;
    if (job_live_call(job))
        json_object_update_new(record, json_pack("{soso}", "inputs", json_text(answers), "call",
                                                 live_call_store(job, job_live_call(job))));
    cache_store(job->context->cache, &key, record, NULL, NULL);
    if (job->inputs->roots.count && !job->inputs->stays && !names_real_path(job))
        cache_store(job->context->cache, &anywhere, record, NULL, NULL);
}
