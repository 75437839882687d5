#include "build/inputs.h"

#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/foreign.h"
#include "build/search.h"

static gboolean flags_mention(const Unit *unit, const char *const *parts)
{
    for (guint i = 0; i <= unit->sources->len; i++) {
        char **flags =
            i < unit->sources->len ? ((Source *)unit->sources->pdata[i])->flags : unit->toolchain->flag_words;
        for (; flags && *flags; flags++)
            for (const char *const *part = parts; *part; part++)
                if (strstr(*flags, *part))
                    return TRUE;
    }
    return FALSE;
}

gboolean inputs_are_hidden(const Unit *unit)
{
    return flags_mention(unit,
                         (const char *[]){"-optf", "--options-file", "-fplugin", "-specs", "-fprofile-use",
                                          "-fsanitize-ignorelist", "-apply-controls", "-march=native", NULL});
}

Inputs *inputs_new(Headers *headers, const Unit *unit)
{
    Inputs *inputs = g_new(Inputs, 1);
    *inputs = (Inputs){
        .headers = headers,
        .unit = unit,
        .read = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .linked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .reads_arch_list = flags_mention(unit, (const char *[]){"__CUDA_ARCH_LIST__", NULL}),
        .is_volatile = inputs_are_hidden(unit) ||
                       flags_mention(unit, (const char *[]){"__DATE__", "__TIME", "@", "sysroot", "-iprefix",
                                                            "-iwithprefix", "-nostdinc", "-stdlib", NULL}),
    };
    return inputs;
}

void inputs_free(Inputs *inputs)
{
    g_hash_table_unref(inputs->read);
    g_hash_table_unref(inputs->linked);
    g_free(inputs);
}

static const char *read_version(const char *path)
{
    g_autofree char *version = cub_read_version(path);
    return text_intern(version);
}

static void note_versions(Inputs *inputs, const char *path)
{
    static const char cub[] = "/cub/version.cuh";
    if (g_str_has_suffix(path, "/thrust/version.h"))
        inputs->thrust_version = read_version(path);
    if (!g_str_has_suffix(path, cub))
        return;
    g_autofree char *folder = g_strndup(path, strlen(path) - strlen(cub));
    g_autofree char *shown = text_without_home(folder);
    Toolchain bundled = {.toolkit = inputs->unit->toolchain->toolkit};
    inputs->cub_version = read_version(path);
    inputs->cub_path = foreign_is_own(&bundled, path) ? NULL : text_intern(shown);
}

static gboolean is_system_header(const HostCxx *host_cxx, const char *path)
{
    for (char **folder = host_cxx->include_dirs; *folder; folder++)
        if (files_is_inside(path, *folder) && !g_str_has_prefix(path, "/usr/local/"))
            return TRUE;
    return FALSE;
}

static const char *add_header(Inputs *inputs, Header *header)
{
    gpointer foreign;
    if (g_hash_table_lookup_extended(inputs->read, header, NULL, &foreign))
        return foreign;
    const Toolchain *toolchain = inputs->unit->toolchain;
    const char *real = header_real_path(header);
    foreign = foreign_check(toolchain, real);
    g_hash_table_insert(inputs->read, header, foreign);
    note_versions(inputs, real);
    if (!foreign_is_own(toolchain, real)) {
        header_examine(header);
        inputs->reads_arch_list |= header->reads_arch_list;
        inputs->is_volatile |= header->is_volatile && !is_system_header(toolchain->host_cxx, real);
    }
    return foreign;
}

/* The file that a line marker enters, such as `# 1 "a.h" 1 3`, or NULL. The rest only move within known
 * files, or come from #line. */
static char *entered_file(const char *line)
{
    if (!g_str_has_prefix(line, "# 1 \"") || line[strlen("# 1 \"")] == '<')
        return NULL;
    const char *name = strchr(line, '"') + 1, *end = strrchr(line, '"');
    if (end < name || !g_str_has_prefix(end, "\" 1"))
        return NULL;
    g_autofree char *escaped = g_strndup(name, (gsize)(end - name));
    return g_strcompress(escaped);
}

/* The path in GNU ld's or gold's "attempt to open PATH succeeded", or "failed", or NULL. */
static char *tried_file(const char *line)
{
    static const char opening[] = "ttempt to open ";
    const char *start = strstr(line, opening);
    if (!start || strrchr(line, ' ') < start + strlen(opening))
        return NULL;
    start += strlen(opening);
    return g_strndup(start, (gsize)(strrchr(line, ' ') - start));
}

static const char *add_preprocessed(Inputs *inputs, const char *path)
{
    return add_header(inputs, headers_get(inputs->headers, path));
}

static const char *add_linked(Inputs *inputs, const char *path)
{
    gpointer foreign;
    if (g_hash_table_lookup_extended(inputs->linked, path, NULL, &foreign))
        return foreign;
    g_autofree char *real = files_resolve(path);
    foreign = g_file_test(path, G_FILE_TEST_EXISTS) ? foreign_check(inputs->unit->toolchain, real) : NULL;
    g_hash_table_insert(inputs->linked, g_strdup(path), foreign);
    return foreign;
}

/* The objects of the build itself, which go with it. */
static gboolean is_transient(const Inputs *inputs, const char *path)
{
    return inputs->work_folder && files_is_inside(path, inputs->work_folder);
}

static const char *scan(Inputs *inputs, const char *path, const char *folder,
                        char *(*named_in)(const char *line),
                        const char *(*add)(Inputs *inputs, const char *path))
{
    g_autofree char *line = NULL;

    size_t capacity = 0;
    const char *foreign = NULL;
    gboolean any = FALSE;
    FILE *file = fopen(path, "re");
    while (file && getline(&line, &capacity, file) > 0) {
        g_autofree char *name = named_in(line);
        if (!name)
            continue;
        g_autofree char *absolute = *name == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
        const char *diagnostic = is_transient(inputs, absolute) ? NULL : add(inputs, absolute);
        foreign = foreign ? foreign : diagnostic;
        any = TRUE;
    }
    if (file)
        fclose(file);
    inputs->is_volatile |= !any;
    return foreign;
}

const char *inputs_add_preprocessed(Inputs *inputs, const char *path, const char *folder)
{
    for (guint i = 0; i < inputs->unit->sources->len; i++)
        add_preprocessed(inputs, ((Source *)inputs->unit->sources->pdata[i])->path);
    return scan(inputs, path, folder, entered_file, add_preprocessed);
}

const char *inputs_add_linker_log(Inputs *inputs, const char *path, const char *folder)
{
    return scan(inputs, path, folder, tried_file, add_linked);
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(a, b);
}

static int compare_headers(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Header *)a)->path, ((const Header *)b)->path);
}

json_t *inputs_to_json(const Inputs *inputs)
{
    if (inputs->is_volatile)
        return NULL;
    json_t *read = json_array();
    g_autoptr(GList) headers = g_hash_table_get_keys(inputs->read);
    for (GList *header = headers; header; header = header->next)
        json_array_append_new(read, json_text(((Header *)header->data)->path));
    g_autofree gpointer *linked = g_hash_table_get_keys_as_array(inputs->linked, NULL);
    return json_pack("{soso}", "read", read, "linked", json_words((char **)linked));
}

void inputs_add_json(Inputs *inputs, const json_t *lists)
{
    g_autoptr(GPtrArray) read = json_get_words(lists, "read");
    for (guint i = 0; i < read->len; i++)
        g_hash_table_insert(inputs->read, headers_get(inputs->headers, read->pdata[i]), NULL);
    g_autoptr(GPtrArray) linked = json_get_words(lists, "linked");
    for (guint i = 0; i < linked->len; i++)
        g_hash_table_insert(inputs->linked, g_strdup(linked->pdata[i]), NULL);
}

gboolean inputs_digest(const Inputs *inputs, const Cub *cub, gboolean careful, Digest *digest)
{
    g_autoptr(Hash) hash = hash_new();
    g_autoptr(GList) read = g_list_sort(g_hash_table_get_keys(inputs->read), compare_headers);
    g_autoptr(GPtrArray) reachable = search_reachable(inputs->headers, inputs->unit, cub, read);
    for (guint i = 0; i < reachable->len; i++) {
        const Header *header = reachable->pdata[i];
        if (careful && (!header->exists || headers_changed(inputs->headers, header->path)))
            return FALSE;
        hash_text(hash, header->path, header->content.hex);
    }
    g_autoptr(GList) linked = g_list_sort(g_hash_table_get_keys(inputs->linked), compare_paths);
    for (GList *path = linked; path; path = path->next) {
        if (careful && g_file_test(path->data, G_FILE_TEST_EXISTS) &&
            headers_changed(inputs->headers, path->data))
            return FALSE;
        hash_stamp(hash, path->data);
    }
    *digest = hash_digest(hash);
    return TRUE;
}
