#include "pipeline/base_side.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/input.h"
#include "checkout/git.h"
#include "checkout/mirror.h"
#include "checkout/revision.h"
#include "matrix/matrix.h"
#include "pipeline/logs.h"
#include "pipeline/pipeline.h"

struct BaseSide {
    const Session *own;
    const char *ref;
    char *here; /* the user's working folder */
    LockedFolder *folder;
    Mirror *mirror;
    SelectionOptions wanted; /* it borrows from the user's, and from `owned` */
    GPtrArray *owned;        /* lists of words */
    PipelineOptions options;
    Session session;
};

static gboolean refuse_option(gboolean given, const char *option, const char *why, GError **error)
{
    return !given || error_set(error, STATUS_INPUT, "--against does not go with %s, %s", option, why);
}

static gboolean check_options(const PipelineOptions *options, const SelectionOptions *wanted, GError **error)
{
    return refuse_option(options->baseline != NULL, "--baseline", "since the other commit is the baseline",
                         error) &&
           refuse_option(options->fail_fast, "--fail-fast",
                         "since a run that is cut short cannot be compared", error) &&
           refuse_option(
               wanted->shard_count > 0, "--shard",
               "since two commits need not split alike; run the shards of each, and use `archproof compare`",
               error) &&
           refuse_option(pipeline_takes_bundles(wanted), "a bundle",
                         "which holds one commit; run a bundle of each, and use `archproof compare`", error);
}

/* The top of the repository that has the user's code. */
static char *find_repository(const Selection *selection, const char *here, GError **error)
{
    for (guint i = 0; i < selection->units->len; i++) {
        UnitKind kind = ((const Unit *)selection->units->pdata[i])->kind;
        if (!refuse_option(kind == UNIT_ENTRIES || kind == UNIT_HOST_ENTRY, "a compile database",
                           "which describes the working tree alone; name the project's folder instead",
                           error))
            return NULL;
    }
    g_autofree char *folder = selection_folder(selection), *around = git_find_top(here);
    if (!folder) {
        error_set(error, STATUS_INPUT,
                  "--against needs code of yours to build: a project's folder, or .cu files");
        return NULL;
    }
    /* Some of the files may be in a submodule. */
    const char *inside =
        !selection_project(selection) && around && files_is_inside(folder, around) ? around : folder;
    if (revision_of(inside).name)
        return git_find_top(inside);
    error_set(error, STATUS_INPUT, "--against needs a git repository, and %s is in none that git can read",
              folder);
    return NULL;
}

/* Replaces a path, but not the start of a longer name or the end of a longer path. */
static char *replace_path(const char *text, const char *from, const char *to)
{
    g_autofree char *literal = g_regex_escape_string(from, -1),
                    *pattern = g_strdup_printf("(?:^|[^\\w./~-]|-[a-zA-Z]+)\\K%s(?![\\w.+-])", literal);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, to, 0, NULL);
}

static GPtrArray *own_words(BaseSide *base)
{
    GPtrArray *words = words_new();
    g_ptr_array_add(base->owned, words);
    return words;
}

/* Flags and commands may name the working tree by its absolute path. */
static GStrv move_words(BaseSide *base, char *const *words)
{
    GPtrArray *moved = own_words(base);
    for (; words && *words; words++)
        g_ptr_array_add(moved, replace_path(*words, base->mirror->original, base->mirror->top));
    return words ? words_strv(moved) : NULL;
}

static char *move_word(BaseSide *base, char *word)
{
    return move_words(base, (char *[]){word, NULL})[0];
}

static char *move_path(const BaseSide *base, const char *typed)
{
    g_autofree char *path = input_path(typed, base->here), *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autofree char *real = files_resolve(path);
        return g_strconcat(base->mirror->root, real, NULL);
    }
    g_autofree char *real = files_resolve(folder);
    return g_build_filename(base->mirror->root, real, strrchr(path, '/') + 1, NULL);
}

/* A commit from before the matrix file gets the working tree's. */
static gboolean lend_file(const BaseSide *base, const char *typed, GError **error)
{
    g_autofree char *place = move_path(base, typed), *folder = g_path_get_dirname(place);
    struct stat info;
    if (!g_file_test(typed, G_FILE_TEST_IS_REGULAR) || lstat(place, &info) == 0)
        return TRUE;
    return files_make_folder(folder, error) && files_copy(typed, place, error);
}

static gboolean lend_project_file(const BaseSide *base, const char *folder, GError **error)
{
    g_autofree char *place = move_path(base, folder);
    const char *own = matrix_find_project_file(folder);
    return !own || matrix_find_project_file(place) || lend_file(base, own, error);
}

static gboolean move_inputs(BaseSide *base, const SelectionOptions *wanted, GError **error)
{
    GPtrArray *inputs = own_words(base);
    const char *lacking = NULL;
    gboolean has_code = FALSE;
    for (char **input = wanted->inputs; input && *input; input++) {
        g_autofree char *place = move_path(base, *input);
        gboolean is_code =
            g_file_test(*input, G_FILE_TEST_IS_DIR) || input_is_cuda(*input) || input_is_host_source(*input);
        if (is_code && !g_file_test(place, G_FILE_TEST_EXISTS)) {
            lacking = *input;
            continue;
        }
        if (!(is_code ? lend_project_file : lend_file)(base, *input, error))
            return FALSE;
        has_code |= is_code;
        words_add(inputs, place, NULL);
    }
    if (lacking && !has_code)
        return error_set(error, STATUS_INPUT, "there is no %s, and so nothing to compare with", lacking);
    base->wanted.inputs = words_strv(inputs);
    return inputs->len || lend_project_file(base, ".", error);
}

static gboolean move_options(BaseSide *base, const SelectionOptions *wanted, GError **error)
{
    base->wanted = *wanted;
    base->wanted.flags = move_words(base, wanted->flags);
    base->wanted.defines = move_words(base, wanted->defines);
    base->wanted.cubs = move_words(base, wanted->cubs);
    base->wanted.build = move_word(base, wanted->build);
    base->wanted.test = move_word(base, wanted->test);
    base->wanted.bench = move_word(base, wanted->bench);
    if (wanted->root) {
        base->wanted.root = move_path(base, wanted->root);
        g_ptr_array_add(own_words(base), base->wanted.root);
    }
    return move_inputs(base, wanted, error);
}

static void say(const char *text, gpointer data)
{
    const BaseSide *base = data;
    g_autofree char *hidden = text_without_home(base->mirror->top),
                    *shown = text_without_home(base->mirror->original);
    g_autofree char *plain = replace_path(text, hidden, shown);
    console_say(base->own->console, "at %s: %s", base->ref, plain);
}

static void show_progress(const Progress *progress, gpointer data)
{
    const PipelineOptions *own = ((const BaseSide *)data)->own->options;
    Progress shown = *progress;
    g_autofree char *phase = g_strdup_printf("%s %s", progress->phase, ((const BaseSide *)data)->ref);
    shown.phase = text_intern(phase);
    shown.unexpected = 0;
    own->progress(&shown, own->data);
}

static void start_session(BaseSide *base)
{
    g_autofree char *output = g_build_filename(base->folder->path, "results.jsonl", NULL);
    PipelineOptions *options = &base->options;
    *options = *base->own->options;
    options->output = text_intern(output);
    options->bundle = NULL;
    options->mirror = text_intern(base->mirror->root);
    options->resume = options->diagnose = FALSE;
    options->budget /= 2;
    options->notice = say;
    options->progress = show_progress;
    options->data = base;
    base->session = session_start(base->own->host, options);
}

static gboolean check_out(BaseSide *base, const Selection *selection, const char *top, GError **error)
{
    g_autofree char *note = NULL, *commit = revision_find(top, base->ref, &note, error);
    g_autofree char *cache = files_resolve(host_cache_folder(base->own->host)),
                    *name = g_strconcat("against ", top, NULL);
    g_autofree char *path = cache_project_path(cache, digest_of(name, strlen(name))),
                    *root = g_build_filename(path, "root", NULL);
    base->folder = commit ? session_hold_folder(base->own, path, error) : NULL;
    if (!base->folder || !locked_folder_empty(base->folder, error))
        return FALSE;
    base->mirror = mirror_new(root, top, commit, error);
    if (!base->mirror)
        return FALSE;
    words_add(base->mirror->notes, note, NULL);
    const Project *project = selection_project(selection);
    if (project && project->copies) {
        SnapshotSpec spec = {project->folder, project->copies, text_list_of((char *[]){cache, NULL}),
                             MAX(base->own->options->cache_limit, CACHE_DEFAULT_LIMIT)};
        g_autoptr(Snapshot) snapshot = snapshot_new(&spec, error);
        if (!snapshot || !mirror_copy_ignored(base->mirror, snapshot, error))
            return FALSE;
    }
    return TRUE;
}

/* Comparing the working tree with itself would pass any change. */
static gboolean check_path(const BaseSide *base, const char *path, GError **error)
{
    g_autofree char *real = files_resolve(path);
    if (mirror_replaces(base->mirror, real))
        return error_set(error, STATUS_INPUT,
                         "%s would be the working tree's on both sides; name it by a relative path, in a "
                         "matrix file that is in the repository",
                         real);
    return files_is_inside(real, base->mirror->top) || files_is_inside(real, base->mirror->original) ||
           error_set(error, STATUS_INPUT, "%s is outside the repository, %s", real, base->mirror->original);
}

static gboolean check_unit(const BaseSide *base, const Unit *unit, GError **error)
{
    if (unit->project && !check_path(base, unit->project->folder, error))
        return FALSE;
    for (guint i = 0; unit->kind != UNIT_CORPUS && i < unit->sources->len; i++)
        if (!check_path(base, ((const Source *)unit->sources->pdata[i])->path, error))
            return FALSE;
    for (char **flag = unit->toolchain->flag_words; flag && *flag; flag++) {
        const char *slash = strchr(*flag, '/');
        g_autofree char *real =
            slash && !memchr(*flag, '.', (gsize)(slash - *flag)) ? files_resolve(slash) : NULL;
        if (real && mirror_replaces(base->mirror, real) && !check_path(base, real, error))
            return FALSE;
    }
    return TRUE;
}

BaseSide *base_side_new(const Session *own, const SelectionOptions *wanted, GError **error)
{
    g_autoptr(Selection) selection =
        check_options(own->options, wanted, error) ? selection_new(wanted, own->host, error) : NULL;
    BaseSide *base = g_new(BaseSide, 1);
    *base = (BaseSide){own, own->options->against, files_resolve("."),
                       .owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_autofree char *top = selection ? find_repository(selection, base->here, error) : NULL;
    if (top && check_out(base, selection, top, error) && mirror_link(base->mirror, base->here, error) &&
        move_options(base, wanted, error)) {
        start_session(base);
        return base;
    }
    if (top)
        g_prefix_error(error, "--against %s: ", base->ref);
    base_side_free(base);
    return NULL;
}

void base_side_free(BaseSide *base)
{
    if (base->session.options)
        session_clear(&base->session);
    g_clear_pointer(&base->mirror, mirror_free);
    g_clear_pointer(&base->folder, locked_folder_discard);
    g_ptr_array_unref(base->owned);
    g_free(base->here);
    g_free(base);
}

Session *base_side_session(BaseSide *base)
{
    return &base->session;
}

static gboolean enter(const char *folder, GError **error)
{
    return chdir(folder) == 0 ||
           error_set(error, STATUS_ENVIRONMENT, "cannot enter %s: %s", folder, g_strerror(errno));
}

static gboolean check_selection(const BaseSide *base, GError **error)
{
    g_autoptr(Selection) selection = selection_new(&base->wanted, base->own->host, error);
    for (guint i = 0; selection && i < selection->units->len; i++)
        if (!check_unit(base, selection->units->pdata[i], error))
            return FALSE;
    return selection != NULL;
}

gboolean base_side_run(BaseSide *base, SessionWork work, GError **error)
{
    const char *logs = g_getenv(LOGS_VARIABLE);
    g_autofree char *there = g_strconcat(base->mirror->root, base->here, NULL), *typed = g_strdup(logs),
                    *absolute = logs && *logs ? g_canonicalize_filename(logs, base->here) : NULL;
    if (absolute)
        g_setenv(LOGS_VARIABLE, absolute, TRUE);
    g_autoptr(GError) failure = NULL;
    gboolean done = enter(there, &failure) && check_selection(base, &failure) &&
                    work(&base->session, &base->wanted, &failure);
    if (absolute)
        g_setenv(LOGS_VARIABLE, typed, TRUE);
    if (done)
        return enter(base->here, error);
    enter(base->here, NULL);
    g_autofree char *message = replace_path(failure->message, base->mirror->top, base->mirror->original);
    g_set_error(error, failure->domain, failure->code, "--against %s: %s", base->ref, message);
    return FALSE;
}

static void replace_in_json(GString *text, const char *from, const char *to)
{
    g_autoptr(json_t) old = json_text(from), new = json_text(to);
    g_autofree char *quoted_old = json_dumps(old, JSON_ENCODE_ANY),
                    *quoted_new = json_dumps(new, JSON_ENCODE_ANY);
    quoted_old[strlen(quoted_old) - 1] = quoted_new[strlen(quoted_new) - 1] = '\0';
    g_string_replace(text, quoted_old + 1, quoted_new + 1, 0);
}

/* Its keys and errors get the user's own paths, or they would never equal the working tree's. */
gboolean base_side_end(BaseSide *base, GError **error)
{
    const Mirror *mirror = base->mirror;
    if (!journal_end(recorder_journal(base->session.recorder), text_list_of(words_strv(mirror->notes)),
                     error))
        return FALSE;
    g_autoptr(GString) text = input_read(base->options.output, "results file", G_MAXSSIZE, error);
    if (!text)
        return FALSE;
    g_autofree char *hidden = text_without_home(mirror->top), *shown = text_without_home(mirror->original);
    replace_in_json(text, hidden, strcmp(hidden, mirror->top) != 0 ? shown : mirror->original);
    replace_in_json(text, mirror->top, mirror->original);
    return files_write(base->options.output, text->str, text->len, 0600, error) &&
           journal_add_base(recorder_journal(base->own->recorder), base->options.output, error);
}
