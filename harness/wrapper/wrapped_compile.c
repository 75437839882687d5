#include "wrapper/wrapped_compile.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/env.h"
#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "build/engine.h"
#include "cuda/flags.h"
#include "inspect/fatbin_marks.h"
#include "reuse/other_toolkit.h"
#include "wrapper/call_unit.h"
#include "wrapper/calls.h"
#include "wrapper/split.h"
#include "wrapper/tree_parts.h"

/* Of the variables that change a build unseen, those that are spelled out as flags or that no compile reads.
 */
#define UNDERSTOOD "@(NVCC_*|CPATH|*_INCLUDE_PATH|LIBRARY_PATH|LD_RUN_PATH)"

/* For a failed call's targets. The build may be running many such calls at once. */
enum { BLAME_JOBS = 2 };

static void add_flags_of(GPtrArray *words, const char *variable)
{
    g_auto(GStrv) flags = g_getenv(variable) ? flags_parse(g_getenv(variable), NULL) : NULL;
    words_add_all(words, flags);
}

static void add_folders_of(GPtrArray *words, const char *variable, const char *flag)
{
    g_auto(GStrv) folders = env_folders(variable);
    for (char **folder = folders; *folder; folder++)
        words_add(words, flag, **folder ? *folder : ".", NULL);
}

GStrv wrapped_spell_out(char *const *typed, const char *folder)
{
    g_autoptr(GPtrArray) words = words_new();
    add_flags_of(words, "NVCC_PREPEND_FLAGS");
    words_add_all(words, typed);
    add_flags_of(words, "NVCC_APPEND_FLAGS");
    add_folders_of(words, "CPATH", "-I");
    add_folders_of(words, "CPLUS_INCLUDE_PATH", "-isystem");
    GStrv expanded = flags_expand(words_strv(words), folder, NULL);
    return expanded ? expanded : g_strdupv(words_strv(words));
}

static const char *absolute(const char *name, const char *folder)
{
    g_autofree char *path = name ? input_path(name, folder) : NULL;
    return text_intern(path);
}

/* As typed, or as nvcc names it; NULL if that is not known. */
static const char *output_of(char *const *words, const char *source)
{
    static const char *const endings[][2] = {{"-c", ".o"},     {"-dc", ".o"},        {"-dw", ".o"},
                                             {"-ptx", ".ptx"}, {"-cubin", ".cubin"}, {"-fatbin", ".fatbin"}};
    const char *output = flags_last(words, FLAG_OUTPUT);
    g_autofree char *name =
        g_build_filename(flags_have(words, "-odir") ?: "", strrchr(source, '/') + 1, NULL);
    for (gsize i = 0; !output && i < G_N_ELEMENTS(endings); i++)
        if (flags_have(words, endings[i][0]))
            output = split_with_ending(name, endings[i][1]);
    return output;
}

static void describe_files(LiveCall *live, const char *source, const char *folder)
{
    char *const *words = live->words;
    const char *output = output_of(words, source);
    live->output = absolute(output, folder);
    if (output && (flags_have(words, "-MD") || flags_have(words, "-MMD"))) {
        live->dependencies = absolute(flags_have(words, "-MF") ?: split_with_ending(output, ".d"), folder);
        live->target = flags_have(words, "-MT") ?: output;
    }
    live->keeps_own = flags_have(words, "-keep") || flags_have(words, "-keep-dir") ||
                      flags_have(words, "-save-temps") || flags_have(words, "-objtemp");
}

static guint count_threads(char *const *words)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(flags_last(words, FLAG_THREADS) ?: "1", 10, 0, G_MAXINT, &count, NULL) ||
        text_list_has(words, "--jobserver") || text_list_has(words, "-jobserver"))
        return 0;
    return count ? (guint)count : g_get_num_processors();
}

static void describe_variables(LiveCall *live, Host *host)
{
    for (char *const *name = host_ignored_variables(host); *name; name++) {
        g_autofree char *variable = g_strjoin("=", *name, g_getenv(*name), NULL);
        text_list_add(&live->variables, variable);
        if (fnmatch(UNDERSTOOD, *name, FNM_EXTMATCH) != 0)
            live->not_cached = "a variable changes its build unseen";
    }
}

/* What the tests compile is no part of the build, but its PTX is needed to run them as another GPU. */
static gboolean log_call(const WrappedCall *wrapper, const LoggedCall *call, GError **error)
{
    g_autofree char *log = g_build_filename(wrapper->tree, BUILD_TREE_CALLS, NULL);
    return wrapper->tryout || g_getenv(JUNIT_VARIABLE) || calls_store(log, call, error);
}

static void fail_cells(GArray *cells, const Unit *unit, const char *diagnostic, OtherToolkit other)
{
    g_array_set_size(cells, 0);
    for (guint i = 0; i < unit->targets->len; i++) {
        Cell cell = unit_cell(unit, 0, target_set_at(unit->targets, i));
        cell.outcome = OUTCOME_BUILD_FAILED;
        cell.stage = STAGE_COMPILE;
        cell.diagnostic = text_intern(diagnostic);
        cell.other_toolkit = other;
        g_array_append_val(cells, cell);
    }
}

static void take_cell(const EngineEvent *event, gpointer cells)
{
    if (event->kind != ENGINE_CELL)
        return;
    Cell cell = event->built->cell;
    const LiveCall *live = ((const Source *)event->unit->sources->pdata[0])->live;
    if (event->built->as_written && live->blames)
        cell_warn(&cell, "each target builds alone, but not in the project's own call");
    if (live->succeeded && !target_set_has(event->unit->targets, target_as_cubin(cell_target(&cell))))
        cell_warn(&cell, "this PTX was not assembled, since its nvcc call asks for no cubin of it");
    g_array_append_val((GArray *)cells, cell);
}

static gboolean keep_ptx(const char *folder, const char *tree, GError **error)
{
    g_autofree char *own = g_build_filename(folder, PTX_STORE, NULL);
    g_autoptr(GPtrArray) names = files_list(own);
    for (char **name = words_strv(names); *name; name++) {
        g_autofree char *from = g_build_filename(own, *name, NULL),
                        *to = g_build_filename(tree, BUILD_TREE_PTX, *name, NULL);
        if (rename(from, to) != 0)
            return error_set(error, STATUS_ENVIRONMENT, "cannot make %s: %s", to, g_strerror(errno));
    }
    return TRUE;
}

static gboolean build(const WrappedCall *wrapper, Host *host, CallUnit *call, GArray *cells, GError **error)
{
    g_autofree char *folder = g_build_filename(wrapper->scratch, "engine", NULL);
    g_autoptr(Cache) cache = wrapper->isolate ? NULL : cache_new(wrapper->cache, CACHE_NO_LIMIT);
    g_autoptr(Pool) pool = pool_new(MAX(BLAME_JOBS, call->source.live->threads));
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    g_ptr_array_add(units, &call->unit);
    EngineOptions options = {.jobs = BLAME_JOBS,
                             .cache = cache,
                             .binaries = TRUE,
                             .folder = folder,
                             .headers = headers_new(),
                             .report = take_cell,
                             .data = cells};
    g_array_set_size(cells, 0);
    gboolean ended =
        engine_build(pool, host, units, &options, error) && keep_ptx(folder, wrapper->tree, error);
    headers_free(options.headers);
    files_remove(folder);
    return ended;
}

/* Empty unless the build asked for another toolkit's nvcc, which then takes the toolchain's place. */
static OtherToolkit choose_toolkit(const WrappedCall *wrapper, Host *host, Toolchain *toolchain)
{
    const Toolkit *own = toolchain->toolkit;
    const Toolkit *called =
        strcmp(wrapper->called, wrapper->nvcc) == 0 ? own : host_toolkit(host, wrapper->called, NULL);
    toolchain->toolkit = called ?: own;
    if (called && strcmp(called->version, own->version) == 0)
        return (OtherToolkit){0};
    g_autofree char *text =
        g_strdup_printf("the build calls %s, which belongs to another toolkit (CUDA %s) than CUDA %s; "
                        "let it take nvcc from PATH or $CUDA_HOME",
                        wrapper->called, called ? called->version : "of an unknown version", own->version);
    return (OtherToolkit){.found = text_intern(text), .cuda = called ? text_intern(called->version) : NULL};
}

static TextList with_nvcc(const char *nvcc, char *const *flags)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, nvcc, NULL);
    words_add_all(words, flags);
    return text_list_of(words_strv(words));
}

static void note_ending(LoggedCall *logged, const CallUnit *call, OtherToolkit other, const GError *fault)
{
    const LiveCall *live = call->source.live;
    logged->failed = !live->succeeded || fault;
    logged->from_cache = live->from_cache;
    logged->said = live->said ?: "";
    logged->fault = fault ? fault->message : NULL;
    other = other.found ? other : live->other_toolkit;
    logged->blamed = logged->failed && live->blames && !other.found;
    logged->cuda_files = live->cuda_files;
    logged->fatbins = logged->failed ? NULL : fatbin_marks(logged->made);
    g_autofree char *line = other_toolkit_line(other);
    g_autofree char *both = line ? g_strconcat(line, logged->failed ? logged->said : NULL, NULL) : NULL;
    if (both)
        fail_cells(logged->cells, &call->unit, both, other);
}

int wrapped_compile(const WrappedCall *wrapper, char *const *typed, gboolean temporary, GError **error)
{
    g_autoptr(Host) host = host_new(wrapper->cache);
    Toolchain toolchain = {.toolkit = host_toolkit(host, wrapper->nvcc, error)};
    toolchain.host_cxx = toolchain.toolkit ? host_cxx(host, wrapper->cxx, toolchain.toolkit, error) : NULL;
    if (!toolchain.host_cxx)
        return STATUS_ENVIRONMENT;
    g_auto(GStrv) words = wrapped_spell_out(typed, wrapper->folder);
    g_autoptr(GArray) sources = split_find_sources(words), cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    if (!sources->len)
        return error_set(error, STATUS_INPUT,
                         "NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS stops nvcc from compiling");
    OtherToolkit other = choose_toolkit(wrapper, host, &toolchain);
    LoggedCall logged = {.source = absolute(words[g_array_index(sources, guint, 0)], wrapper->folder),
                         .folder = wrapper->folder,
                         .output = wrapper->output,
                         .failed = TRUE,
                         .cells = cells};
    logged.words = with_nvcc(toolchain.toolkit->nvcc, words);
    g_autoptr(CallUnit) call = call_unit_new(host, &toolchain, logged.words, logged.folder, logged.source);
    logged.other_cxx = call->other_cxx;

    g_auto(GStrv) env = g_get_environ();
    LiveCall live = {.argv = with_nvcc(wrapper->called, typed),
                     .env = env,
                     .words = words,
                     .temporary_output = temporary || wrapper->tryout,
                     .temporary_folder = wrapper->tryout,
                     .threads = count_threads(words),
                     .blames =
                         call->rebuildable && !wrapper->tryout && !other.found && !g_getenv(JUNIT_VARIABLE),
                     .not_cached = !call->known_cxx || other.found ? "its compiler is not known" : NULL};
    describe_files(&live, logged.source, logged.folder);
    describe_variables(&live, host);
    if (files_is_inside(call->toolchain.host_cxx->path, wrapper->tree))
        live.not_cached = "its host compiler is the project's own, and may read any file";
    call->source.live = &live;
    logged.made = live.output;

    fail_cells(cells, &call->unit, "archproof: error: nvcc had not finished when the build ended\n", other);
    if (!log_call(wrapper, &logged, error))
        return STATUS_ENVIRONMENT;
    gboolean ended = build(wrapper, host, call, cells, error);
    if (pool_interruption())
        return STATUS_ENVIRONMENT;
    (void)fputs(live.said ?: "", stderr);
    note_ending(&logged, call, other, *error);
    if (!log_call(wrapper, &logged, ended ? error : NULL) || !ended)
        return STATUS_ENVIRONMENT;
    return live.status ?: logged.failed;
}
