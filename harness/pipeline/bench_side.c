#include "pipeline/bench_side.h"

#include "base/env.h"
#include "base/files.h"
#include "inspect/slice.h"
#include "project/checkpoint.h"
#include "results/groups.h"

#define PARKED "tree"

static void side_free(gpointer data)
{
    BenchSide *side = data;
    g_clear_pointer(&side->tree, build_tree_free);
    g_clear_pointer(&side->rules, g_array_unref);
    g_strfreev(side->env);
    g_free(side->scratch);
    g_free(side->path);
    g_free(side);
}

static BenchSide *side_new(const Session *session, const Cell *cell)
{
    BenchSide *side = g_new(BenchSide, 1);
    *side = (BenchSide){session, cell_key_on(cell, AXES_ALL), .timeout = session->options->test_timeout};
    cell_set_kind(&side->cell, KIND_BENCH, NULL);
    side->cell.outcome = OUTCOME_BUILT;
    side->cell.program = cell->program;
    side->scratch = g_strdup_printf("%s/side-%u", session->workspace->path, session->sides->len);
    g_ptr_array_set_free_func(session->sides, side_free);
    g_ptr_array_add(session->sides, side);
    return side;
}

/* All but the folder's lock. A bundle's tree may be on another disk than the workspace. */
static gboolean move_parts(const char *from, const char *to, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(from), argv = words_new();
    words_add(argv, "mv", "-t", to, "--", NULL);
    for (char **name = words_strv(names); *name; name++)
        if (**name != '.')
            words_printf(argv, "%s/%s", from, *name);
    return child_do(&(ChildSpec){.argv = words_strv(argv)}, "move the built project", error);
}

static gboolean park(BenchSide *side, GError **error)
{
    g_autofree char *parked = g_build_filename(side->scratch, PARKED, NULL);
    side->in_place = FALSE;
    return files_make_folder(parked, error) && move_parts(side->path, parked, error);
}

const char *bench_digest(GPtrArray *words)
{
    g_autoptr(Hash) hash = hash_new();
    words_sort(words);
    hash_words(hash, "words", words_strv(words));
    return text_intern(hash_digest(hash).hex);
}

gboolean bench_is_wanted(const Session *session, const char *bench)
{
    const PipelineOptions *options = session->options;
    return options->execute && options->timing && (options->time || (bench && *bench));
}

gboolean bench_side_add(const Session *session, const BenchSpec *spec, BuildTree **tree, GError **error)
{
    if (!bench_is_wanted(session, spec->bench))
        return TRUE;
    BenchSide *side = side_new(session, &spec->cell);
    side->is_own = spec->bench && *spec->bench;
    side->command = text_intern(side->is_own ? spec->bench : spec->test && *spec->test ? spec->test : NULL);
    side->env = g_strdupv((char **)spec->env);
    side->rules = spec->rules ? g_array_ref((GArray *)spec->rules) : NULL;
    side->is_public = spec->is_public;
    side->unbuilt = spec->unbuilt;
    if (!tree || spec->unbuilt || !side->command || !platforms_can_run(session->platforms))
        return TRUE;
    side->tree = g_steal_pointer(tree);
    side->path = g_strdup(side->tree->folder->path);
    if (!checkpoint_take(side->tree, error) || !park(side, error))
        return FALSE;
    (side->tree->temporary ? locked_folder_discard : locked_folder_release)(side->tree->folder);
    side->tree->folder = NULL;
    return TRUE;
}

/* `jobs` are RunJob, of one toolchain, target and platform. */
static gboolean add_programs(const Session *session, const GPtrArray *jobs, GError **error)
{
    const RunJob *first = jobs->pdata[0];
    BenchSide *side = side_new(session, &first->cell);
    g_autoptr(GPtrArray) commands = words_new(), programs = words_new(), names = words_new();
    if (!files_make_folder(side->scratch, error))
        return FALSE;
    for (guint i = 0; i < jobs->len; i++) {
        const RunJob *job = jobs->pdata[i];
        g_autofree char *slice = g_strdup_printf("%s/slice-%u", side->scratch, i);
        g_autofree char *file = g_canonicalize_filename(job->whole ? job->binary : slice, NULL);
        if (!job->whole && slice_write(job->binary, cell_target(&job->cell), file, error) < 0)
            return FALSE;
        g_ptr_array_add(commands, text_command((char *[]){file, NULL}));
        words_add(programs, job->cell.program ?: "", NULL);
        words_add(names, job->cell.key[AXIS_KERNEL], NULL);
    }
    g_autofree char *command = words_join(" && ", commands);
    side->command = text_intern(command);
    side->cell.program = bench_digest(programs);
    side->cell.bench.tests = bench_digest(names);
    side->env = env_add_libraries(g_get_environ(), first->library_path);
    side->timeout = session->options->timeout * jobs->len;
    return TRUE;
}

static int compare_jobs(gconstpointer a, gconstpointer b)
{
    return cell_key_compare(a, b);
}

gboolean bench_side_add_programs(const Session *session, GError **error)
{
    if (!bench_is_wanted(session, NULL))
        return TRUE;
    g_autoptr(GArray) jobs = run_queue_passed_programs(session->queue);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_array_sort(jobs, compare_jobs);
    /* A job starts with its cell. */
    for (guint i = 0; i < jobs->len; i++)
        g_ptr_array_add(cells, &g_array_index(jobs, RunJob, i));
    g_autoptr(Groups) groups = groups_by_axes(cells, AXES_ALL & ~AXES(AXIS_KERNEL));
    for (guint i = 0; i < groups->len; i++)
        if (!add_programs(session, groups->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean bench_sides_hold(const GPtrArray *sides, GError **error)
{
    /* In one order, so that two runs never wait for each other. */
    g_autoptr(GPtrArray) paths = words_new();
    for (guint i = 0; i < sides->len; i++)
        if (((const BenchSide *)sides->pdata[i])->path)
            words_add_once(paths, ((const BenchSide *)sides->pdata[i])->path);
    words_sort(paths);
    for (char **path = words_strv(paths); *path; path++) {
        BenchSide *last = NULL;
        for (guint i = sides->len; !last; i--)
            last = g_strcmp0(((BenchSide *)sides->pdata[i - 1])->path, *path) ? NULL : sides->pdata[i - 1];
        LockedFolder *folder = locked_folder_take(*path, LOCK_TRY, TRUE, NULL);
        last->tree->folder = folder ?: session_hold_folder(last->session, *path, error);
        if (!last->tree->folder || !locked_folder_empty(last->tree->folder, error))
            return FALSE;
    }
    return TRUE;
}

/* One side of a folder has its lock: the one that is in place, if any is. */
static gboolean put_in_place(BenchSide *side, const GPtrArray *sides, GError **error)
{
    for (guint i = 0; i < sides->len && !side->tree->folder; i++) {
        BenchSide *other = sides->pdata[i];
        if (g_strcmp0(other->path, side->path) != 0 || !other->tree->folder)
            continue;
        if (other->in_place && !park(other, error))
            return FALSE;
        side->tree->folder = g_steal_pointer(&other->tree->folder);
    }
    g_autofree char *parked = g_build_filename(side->scratch, PARKED, NULL);
    side->in_place = side->in_place || (side->tree->folder && move_parts(parked, side->path, error));
    return side->in_place;
}

gboolean bench_side_enter(BenchSide *side, const GPtrArray *sides, GError **error)
{
    return !side->tree || (put_in_place(side, sides, error) && checkpoint_restore(side->tree, error));
}

void bench_sides_leave(const GPtrArray *sides)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = sides->len; i-- > 0;) {
        BenchSide *side = sides->pdata[i];
        if (side->tree && g_hash_table_add(done, side->path) && put_in_place(side, sides, NULL))
            checkpoint_drop(side->tree);
    }
    for (guint i = 0; i < sides->len; i++)
        g_clear_pointer(&((BenchSide *)sides->pdata[i])->tree, build_tree_free);
}
