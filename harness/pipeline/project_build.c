#include "pipeline/project_build.h"

#include "base/text.h"
#include "pipeline/bench_side.h"
#include "pipeline/diagnosing.h"
#include "pipeline/project_tests.h"
#include "project/build_verdict.h"
#include "project/ccache.h"
#include "project/environment.h"
#include "project/file_count.h"
#include "project/guard.h"
#include "project/own_commands.h"
#include "project/python.h"
#include "project/shipping.h"
#include "project/widening.h"
#include "results/groups.h"

/* A build may take this many times the limit of one step, so long as it shows progress. */
enum { BUILD_STEPS = 10 };

struct ProjectBuild {
    const ProjectContext *context;
    const Unit *unit;
    Commands commands;
    BuildTree *tree;
    TargetSet *widened; /* see widening.h */
    Shell *shell;
    FileCount *files;
    Cell cell; /* `(build)` */
    gboolean finished;
};

void project_build_free(ProjectBuild *build)
{
    g_clear_pointer(&build->shell, shell_free);
    g_clear_pointer(&build->files, file_count_free);
    g_clear_pointer(&build->tree, build_tree_free);
    g_array_unref(build->widened);
    g_free(build);
}

Cell project_cell(const Unit *unit, CellKind kind)
{
    Cell cell = {.outcome = OUTCOME_BUILT, .forced_arch = unit->project->force_arch};
    toolchain_key(unit->toolchain, &cell);
    cell_set_kind(&cell, kind, NULL);
    cell.key[AXIS_TARGET] = target_name(TARGET_HOST);
    return cell;
}

static Cell test_cell(const ProjectContext *context, const Unit *unit)
{
    Cell cell = project_cell(unit, KIND_TEST_COMMAND);
    cell.program = context->test_inputs;
    return cell;
}

/* A build system that is told to keep going may take hours after its first failure. */
void project_build_tick(const ProjectBuild *build)
{
    const ProjectContext *context = build->context;
    shell_tick(build->shell);
    if (!build->shell->child)
        return;
    g_autoptr(ProjectSources) failed = project_sources_new_failures(build->tree, build->unit->toolchain);
    for (guint i = 0; i < failed->cells->len; i++)
        if (outcome_is_failure(g_array_index(failed->cells, Cell, i).outcome))
            recorder_announce(context->session->recorder, &g_array_index(failed->cells, Cell, i),
                              context->selection->rules);
}

guint project_build_count_files(const ProjectBuild *build, guint *expected)
{
    guint done = file_count_done(build->files);
    *expected = done <= build->files->last ? build->files->last : 0;
    return done;
}

ProjectBuild *project_build_new(const ProjectContext *context, const Unit *unit, GError **error)
{
    const Session *session = context->session;
    const char *cache = host_cache_folder(session->host), *original = context->folder.snapshot->top;
    g_autofree char *path = cache_project_path(cache, build_tree_key(unit->toolchain, original));
    LockedFolder *folder = session_hold_folder(session, path, error);
    BuildTree *tree =
        folder ? build_tree_new(folder, original, context->folder.project->folder, error) : NULL;
    if (!tree)
        return NULL;
    tree->mirror = session->options->mirror;
    tree->own_paths = context->folder.own_paths;
    tree->results = recorder_path(session->recorder);
    ProjectBuild *build =
        g_memdup2(&(ProjectBuild){.context = context, .unit = unit, .tree = tree}, sizeof *build);
    build->widened = widening_targets(session->host, unit, context->selection->as);
    TreeFilling filling = {unit,  context->folder.snapshot, &build->commands, build->widened,
                           cache, session->options->isolate};
    if (!systems_choose(unit->project, context->folder.snapshot, &build->commands, error) ||
        !build_tree_fill(tree, &filling, error))
        g_clear_pointer(&build, project_build_free);
    return build;
}

void project_build_start(ProjectBuild *build, guint jobs)
{
    const ProjectContext *context = build->context;
    const PipelineOptions *options = context->session->options;
    g_auto(GStrv) env = environment_for_build(build->tree, build->unit, jobs);
    env = widening_environment(context->session->host, build->widened, context->folder.snapshot,
                               build->tree->project, env);
    env = guard_start(build->tree, ccache_environment(context->ccache, env));
    build->cell = project_cell(build->unit, KIND_BUILD);
    build->files = file_count_new(build->tree, context->session->cache);
    g_autofree char *log = logs_assign(context->logs, &build->cell),
                    *calls = build_tree_part(build->tree, BUILD_TREE_CALLS);
    build->shell =
        shell_start(context->session->pool, &(ShellSpec){.command = build->commands.build,
                                                         .folder = build->tree->copy,
                                                         .log = log,
                                                         .env = env,
                                                         .timeout = options->build_timeout * BUILD_STEPS,
                                                         .patience = options->build_timeout,
                                                         .activity = calls});
}

static EngineOptions options_for_engine(const ProjectContext *context)
{
    const PipelineOptions *options = context->session->options;
    return (EngineOptions){.jobs = options->jobs,
                           .cache = options->isolate ? NULL : context->session->cache,
                           .timeout = options->build_timeout,
                           .folder = context->session->workspace->path,
                           .headers = context->selection->headers,
                           .relocatable_files = context->selection->relocatable_files};
}

static gboolean record(const ProjectContext *context, const Unit *unit, const Cell *cell, GError **error)
{
    Built built = {.cell = *cell};
    run_queue_take(context->session->queue, &built, context->selection->rules, NULL, NULL);
    return !context->bundle || bundle_add(context->bundle, unit->toolchain->toolkit, &built, error);
}

static char *test_command(const ProjectBuild *build)
{
    const char *typed = build->unit->project->test;
    return typed ? g_strdup(*typed ? typed : NULL)
                 : systems_test_command(build->tree->copy, &build->commands);
}

/* `command` may be NULL. A bundle then has the tree only for its bench. */
static gboolean test_build(const ProjectContext *context, const ProjectBuild *build, const char *command,
                           const GArray *cells, GError **error)
{
    const Toolkit *toolkit = build->unit->toolchain->toolkit;
    const char *bench = build->unit->project->bench;
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < cells->len; i++)
        target_set_add(targets, cell_target(&g_array_index(cells, Cell, i)));
    g_auto(GStrv) env = environment_for_tests(build->tree, build->unit);
    ProjectTests tests = {test_cell(context, build->unit),
                          command,
                          env,
                          targets,
                          build->tree,
                          toolkit->nvcc,
                          context->selection->rules,
                          context->logs,
                          bench_is_wanted(context->session, bench)};
    Cell carrier = tests.cell;
    cell_set_kind(&carrier, command ? KIND_TEST_COMMAND : KIND_BENCH, NULL);
    static const char *const lasting[] = {BUILD_TREE_COPY, BUILD_TREE_PTX, NULL};
    BundledTree bundled = {build->tree->folder->path,
                           build->tree->original,
                           build->tree->project,
                           command,
                           targets,
                           NULL,
                           build->unit->project->env,
                           bench};
    return (!context->bundle ||
            bundle_add_tree(context->bundle, toolkit, &carrier, &bundled, lasting, error)) &&
           (!command ||
            ((!platforms_can_run(context->session->platforms) || python_check_test(command, env, error)) &&
             project_tests_run(context->session, &tests, error)));
}

/* It may take the build's tree. */
static gboolean queue_timing(ProjectBuild *build, const char *test, gboolean built, GError **error)
{
    const ProjectContext *context = build->context;
    g_auto(GStrv) env = environment_for_tests(build->tree, build->unit);
    BenchSpec spec = {test_cell(context, build->unit), build->unit->project->bench,         test,  env,
                      context->selection->rules,       context->folder.snapshot->is_public, !built};
    return bench_side_add(context->session, &spec, &build->tree, error);
}

/* For the compilers and linkers that nvcc does not start. */
static gboolean check_memory(const Shell *shell, GError **error)
{
    g_autofree char *found =
        child_succeeded(&shell->result) || shell->stopped
            ? NULL
            : shell_log_from(shell, "^\\S+: (?:fatal error: (?:Killed signal|ld terminated with signal "
                                    "9)|out of memory)|^virtual memory exhausted");
    return !found ||
           error_set(error, STATUS_ENVIRONMENT,
                     "a compiler was killed or ran out of memory; a lower -j needs less; see %s", shell->log);
}

/* What a build gives. */
typedef struct {
    const Cell *build;
    GHashTable *sources; /* a set of Cell */
    gboolean tested;
} Given;

static gboolean is_gone(const Cell *cell, gconstpointer data)
{
    const Given *given = data;
    return cell_is_test(cell) ? !given->tested && axes_agree(AXES_TOOLCHAIN, cell, given->build)
                              : cell->kind != KIND_BUILD && cell->log == given->build->log &&
                                    !g_hash_table_contains(given->sources, cell);
}

/* Takes back what an earlier part of a resumed run recorded of this toolchain, and this build does not give.
 */
static gboolean retract_gone(const ProjectContext *context, const ProjectBuild *build, const GArray *cells,
                             gboolean tested, GError **error)
{
    g_autoptr(GHashTable) sources = g_hash_table_new(cell_key_hash, cell_key_equal);
    for (guint i = 0; i < cells->len; i++)
        g_hash_table_add(sources, &g_array_index(cells, Cell, i));
    return journal_retract(recorder_journal(context->session->recorder), is_gone,
                           &(Given){&build->cell, sources, tested}, error);
}

/* What the cache answered counts as what it once took. */
static void learn_cost(const ProjectContext *context, const ProjectBuild *build, const GArray *cells)
{
    g_autoptr(TargetSet) archs = target_set_new();
    double seconds = 0;
    for (guint i = 0; i < cells->len; i++) {
        seconds += g_array_index(cells, Cell, i).build.compile_seconds;
        target_set_add(archs, target_as_cubin(cell_target(&g_array_index(cells, Cell, i))));
    }
    file_count_keep(build->files, context->session->cache);
    costs_learn_project(context->session->cache, build->unit, MAX(seconds, build->shell->result.cpu_seconds),
                        archs->len);
}

static gboolean record_sources(const ProjectContext *context, const ProjectBuild *build,
                               const ProjectSources *sources, GError **error)
{
    for (guint i = 0; i < sources->cells->len; i++) {
        Cell cell = g_array_index(sources->cells, Cell, i);
        cell.log = build->cell.log;
        cell.forced_arch = build->cell.forced_arch;
        if (!record(context, build->unit, &cell, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean diagnose(const ProjectContext *context, const ProjectBuild *build,
                         const ProjectSources *sources, GError **error)
{
    const Session *session = context->session;
    if (!session->options->diagnose)
        return TRUE;
    EngineOptions options = options_for_engine(context);
    g_autoptr(GPtrArray) units =
        project_sources_failed_units(sources, build->tree, build->unit->toolchain, session->host);
    return diagnosing_run(session, units, build->unit->toolchain, &options, error);
}

/* A build may fail for a GPU of --as that it was widened to. */
static Circumstances circumstances_of(const ProjectBuild *build)
{
    const Selection *selection = build->context->selection;
    const PipelineOptions *options = build->context->session->options;
    return (Circumstances){selection->named_file,
                           build->widened->len && outcome_is_failure(build->cell.outcome) ? selection->as
                                                                                          : NULL,
                           options->build_timeout == DEFAULT_LONG_TIMEOUT ? 0 : options->build_timeout,
                           options->test_timeout == DEFAULT_LONG_TIMEOUT ? 0 : options->test_timeout};
}

/* `(build)` is recorded last, so that a resumed run which has it has all the rest. */
gboolean project_build_finish(ProjectBuild *build, GError **error)
{
    const ProjectContext *context = build->context;
    const Session *session = context->session;
    g_autoptr(ProjectSources) sources = shell_check(build->shell, error) &&
                                                check_memory(build->shell, error) &&
                                                guard_check(build->tree, FALSE, error)
                                            ? project_sources_new(build->tree, build->unit->toolchain, error)
                                            : NULL;
    if (!sources)
        return FALSE;
    verdict_of_build(&(FinishedBuild){build->unit, context->folder.snapshot, build->tree,
                                      build->commands.build, build->shell, sources},
                     &build->cell);
    if (build->cell.outcome == OUTCOME_BUILT)
        shipping_inspect(build->tree, sources, build->unit->project->ships, &build->cell);
    build->cell.own_options = own_commands_options(build->unit, circumstances_of(build));
    project_sources_add_commands(sources, build->tree, build->unit->toolchain, session->host);
    project_sources_sum_up(sources, build->tree, build->shell->log);
    const GArray *cells = sources->cells;
    g_autofree char *test = test_command(build);
    gboolean testable = child_succeeded(&build->shell->result) && !sources->other_toolkit.found &&
                        (cells->len || build->cell.outcome == OUTCOME_BUILT);
    if ((recorder_resumed(session->recorder) &&
         !retract_gone(context, build, cells, test && testable, error)) ||
        !record_sources(context, build, sources, error) || !diagnose(context, build, sources, error))
        return FALSE;
    if (testable)
        learn_cost(context, build, cells);
    build->cell.tests_not_reached = test && !testable;
    recorder_announce(session->recorder, &build->cell, context->selection->rules);
    if ((test || build->unit->project->bench) && testable && !test_build(context, build, test, cells, error))
        return FALSE;
    build->finished = TRUE;
    return record(context, build->unit, &build->cell, error) && queue_timing(build, test, testable, error);
}

gboolean project_build_abandon(const ProjectBuild *build, GError **error)
{
    if (build->finished)
        return TRUE;
    g_autoptr(ProjectSources) sources = project_sources_so_far(build->tree, build->unit->toolchain);
    return record_sources(build->context, build, sources, error);
}
