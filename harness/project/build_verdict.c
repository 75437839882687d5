#include "project/build_verdict.h"

#include <string.h>

#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "causes/own_words.h"
#include "project/blame.h"
#include "project/left_out.h"
#include "project/python.h"
#include "project/survey.h"
#include "reuse/other_toolkit.h"

#define CONFIGURE_FAILURE "^ *CMake Error|^ *\\S*meson\\.build:\\d+:\\d+: ERROR|^configure: error"
/* The first words of a failed link, by nvlink or the host's linker. */
#define LINK_FAILURE                                                                                         \
    "^ *nvlink (?:error|fatal)|: undefined reference to |: multiple definition of |"                         \
    "^ *\\S*\\bld(?:\\.\\w+)?: (?!warning|skipping|NOTE|.*: warning|.*in function)|: ld returned \\d|"       \
    "linker command failed"
#define COMPILE_FAILURE                                                                                      \
    "(?:: |^)(?:fatal |catastrophic )?error\\b ?(?:#[-\\w]+)? *:|^ *(?:nvcc|ptxas) (?:fatal|error)"
#define MAKE_FAILURE                                                                                         \
    "^\\S*make(?:\\[\\d+\\])?: \\*\\*\\* (?:No rule|No targets)|^\\S+:\\d+: \\*\\*\\* |^ninja: error"
#define OTHER_FAILURE ": not found$|: No such file or directory$|^ *\\w+Error: |^ERROR: "

/* Lines that come before the error, and tell what is behind it. */
#define FOREWARNING                                                                                          \
    "ld\\S*: warning: \\S+, needed by|^ *nvlink warning *: SM Arch|^ *File .*, in _get_cuda_arch_flags$|"    \
    "Error: Unknown CUDA arch |error while loading shared libraries|^ *" SAYS_STRAY_WORD(".*")

/* Make and Ninja name each target that fails. CMake's targets for whole folders only repeat that. */
#define FAILED_TARGET "^(?:FAILED: |\\S*make(?:\\[\\d+\\])?: \\*\\*\\* \\[(?!CMakeFiles/Makefile2:))"

enum { LISTED_NAMES = 6, FOREWARNINGS = 2 };

static const Cell *first_failure(const GArray *cells)
{
    for (guint i = 0; i < cells->len; i++)
        if (outcome_compared(g_array_index(cells, Cell, i).outcome) == OUTCOME_BUILD_FAILED ||
            g_array_index(cells, Cell, i).outcome == OUTCOME_UNSUPPORTED)
            return &g_array_index(cells, Cell, i);
    return NULL;
}

/* CMake's first line says only where. What went wrong is indented below it, and a compiler's words below
 * that. */
static char *add_cmake_headline(const Shell *shell, char *excerpt)
{
    g_autofree char *rest = excerpt, *inner = shell_log_from(shell, "^ +(?:nvcc fatal|\\S.*[:#] ?error[ :])");
    g_autoptr(GRegex) opening =
        g_regex_new("\\A(CMake Error.*:)\\n +(.*)(?:\\n  (\\S.*))?", G_REGEX_RAW, 0, NULL);
    if (!inner)
        return g_regex_replace(opening, rest, -1, 0, "\\1 \\2 \\3", 0, NULL);
    return g_strdup_printf("%.*s\n%s", (int)strcspn(inner, "\n"), inner, rest);
}

static char *with_forewarning(const Shell *shell, const char *excerpt)
{
    g_autoptr(GPtrArray) lines = shell_log_lines(shell, FOREWARNING);
    GString *whole = g_string_new(excerpt);
    for (guint i = 0; i < MIN(lines->len, FOREWARNINGS); i++)
        if (!strstr(whole->str, g_strchug(lines->pdata[i])))
            g_string_append_printf(whole, "\n%s", (char *)lines->pdata[i]);
    return g_string_free(whole, FALSE);
}

/* A link comes before a compile, since a linker's last words read as a compiler's error. */
static void explain_from_log(const FinishedBuild *build, Cell *cell)
{
    static const struct {
        const char *pattern;
        Stage stage;
    } signs[] = {
        {CONFIGURE_FAILURE, STAGE_CONFIGURE}, {LINK_FAILURE, STAGE_LINK},  {COMPILE_FAILURE, STAGE_COMPILE},
        {MAKE_FAILURE, STAGE_CONFIGURE},      {OTHER_FAILURE, STAGE_NONE},
    };
    Stage otherwise = build->sources->cells->len ? STAGE_COMPILE : STAGE_CONFIGURE;
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *found = shell_log_from(build->shell, signs[i].pattern);
        if (found && g_str_has_prefix(found, "CMake Error"))
            found = add_cmake_headline(build->shell, found);
        /* Python's message may start on the line after its exception's name. */
        char *newline = found ? strchr(found, '\n') : NULL;
        if (newline && regex_matches(found, "\\A\\w+Error: *\\n"))
            *newline = ' ';
        if (found) {
            g_autofree char *whole = with_forewarning(build->shell, found);
            cell_fail(cell, OUTCOME_BUILD_FAILED, signs[i].stage ? signs[i].stage : otherwise, "%s", whole);
            return;
        }
    }
    g_autofree char *ending = shell_ending(build->shell), *tail = shell_log_tail(build->shell);
    cell_fail(cell, OUTCOME_BUILD_FAILED, otherwise, "the build command %s\n%s", ending, tail);
}

static void repeat_failure(const Cell *source, Cell *cell)
{
    cell_fail(cell, OUTCOME_BUILD_FAILED, source->stage, "%s", source->diagnostic);
    cell->other_toolkit = source->other_toolkit;
    cell->source_line = source->source_line;
}

static void explain_failure(const FinishedBuild *build, Cell *cell)
{
    const Cell *source = first_failure(build->sources->cells);
    g_autofree char *ending = shell_ending(build->shell);
    if (build->shell->stopped)
        cell_fail(cell, OUTCOME_BUILD_FAILED, STAGE_COMPILE, "archproof: error: the build command %s%s",
                  ending, build->shell->flooded ? "" : "; --build-timeout gives it longer");
    else if (source && source->diagnostic)
        repeat_failure(source, cell);
    else
        explain_from_log(build, cell);
    cell->diagnostic = build_tree_translate(build->tree, build->tree->copy, cell->diagnostic);
    cell->command = build_tree_command(build->tree, build->command);
}

/* Whether the line tells of a failed nvcc call, which has cells of its own. */
static gboolean is_of_source(const GArray *calls, const char *line)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^FAILED: (?:\\[code=\\d+\\] )?(\\S+)|(\\S+)\\] Error", line, G_REGEX_RAW, 0);
    const char *target = !parts[1] ? NULL : *parts[1] ? parts[1] : parts[2] + (*parts[2] == '[');
    g_autofree char *ending = target ? g_build_filename("/", target, NULL) : NULL;
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        if (call->failed &&
            (strstr(call->said ?: "", line) ||
             (ending && (g_str_has_suffix(call->output, ending) || g_str_has_suffix(ending, "/all") ||
                         g_str_has_suffix(call->made ?: "", ending)))))
            return TRUE;
    }
    return FALSE;
}

/* A baseline knows a failed build by these, so that one known failure cannot hide the next. */
static void list_errors(const FinishedBuild *build, Cell *cell)
{
    g_autoptr(GPtrArray) lines =
        shell_log_lines(build->shell, CONFIGURE_FAILURE "|" LINK_FAILURE "|" COMPILE_FAILURE "|" MAKE_FAILURE
                                                        "|^ *\\w+Error: |" FAILED_TARGET);
    for (char **line = words_strv(lines); *line; line++)
        if (!is_of_source(build->sources->calls, *line))
            cell_add_error(cell, build_tree_translate(build->tree, build->tree->copy, *line));
    g_autofree char *first = g_strndup(cell->diagnostic, strcspn(cell->diagnostic, "\n"));
    if (build->shell->stopped || !first_failure(build->sources->cells))
        cell_add_error(cell, first);
}

/* A folder that has too many of them to list stands for them all. */
static char *name_files(const GPtrArray *names)
{
    g_autoptr(GPtrArray) parts = words_new();
    for (guint i = 0, end; i < names->len; i = end) {
        const char *first = names->pdata[i];
        g_autofree char *folder = g_path_get_dirname(first);
        for (end = i + 1; end < names->len && files_is_inside(names->pdata[end], folder);)
            end++;
        if (end - i > LISTED_NAMES) {
            words_printf(parts, "%u files in %s", end - i, folder);
        } else {
            words_add(parts, first, NULL);
            end = i + 1;
        }
    }
    return words_join_some(parts, LISTED_NAMES);
}

/* Returns whether the project's folder has any CUDA source. */
static gboolean name_unreached(const FinishedBuild *build, Cell *cell)
{
    const BuildTree *tree = build->tree;
    g_autoptr(GHashTable) reached = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < build->sources->calls->len; i++) {
        const LoggedCall *call = &g_array_index(build->sources->calls, LoggedCall, i);
        g_hash_table_add(reached, files_resolve(call->source));
        for (TextList file = call->cuda_files; file && *file; file++)
            g_hash_table_add(reached, files_resolve(*file));
    }
    g_autoptr(GPtrArray) names = words_new();
    gboolean any = FALSE;
    for (guint i = 0; i < build->snapshot->files->len; i++) {
        const ProjectFile *file = build->snapshot->files->pdata[i];
        if (!g_str_has_suffix(file->path, ".cu") || S_ISDIR(file->info.st_mode) ||
            !files_is_inside(file->path, tree->project))
            continue;
        g_autofree char *own = g_strconcat(tree->copy, file->path + strlen(tree->project), NULL),
                        *real = files_resolve(own);
        any = TRUE;
        if (!g_hash_table_contains(reached, real))
            words_add(names, build_tree_name(tree, own), NULL);
    }
    g_autofree char *list = name_files(names), *warning = g_strconcat("never reached nvcc: ", list, NULL);
    /* A call whose flags nvcc refuses may have reached it with no source that can be told. */
    gboolean refused = !build->sources->calls->len && strstr(cell->diagnostic ?: "", "nvcc fatal");
    if (*list && cell->stage != STAGE_CONFIGURE && !refused)
        cell_warn(cell, warning);
    return any;
}

/* A target may be meant for some of the files alone, so one is dropped only if no file has it. */
static char *describe_other_targets(const FinishedBuild *build)
{
    const TargetSet *asked = build->unit->targets;
    g_autoptr(TargetSet) built = target_set_new();
    g_autoptr(GPtrArray) files = words_new(), parts = words_new();
    if (!target_set_at(asked, 0).arch || !build->sources->cells->len)
        return NULL;
    for (guint i = 0; i < build->sources->cells->len; i++) {
        const Cell *cell = &g_array_index(build->sources->cells, Cell, i);
        Target target = cell_target(cell);
        /* A forced call that makes only PTX makes that of a cubin in the list. */
        if (build->unit->project->force_arch && !target_set_has(asked, target))
            target = target_as_cubin(target);
        target_set_add(built, target);
        if (!target_set_has(asked, target))
            words_add_once(files, cell->key[AXIS_KERNEL]);
    }
    g_autoptr(TargetSet) added = target_set_subtract(built, asked),
                         dropped = target_set_subtract(asked, built);
    g_autofree char *wanted = arch_list_names(asked), *more = arch_list_names(added),
                    *fewer = arch_list_names(dropped);
    g_autofree char *where = words_join_some(files, LISTED_NAMES);
    if (added->len)
        words_printf(parts, "added %s (in %s)", more, where);
    if (dropped->len && child_succeeded(&build->shell->result))
        words_printf(parts, "dropped %s", fewer);
    if (parts->len && !added->len && build->unit->project->force_arch)
        return g_strconcat(SAYS_NOT_FORCED " ", fewer, NULL);
    g_autofree char *what = words_join(" and ", parts);
    return *what ? g_strdup_printf(SAYS_OTHER_ARCHS " %s, but the build %s", wanted, what) : NULL;
}

/* Beside a failure of its own, what a build did unasked is a warning. */
static void object(Cell *cell, const char *objection)
{
    if (objection && cell->outcome == OUTCOME_BUILT)
        cell_fail(cell, OUTCOME_BUILD_FAILED, STAGE_CONFIGURE, "archproof: error: %s\n", objection);
    else if (objection)
        cell_warn(cell, objection);
    g_autofree char *line = objection ? g_strconcat("archproof: error: ", objection, NULL) : NULL;
    if (line)
        cell_add_error(cell, line);
}

static void object_to_no_cuda(const FinishedBuild *build, Cell *cell)
{
    g_autofree char *options = survey_cuda_options(build->tree->project);
    g_autofree char *objection =
        g_strconcat("the build succeeded, but compiled no CUDA with nvcc; turn the project's CUDA option on ",
                    options ? "with " : "in --build", options, NULL);
    object(cell, objection);
}

void verdict_of_build(const FinishedBuild *build, Cell *cell)
{
    const Toolchain *toolchain = build->unit->toolchain;
    const char *cxx = build->sources->other_cxx;
    g_autofree char *mismatch = other_toolkit_line(build->sources->other_toolkit);
    if (!child_succeeded(&build->shell->result)) {
        explain_failure(build, cell);
        list_errors(build, cell);
    }
    gboolean has_cuda = name_unreached(build, cell);
    if (mismatch && !cell->other_toolkit.found) {
        cell->other_toolkit = build->sources->other_toolkit;
        cell->source_line = (SourceLine){0};
        cell_fail(cell, OUTCOME_BUILD_FAILED, cell->stage ? cell->stage : STAGE_CONFIGURE, "%s%s", mismatch,
                  cell->diagnostic ? cell->diagnostic : "");
    }
    if (mismatch)
        cell_add_error(cell, mismatch);
    if (cell->outcome == OUTCOME_BUILT && has_cuda && !build->sources->cells->len &&
        !python_compiles_later(build->tree))
        object_to_no_cuda(build, cell);

    g_autofree char *targets = describe_other_targets(build);
    g_autofree char *other_cxx = cxx ? g_strdup_printf("the build gave nvcc the host compiler %s, not %s",
                                                       cxx, toolchain->host_cxx->name)
                                     : NULL;
    object(cell, targets);
    if (toolchain->cxx_was_chosen)
        object(cell, other_cxx);
    else if (other_cxx)
        cell_warn(cell, other_cxx);
    blame_scripts(build, cell);
    if (python_is_unpackaged(build->tree))
        cell_warn(cell, "its packaging failed, as the log shows, so the tests use the sources as they are");
    left_out_note(build->tree, build->shell, cell);
    if (cell->outcome == OUTCOME_BUILT) {
        cell_set_reason(cell, REASON_PROJECT_CODE, NULL);
        cell->build.compile_seconds = build->shell->result.cpu_seconds;
    }
}
