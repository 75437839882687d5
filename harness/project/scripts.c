#include "project/scripts.h"

#include <fnmatch.h>
#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"

#define CMAKE_FILES "@(CMakeLists.txt|*.cmake|CMake*Presets.json)"
#define OTHER_FILES "@(*[Mm]akefile*|*.mk|*.mak|[Mm]ake.*|*.inc|meson.build|configure.ac|build.rs|*.ninja)"
/* These may start CMake, as well as a compiler. */
#define OUTER_FILES "@(setup*.py|*build*.py|pyproject.toml|setup.cfg|*.sh)"

enum { FILE_LIMIT = 1 << 20, LINE_SHOWN = 160, FOLDER_LIMIT = 4000 };

static void script_file_clear(gpointer data)
{
    g_free(((ScriptFile *)data)->text);
}

static char *read_text(const char *path)
{
    struct stat info;
    g_autofree char *text = NULL;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size < FILE_LIMIT &&
                   g_file_get_contents(path, &text, NULL, NULL)
               ? g_utf8_make_valid(text, -1)
               : NULL;
}

static void add_file(Scripts *scripts, const BuildTree *tree, const char *path, gboolean dependency)
{
    ScriptFile file = {build_tree_translate(tree, NULL, build_tree_name(tree, path)), read_text(path),
                       dependency};
    if (!file.text)
        return;
    for (char *at = strchr(file.text, '#'); at; at = strchr(at + 1, '#'))
        if (at == file.text || g_ascii_isspace(at[-1]))
            memset(at, ' ', strcspn(at, "\n"));
    g_array_append_val(scripts->files, file);
}

static gboolean is_named(const char *path, const char *glob)
{
    return fnmatch(glob, strrchr(path, '/') + 1, FNM_EXTMATCH) == 0;
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static int compare_depths(gconstpointer a, gconstpointer b)
{
    return depth_of(*(char *const *)a) - depth_of(*(char *const *)b);
}

static void add_own(Scripts *scripts, const FinishedBuild *build, const char *glob)
{
    const BuildTree *tree = build->tree;
    g_autoptr(GPtrArray) paths = words_new();
    for (guint i = 0; i < build->snapshot->files->len; i++) {
        const char *path = ((const ProjectFile *)build->snapshot->files->pdata[i])->path;
        if (files_is_inside(path, tree->project) && is_named(path, glob))
            words_printf(paths, "%s%s", tree->copy, path + strlen(tree->project));
    }
    g_ptr_array_sort(paths, compare_depths);
    for (char **path = words_strv(paths); *path; path++)
        add_file(scripts, tree, *path, FALSE);
}

/* CMake's cache names the folder of each package that it found, and of each project that it added. */
static void add_dependencies(Scripts *scripts, const BuildTree *tree)
{
    g_autoptr(GPtrArray) folders = regex_capture_all(
        scripts->cache, "(?m)^\\w+_(?|DIR:PATH=(/.*/(?i:cmake)\\b.*)|SOURCE_DIR:STATIC=(/.*/_deps/.*))$");
    for (guint i = 0; i < MIN(folders->len, FOLDER_LIMIT); i++) {
        g_autoptr(GPtrArray) names = files_list(folders->pdata[i]);
        for (char **name = words_strv(names); *name; name++) {
            g_autofree char *path = g_build_filename(folders->pdata[i], *name, NULL);
            if (is_named(path, CMAKE_FILES))
                add_file(scripts, tree, path, TRUE);
            else if (**name != '.' && g_file_test(path, G_FILE_TEST_IS_DIR))
                words_add(folders, path, NULL);
        }
    }
}

Scripts *scripts_read(const FinishedBuild *build)
{
    g_autoptr(GPtrArray) caches = input_glob("**/CMakeCache.txt", build->tree->copy);
    g_ptr_array_sort(caches, compare_depths);
    g_autofree char *cache = caches->len ? input_path(caches->pdata[0], build->tree->copy) : NULL;
    Scripts *scripts = g_new(Scripts, 1);
    *scripts = (Scripts){cache != NULL, FALSE, cache ? read_text(cache) : NULL,
                         g_array_new(FALSE, FALSE, sizeof(ScriptFile))};
    g_array_set_clear_func(scripts->files, script_file_clear);
    add_own(scripts, build, scripts->cmake ? CMAKE_FILES : OTHER_FILES);
    add_own(scripts, build, OUTER_FILES);
    scripts->find_cuda = scripts_find(scripts, "(?i)\\bcuda_add_(?:library|executable)\\s*\\(").file != NULL;
    if (scripts->cache)
        add_dependencies(scripts, build->tree);
    return scripts;
}

void scripts_free(Scripts *scripts)
{
    g_array_unref(scripts->files);
    g_free(scripts->cache);
    g_free(scripts);
}

ScriptHit scripts_find(const Scripts *scripts, const char *pattern)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
    for (guint i = 0; regex && i < scripts->files->len; i++) {
        ScriptHit hit = {&g_array_index(scripts->files, ScriptFile, i), 0};
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, hit.file->text, 0, &match) &&
            g_match_info_fetch_pos(match, 0, &hit.offset, NULL))
            return hit;
    }
    return (ScriptHit){0};
}

gboolean scripts_precedes(ScriptHit hit, const char *pattern)
{
    g_autofree char *before = g_strndup(hit.file->text, (gsize)hit.offset);
    return g_regex_match_simple(pattern, before, G_REGEX_RAW, 0);
}

ScriptHit scripts_condition(ScriptHit hit)
{
    const GRegex *directive = regex_of("(?m)^ *(?:ifn?(?:eq|def)|endif)\\b");
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    for (g_regex_match_full(directive, hit.file->text, hit.offset, 0, 0, &match, NULL);
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL)) {
        if (strncmp(hit.file->text + end - 2, "if", 2) != 0)
            g_array_append_val(open, start);
        else if (open->len)
            g_array_set_size(open, open->len - 1);
    }
    return open->len ? (ScriptHit){hit.file, g_array_index(open, int, open->len - 1)} : (ScriptHit){0};
}

Script scripts_place(const Scripts *scripts, ScriptHit hit, ArchSource archs)
{
    Script script = {.archs = archs, .cmake = scripts->cmake, .find_cuda = scripts->find_cuda};
    if (!hit.file)
        return script;
    const char *start = hit.file->text;
    script.line = 1;
    for (const char *at = start; at < hit.file->text + hit.offset; at++)
        if (*at == '\n') {
            script.line++;
            start = at + 1;
        }
    g_autofree char *line = g_strstrip(g_strndup(start, strcspn(start, "\n")));
    g_autofree char *shown = g_utf8_make_valid(line, (gssize)MIN(strlen(line), LINE_SHOWN));
    script.file = hit.file->name;
    script.text = text_intern(shown);
    script.in_dependency = hit.file->dependency;
    return script;
}
