#include "host/tool.h"

#include <glob.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"
#include "base/text.h"

#define TOOL_TIMEOUT 60 /* seconds; a cold network file system can take many */

char *tool_run(Host *host, char *const *argv, gboolean *succeeded, GError **error)
{
    /* Some tools print their working folder, which must not become part of their identity. */
    ChildSpec spec = {
        .argv = argv, .env = host_build_environment(host), .folder = "/", .timeout = TOOL_TIMEOUT};
    g_autoptr(ChildResult) result = child_run(&spec);
    *succeeded = child_succeeded(result);
    if (result->end == CHILD_EXITED)
        return g_strdup(result->output);
    tool_set_error(error, argv[0],
                   result->end == CHILD_TIMED_OUT   ? "no answer in " G_STRINGIFY(TOOL_TIMEOUT) " s"
                   : result->end == CHILD_SIGNALLED ? g_strsignal(result->code)
                                                    : result->output);
    return NULL;
}

static char *entry_path(Host *host, char *const *argv, Digest state)
{
    g_autoptr(Hash) hash = hash_new();
    hash_words(hash, "command", argv);
    hash_text(hash, "state", state.hex);
    return g_build_filename(host_cache_folder(host), "tools", hash_digest(hash).hex, NULL);
}

/* An entry is the answer's digest, then the answer. */
char *tool_recall(Host *host, char *const *argv, Digest state)
{
    const gsize head = sizeof state.hex - 1;
    g_autofree char *path = entry_path(host, argv, state);
    g_autofree char *entry = NULL;
    gsize size;
    if (!g_file_get_contents(path, &entry, &size, NULL) || size < head ||
        memcmp(entry, digest_of(entry + head, size - head).hex, head) != 0)
        return NULL;
    return g_strdup(entry + head);
}

void tool_keep(Host *host, char *const *argv, Digest state, const char *answer)
{
    g_autofree char *path = entry_path(host, argv, state);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *entry = g_strconcat(digest_of(answer, strlen(answer)).hex, answer, NULL);
    if (files_make_folder(folder, NULL))
        files_write(path, entry, strlen(entry), 0666, NULL);
}

char *tool_ask(Host *host, char *const *argv, Digest state, GError **error)
{
    g_autofree char *answer = tool_recall(host, argv, state);
    if (answer)
        return g_steal_pointer(&answer);
    gboolean succeeded;
    answer = tool_run(host, argv, &succeeded, error);
    if (!succeeded) {
        if (answer)
            tool_set_error(error, argv[0], answer);
        return NULL;
    }
    tool_keep(host, argv, state, answer);
    return g_steal_pointer(&answer);
}

void tool_set_error(GError **error, const char *tool, const char *output)
{
    g_autofree char *text = g_strstrip(g_strdup(output));
    const char *last = strrchr(text, '\n');
    error_set(error, STATUS_ENVIRONMENT, "%s does not work: %.300s", tool,
              last    ? last + 1
              : *text ? text
                      : "it printed nothing");
}

gboolean tool_is_wrapper(const char *tool, const char *real)
{
    g_autofree char *front = files_resolve(tool);
    g_autofree char *back = files_resolve(real);
    if (strcmp(front, back) != 0)
        return TRUE;
    /* `exec -a` lets the real program take a script's name. */
    g_autoptr(GMappedFile) file = g_mapped_file_new(front, FALSE, NULL);
    return file && g_mapped_file_get_length(file) >= 2 &&
           memcmp(g_mapped_file_get_contents(file), "#!", 2) == 0;
}

void tool_stamp(Hash *hash, const char *path)
{
    g_autofree char *resolved = path ? files_resolve(path) : NULL;
    if (resolved)
        hash_stamp(hash, resolved);
}

static gboolean is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

char *tool_find(const char *name, const char *folders)
{
    g_auto(GStrv) list = g_strsplit(folders ? folders : "", ":", -1);
    for (char **folder = list; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (is_program(path))
            return g_path_is_absolute(path) ? g_steal_pointer(&path) : g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

void tool_glob(GPtrArray *paths, const char *folder, const char *pattern)
{
    if (!folder || !g_path_is_absolute(folder))
        return;
    /* A backslash makes any character plain. */
    g_autofree char *literal = g_regex_escape_string(folder, -1);
    g_autofree char *whole = g_build_filename(literal, pattern, NULL);
    glob_t found = {0};
    if (glob(whole, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (is_program(found.gl_pathv[i]))
                words_add(paths, found.gl_pathv[i], NULL);
    globfree(&found);
}

GPtrArray *tool_capture_all(const char *output, const char *pattern)
{
    GPtrArray *captures = words_new();
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, output, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(captures, g_match_info_fetch(match, 1));
    return captures;
}

char *tool_capture(const char *output, const char *pattern)
{
    g_autoptr(GPtrArray) captures = tool_capture_all(output, pattern);
    return captures->len ? g_ptr_array_steal_index(captures, 0) : NULL;
}
