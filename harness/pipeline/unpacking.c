/* Takes a session's built cells from bundles, on a host that may have no compiler. */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "matrix/subject.h"
#include "pipeline/bench_side.h"
#include "pipeline/feeds.h"
#include "pipeline/project_tests.h"
#include "project/environment.h"
#include "project/python.h"
#include "results/groups.h"
#include "session/libraries.h"

static gboolean check_request(const SelectionOptions *wanted, GError **error)
{
    for (char **input = wanted->inputs; *input; input++)
        if (!bundle_is_at(*input))
            return error_set(error, STATUS_INPUT, "%s is not a bundle; run bundles by themselves", *input);
    if (wanted->databases || wanted->toolkits || wanted->cubs || wanted->host_cxxs || wanted->stds ||
        wanted->flags || wanted->build || wanted->link || wanted->shard_count || wanted->presets ||
        wanted->defines || wanted->force_arch)
        return error_set(error, STATUS_INPUT,
                         "a bundle's toolchains and shard were fixed when it was built; only --kernel, "
                         "--arch and --config "
                         "select from it");
    return TRUE;
}

/* What --kernel stands for in these bundles; without it, everything. */
static GPtrArray *kernel_globs(const GPtrArray *bundles, char *const *typed)
{
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; typed && i < bundles->len; i++) {
        const GArray *built = ((const Bundle *)bundles->pdata[i])->built;
        for (guint j = 0; j < built->len; j++)
            words_add(names, g_array_index(built, Built, j).cell.key[AXIS_KERNEL], NULL);
    }
    GPtrArray *globs = words_new();
    words_add(globs, typed ? NULL : "*", NULL);
    for (; typed && *typed; typed++)
        g_ptr_array_extend_and_steal(globs, subject_globs(*typed, words_strv(names)));
    return globs;
}

/* A CellPattern for each glob. */
static GArray *make_patterns(Host *host, const SelectionOptions *wanted, const GPtrArray *bundles,
                             GError **error)
{
    g_autoptr(TargetSet) targets = target_set_new();
    for (char **text = wanted->archs; text && *text; text++) {
        g_autoptr(ArchList) list = arch_list_parse(*text, NULL, error);
        g_autoptr(TargetSet) named = list ? host_resolve_archs(host, list, NULL, error) : NULL;
        if (!named)
            return NULL;
        target_set_add_all(targets, named);
    }
    g_autofree char *names = targets->len ? arch_list_names(targets) : NULL;
    GArray *patterns = g_array_new(FALSE, FALSE, sizeof(CellPattern));
    g_autoptr(GPtrArray) globs = kernel_globs(bundles, wanted->kernels);
    char *const *configs = wanted->configs ?: (char *[]){"*", NULL};
    for (guint i = 0; i < globs->len; i++) {
        for (char *const *config = configs; *config; config++) {
            CellPattern pattern = {{[AXIS_KERNEL] = text_intern(globs->pdata[i]),
                                    [AXIS_CONFIG] = text_intern(*config),
                                    [AXIS_TARGET] = text_intern(names)}};
            g_array_append_val(patterns, pattern);
        }
    }
    return patterns;
}

static gboolean matches_any(const GArray *patterns, const Cell *cell)
{
    for (guint i = 0; i < patterns->len; i++)
        if (cell_pattern_matches(&g_array_index(patterns, CellPattern, i), cell))
            return TRUE;
    return FALSE;
}

/* Drops the cells that are not selected, and those that an earlier bundle has too. Returns how many are left.
 */
static guint select_cells(const GPtrArray *bundles, const GArray *patterns)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(cell_key_hash, cell_key_equal);
    for (guint i = 0; i < 2 * bundles->len; i++) {
        const Bundle *bundle = bundles->pdata[i % bundles->len];
        GArray *all = i < bundles->len ? bundle->built : bundle->untried;
        guint kept = 0;
        for (guint j = 0; j < all->len; j++) {
            Built *built = &g_array_index(all, Built, kept);
            *built = g_array_index(all, Built, j);
            if (matches_any(patterns, &built->cell) && !g_hash_table_contains(seen, &built->cell))
                kept += (guint)g_hash_table_add(seen, &built->cell);
        }
        g_array_set_size(all, kept);
    }
    return g_hash_table_size(seen);
}

static const Run *run_of(const GPtrArray *bundles, guint index)
{
    return ((const Bundle *)bundles->pdata[index])->run;
}

/* One record for several bundles has no shard, so it would hide a shard that is missing among them. */
static gboolean check_shards(const GPtrArray *bundles, GError **error)
{
    for (guint i = 0; bundles->len > 1 && i < bundles->len; i++) {
        int count = run_of(bundles, i)->shard_count;
        g_autoptr(GHashTable) shards = g_hash_table_new(NULL, NULL);
        for (guint j = 0; j < bundles->len; j++)
            if (run_of(bundles, i)->digest == run_of(bundles, j)->digest &&
                run_of(bundles, j)->shard_count == count)
                g_hash_table_add(shards, GINT_TO_POINTER(run_of(bundles, j)->shard));
        if (count && (int)g_hash_table_size(shards) != count)
            return error_set(
                error, STATUS_ENVIRONMENT,
                "%s is one of %d shards, and %d were given; give them all, or run each by itself",
                ((const Bundle *)bundles->pdata[i])->folder, count, (int)g_hash_table_size(shards));
    }
    return TRUE;
}

/* The loader would pass over the bundle's runtime, and take any other that the host has. */
static gboolean check_folders(const GPtrArray *bundles, GError **error)
{
    for (guint i = 0; i < bundles->len; i++) {
        const char *folder = ((const Bundle *)bundles->pdata[i])->folder, *found = strpbrk(folder, ":;");
        if (found)
            return error_set(error, STATUS_INPUT,
                             "%s holds the character %c: the loader splits the path there; rename or move it",
                             folder, *found);
    }
    return TRUE;
}

static gboolean check_commands(const GPtrArray *bundles, const SelectionOptions *wanted, GError **error)
{
    guint trees = 0;
    for (guint i = 0; i < bundles->len; i++)
        trees += g_hash_table_size(((const Bundle *)bundles->pdata[i])->trees);
    gboolean bench = wanted->bench && *wanted->bench;
    return trees || !(bench || (wanted->test && *wanted->test)) ||
           error_set(error, STATUS_INPUT,
                     "%s needs a project's tree, which a bundle has only if it was built with tests or "
                     "--bench%s",
                     bench ? "--bench" : "--test", bench ? "; --time times programs" : "");
}

static Run *describe_bundles(const GPtrArray *bundles, const SelectionOptions *wanted)
{
    Run *run = g_memdup2(run_of(bundles, 0), sizeof *run);
    run->gpus = g_array_copy(run->gpus);
    run->stored = NULL;
    run->as = text_list_of(wanted->as) ?: run->as;
    run->skip_statuses = wanted->skip_statuses ?: run->skip_statuses;
    run->drivers = text_list_of(wanted->drivers) ?: run->drivers;
    g_autoptr(Hash) hash = hash_new();
    gboolean same_selection = !wanted->kernels && !wanted->archs && !wanted->configs && !wanted->test &&
                              !wanted->bench && !wanted->skip_statuses;
    hash_words(hash, "kernels", wanted->kernels);
    hash_words(hash, "archs", wanted->archs);
    if (wanted->configs)
        hash_words(hash, "configs", wanted->configs);
    if (wanted->skip_statuses)
        hash_words(hash, "skip statuses", wanted->skip_statuses);
    if (wanted->test)
        hash_text(hash, "test", wanted->test);
    if (wanted->bench)
        hash_text(hash, "bench", wanted->bench);
    for (guint i = 0; i < bundles->len; i++) {
        const Run *part = run_of(bundles, i);
        hash_text(hash, "bundle", part->digest);
        same_selection &= part->digest == run->digest;
        text_list_add_all(&run->toolkits, part->toolkits);
        text_list_add_all(&run->host_compilers, part->host_compilers);
        text_list_add_all(&run->notes, part->notes);
        text_list_add_all(&run->unchecked, part->unchecked);
        run->not_linked = run->not_linked ?: part->not_linked;
    }
    if (!same_selection)
        run->digest = text_intern(hash_digest(hash).hex);
    if (bundles->len > 1)
        run->shard = run->shard_count = 0;
    return run;
}

/* A build with neither a test nor a bench leaves no tree, and --time must still answer for it. */
static gboolean has_no_command(const Bundle *bundle, const Cell *build)
{
    gboolean none = build->kind == KIND_BUILD && build->outcome == OUTCOME_BUILT;
    for (guint i = 0; none && i < bundle->built->len; i++) {
        const Cell *cell = &g_array_index(bundle->built, Built, i).cell;
        none = !g_hash_table_contains(bundle->trees, cell) || !axes_agree(AXES_TOOLCHAIN, cell, build);
    }
    return none;
}

/* A library that the host lacks says nothing of the code, so the cell stays `built`, with that as its reason.
 */
static void take_cells(const Session *session, const GPtrArray *bundles, const char *bench)
{
    g_autoptr(GHashTable) answers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < bundles->len; i++) {
        const Bundle *bundle = bundles->pdata[i];
        for (guint j = 0; j < bundle->built->len; j++) {
            const Built *built = &g_array_index(bundle->built, Built, j);
            const BundledTree *tree = g_hash_table_lookup(bundle->trees, &built->cell);
            if (tree && !platforms_can_run(session->platforms))
                bench_side_add(session, &(BenchSpec){.cell = built->cell, .bench = bench ?: tree->bench},
                               NULL, NULL);
            if (has_no_command(bundle, &built->cell))
                bench_side_add(session, &(BenchSpec){.cell = built->cell}, NULL, NULL);
            if (tree && (platforms_can_run(session->platforms) || !tree->test))
                continue;
            gboolean runs = built->binary && platforms_can_run(session->platforms);
            g_autofree char *path =
                runs ? libraries_path(session->host, bundle, built->cell.key[AXIS_TOOLKIT]) : NULL;
            const char *lacking = runs ? libraries_lacking(answers, built->binary, path) : NULL;
            if (lacking && g_hash_table_add(said, (char *)lacking))
                console_say(session->console, "%s", lacking);
            run_queue_take(session->queue, built, bundle->rules, path, lacking);
        }
        for (guint j = 0; j < bundle->untried->len; j++)
            run_queue_take_untried(session->queue, &g_array_index(bundle->untried, Built, j).cell,
                                   bundle->rules);
    }
}

/* Build systems write absolute paths into test lists and programs, so a tree goes back to where it was built.
 */
static gboolean test_tree(const Session *session, const Bundle *bundle, const Cell *cell,
                          const SelectionOptions *wanted, const Logs *logs, GError **error)
{
    const BundledTree *bundled = g_hash_table_lookup(bundle->trees, cell);
    const char *bench = wanted->bench ?: bundled->bench;
    ProjectTests tests = {.cell = *cell,
                          .command = wanted->test ?: bundled->test,
                          .targets = bundled->targets,
                          .rules = bundle->rules,
                          .logs = logs,
                          .timed_later = bench_is_wanted(session, bench)};
    cell_set_kind(&tests.cell, KIND_TEST_COMMAND, NULL);
    tests.cell.program = text_intern(strrchr(bundled->archive, '/') + 1);
    if (!project_tests_refresh(session, &tests.cell, error))
        return FALSE;
    gboolean was_there = g_file_test(bundled->path, G_FILE_TEST_EXISTS);
    GError *failure = NULL;
    LockedFolder *folder = session_hold_folder(session, bundled->path, &failure);
    if (!folder && stop_explains(failure, error)) {
        recorder_add_untried(session->recorder, cell);
        return !tests.command || project_tests_run(session, &tests, error);
    }
    if (!folder) {
        g_prefix_error(error,
                       "a project is tested at the path where it was built, so build it with a --cache that "
                       "this host can write too: ");
        return FALSE;
    }
    g_autoptr(BuildTree) tree = build_tree_new(folder, bundled->original, bundled->project, error);
    if (!tree)
        return FALSE;
    tree->from_bundle = TRUE;
    tree->temporary = !was_there;
    /* The environment depends on what the tree has. */
    if (!bundle_unpack_tree(bundled, error))
        return FALSE;
    g_autofree char *libraries = libraries_path(session->host, bundle, cell->key[AXIS_TOOLKIT]);
    g_auto(GStrv) env = environment_for_bundle(tree, libraries, bundled->env);
    const Toolkit *toolkit = libraries_toolkit(session->host, cell->key[AXIS_TOOLKIT]);
    tests.env = env;
    tests.tree = tree;
    tests.nvcc = toolkit ? toolkit->nvcc : NULL;
    BenchSpec timed = {tests.cell, bench, tests.command, env, bundle->rules, files_is_public(bundle->folder),
                       FALSE};
    return build_tree_fetch_outside(tree, MAX(session->options->cache_limit, CACHE_DEFAULT_LIMIT), error) &&
           (!tests.command ||
            (python_check_test(tests.command, env, error) && project_tests_run(session, &tests, error))) &&
           bench_side_add(session, &timed, &tree, error);
}

static gboolean test_trees(const Session *session, const GPtrArray *bundles, const SelectionOptions *wanted,
                           GError **error)
{
    Logs *logs = NULL;
    gboolean going = TRUE, is_public = TRUE;
    for (guint i = 0; i < bundles->len; i++)
        is_public &= files_is_public(((const Bundle *)bundles->pdata[i])->folder);
    for (guint i = 0; i < bundles->len; i++) {
        const Bundle *bundle = bundles->pdata[i];
        for (guint j = 0; going && j < bundle->built->len; j++) {
            const Cell *cell = &g_array_index(bundle->built, Built, j).cell;
            if (!g_hash_table_contains(bundle->trees, cell))
                continue;
            logs = logs ? logs : logs_open(session, NULL, is_public, error);
            going = logs && test_tree(session, bundle, cell, wanted, logs, error);
        }
    }
    if (logs)
        logs_close(logs, session);
    return going;
}

gboolean pipeline_takes_bundles(const SelectionOptions *wanted)
{
    for (char **input = wanted->inputs; input && *input; input++)
        if (bundle_is_at(*input))
            return TRUE;
    return FALSE;
}

GPtrArray *pipeline_load_bundles(Host *host, const SelectionOptions *wanted, GError **error)
{
    g_autoptr(GPtrArray) bundles = g_ptr_array_new_with_free_func((GDestroyNotify)bundle_free);
    if (!check_request(wanted, error))
        return NULL;
    for (char **input = wanted->inputs; *input; input++) {
        Bundle *bundle = bundle_load(*input, error);
        if (!bundle)
            return NULL;
        g_ptr_array_add(bundles, bundle);
    }
    g_autoptr(GArray) patterns = make_patterns(host, wanted, bundles, error);
    if (!patterns)
        return NULL;
    if (select_cells(bundles, patterns) == 0 && (wanted->kernels || wanted->archs || wanted->configs)) {
        error_set(error, STATUS_INPUT, "no cell of the bundle matches --kernel, --arch and --config");
        return NULL;
    }
    return g_steal_pointer(&bundles);
}

gboolean unpacking_feed(Session *session, const SelectionOptions *wanted, GError **error)
{
    if (!session->options->execute || session->options->bundle)
        return error_set(error, STATUS_INPUT, "a bundle is built already; use `archproof run %s`",
                         wanted->inputs[0]);
    g_autoptr(GPtrArray) bundles = pipeline_load_bundles(session->host, wanted, error);
    g_autoptr(Run) run = bundles ? describe_bundles(bundles, wanted) : NULL;
    if (!bundles || !check_commands(bundles, wanted, error) || !check_folders(bundles, error) ||
        !check_shards(bundles, error) || !session_open(session, run, error))
        return FALSE;
    take_cells(session, bundles, wanted->bench);
    return !platforms_can_run(session->platforms) || test_trees(session, bundles, wanted, error);
}
