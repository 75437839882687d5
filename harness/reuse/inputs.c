#include "reuse/inputs.h"

#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "cuda/fatbin.h"
#include "cuda/flags.h"
#include "inspect/elf.h"
#include "reuse/other_toolkit.h"

void inputs_doubt(Inputs *inputs, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments), *shown = text_without_home(reason);
    va_end(arguments);
    inputs->not_cached = inputs->not_cached ?: text_intern(shown);
}

static gboolean is_standard_library(const Toolkit *toolkit, const char *names)
{
    static const char *const of_c[] = {"m", "dl", "rt", "pthread", "stdc++", "gomp", "cuda", NULL};
    return g_strv_contains(of_c, names) || (toolkit_has_library(toolkit, names) && !strstr(names, "_static"));
}

/* A flag that archproof does not know may still name a file for a tool to read. */
static gboolean names_a_file(const Source *source, const char *word)
{
    g_auto(GStrv) parts = g_strsplit_set(word, "=,@", -1);
    for (char **part = parts; *part; part++) {
        g_autofree char *path = **part && **part != '-' ? input_path(*part, source->folder) : NULL;
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return TRUE;
    }
    return FALSE;
}

static void note_flags(Inputs *inputs, const Source *source)
{
    const Toolchain *toolchain = inputs->unit->toolchain;
    g_autoptr(GArray) flags = flags_read(source->flags, toolchain->flag_words);
    for (guint i = 0; i < flags->len; i++) {
        Flag flag = g_array_index(flags, Flag, i);
        gboolean unknown = flag.role == FLAG_OTHER || flag.role == FLAG_INPUT;
        gboolean hidden = flag.role == FLAG_HIDDEN_INPUT || flag.role == FLAG_OPTIONS_FILE ||
                          (unknown && names_a_file(source, flag.value));
        inputs->hidden |= hidden;
        inputs->host_lto |= flag.role == FLAG_HOST_LTO;
        inputs->device_lto |= flag.role == FLAG_LTO;
        inputs->links_own |=
            flag.role == FLAG_FOR_LINKER || flag.role == FLAG_LIBRARY_DIR || flag.role == FLAG_INPUT ||
            hidden || (flag.role == FLAG_LIBRARY && !is_standard_library(toolchain->toolkit, flag.value));
        inputs->reads_arch_list |= strstr(flag.value, "__CUDA_ARCH_LIST__") != NULL;
        if (hidden || flag.role == FLAG_SEARCH_ROOT)
            inputs_doubt(inputs, "%s makes a compiler read what archproof cannot follow",
                         flag.name ?: flag.value);
        else if (strstr(flag.value, "__DATE__") || strstr(flag.value, "__TIME") ||
                 strstr(flag.value, "__has_include"))
            inputs_doubt(inputs, "a flag uses the date, the time or __has_include");
    }
    for (char **name = inputs->unit->libraries; inputs->unit->kind != UNIT_CORPUS && name && *name; name++)
        inputs->links_own |= !is_standard_library(toolchain->toolkit, *name);
    if (source->written && strcmp(source->written[0], "env") == 0)
        inputs_doubt(inputs, "its command sets variables");
}

Inputs *inputs_new(Headers *headers, const Unit *unit)
{
    Inputs *inputs = g_new(Inputs, 1);
    *inputs = (Inputs){
        .headers = headers,
        .unit = unit,
        .roots = roots_of(unit),
        .read = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .linked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    for (guint i = 0; i < unit->sources->len; i++)
        note_flags(inputs, unit->sources->pdata[i]);
    /* No PTX shows what such device code holds. */
    inputs->stays = inputs->device_lto;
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
    inputs->cub_path = toolchain_owns(&bundled, path) ? NULL : text_intern(shown);
}

static gboolean is_system_header(const HostCxx *host_cxx, const char *path)
{
    for (char **folder = host_cxx->include_dirs; *folder; folder++)
        if (files_is_inside(path, *folder) && !g_str_has_prefix(path, "/usr/local/"))
            return TRUE;
    return FALSE;
}

static gboolean is_toolchains(const char *path, gpointer data)
{
    const Inputs *inputs = data;
    const char *real = *path == '/' ? header_real_path(headers_get(inputs->headers, path)) : NULL;
    return real && (toolchain_owns(inputs->unit->toolchain, real) ||
                    is_system_header(inputs->unit->toolchain->host_cxx, real));
}

/* A file outside the roots may or may not have moved with them. A path that a file spells out has not. */
static void note_place(Inputs *inputs, const Header *header)
{
    if (!inputs->roots.count || is_toolchains(header->path, inputs))
        return;
    inputs->stays |= !roots_account_for(&inputs->roots, header->path);
    g_autoptr(GMappedFile) file = g_mapped_file_new(header->path, FALSE, NULL);
    Span text = span_of_file(file);
    guint root;
    inputs->stays |= roots_find(&inputs->roots, text, (const char *)text.data, &root) != NULL;
}

static const char *add_header(Inputs *inputs, Header *header)
{
    gpointer mismatch;
    if (g_hash_table_lookup_extended(inputs->read, header, NULL, &mismatch))
        return mismatch;
    const Toolchain *toolchain = inputs->unit->toolchain;
    const char *real = header_real_path(header);
    mismatch = other_toolkit_blame(toolchain, inputs->unit->sources, real);
    g_hash_table_insert(inputs->read, header, mismatch);
    note_versions(inputs, real);
    if (!toolchain_owns(toolchain, real)) {
        note_place(inputs, header);
        inputs->reads_arch_list |= header->reads_arch_list;
        g_autofree char *precompiled =
            inputs->unit->kind == UNIT_HOST_ENTRY ? g_strconcat(header->path, ".gch", NULL) : NULL;
        if (precompiled && g_file_test(precompiled, G_FILE_TEST_EXISTS))
            inputs_doubt(inputs, "%s is precompiled", header->path);
        if (header->hides_question)
            inputs_doubt(inputs, "%s asks __has_include about a name that it does not spell out",
                         header->path);
        if (header->not_cached && !is_system_header(toolchain->host_cxx, real))
            inputs_doubt(inputs, "%s %s", header->path, header->not_cached);
    }
    return mismatch;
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

/* The path in GNU ld's or gold's "attempt to open PATH succeeded", or "failed", or in "found NAME at PATH",
 * which is a library's own dependency. Else NULL. */
static char *tried_file(const char *line)
{
    static const char opening[] = "ttempt to open ";
    const char *start = strstr(line, opening);
    if (!start && g_str_has_prefix(line, "found ") && (start = strstr(line, " at ")))
        return g_strchomp(g_strdup(start + strlen(" at ")));
    if (!start || strrchr(line, ' ') < start + strlen(opening))
        return NULL;
    start += strlen(opening);
    return g_strndup(start, (gsize)(strrchr(line, ' ') - start));
}

/* The objects of the build itself, which go with it. */
static gboolean is_transient(const Inputs *inputs, const char *path)
{
    return inputs->work_folder && files_is_inside(path, inputs->work_folder);
}

static char *path_from(const char *folder, const char *name)
{
    return *name == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

char *inputs_linked_path(const Inputs *inputs, const char *name)
{
    return path_from(((const Source *)inputs->unit->sources->pdata[0])->folder, name);
}

static const char *add_linked(Inputs *inputs, const char *name)
{
    gpointer mismatch = NULL;
    if (is_transient(inputs, name) || g_hash_table_lookup_extended(inputs->linked, name, NULL, &mismatch))
        return mismatch;
    g_autofree char *path = inputs_linked_path(inputs, name), *real = files_resolve(path);
    mismatch = g_file_test(path, G_FILE_TEST_EXISTS)
                   ? other_toolkit_blame(inputs->unit->toolchain, inputs->unit->sources, real)
                   : NULL;
    g_hash_table_insert(inputs->linked, g_strdup(name), mismatch);
    return mismatch;
}

/* The files that a tool's output names, in lines that begin with `opening`. */
static GPtrArray *list_named(Inputs *inputs, Span text, const char *opening,
                             char *(*named_in)(const char *line))
{
    GPtrArray *names = words_new();
    for (Span rest; text.size; text = rest) {
        /* Not span_after(): ASan checks all the rest at each memmem(). */
        const guint8 *end = memchr(text.data, '\n', text.size);
        rest = end ? (Span){end + 1, text.size - (gsize)(end + 1 - text.data)} : (Span){NULL, 0};
        g_autofree char *line = span_starts_with(text, opening)
                                    ? g_strndup((const char *)text.data, text.size - rest.size)
                                    : NULL;
        char *name = line ? named_in(line) : NULL;
        if (name)
            g_ptr_array_add(names, name);
    }
    if (!names->len)
        inputs_doubt(inputs, "a tool did not say which files it read");
    return names;
}

static void note_roots(Inputs *inputs, Span text, Digest *digest)
{
    const Roots *roots = &inputs->roots;
    gboolean seen = roots_show_in_code(roots, text, is_toolchains, inputs);
    inputs->stays |= seen;
    if (!digest)
        return;
    g_autoptr(Hash) hash = hash_new();
    /* The tools' outputs spell other letters in octal, where they could not be replaced. */
    for (guint i = 0; i < roots->count; i++)
        hash_text(hash, "root", seen || !g_str_is_ascii(roots->folders[i]) ? roots->folders[i] : NULL);
    roots_hash(roots, hash, text);
    *digest = hash_digest(hash);
}

const char *inputs_add_preprocessed(Inputs *inputs, const char *path, const char *folder, Digest *digest)
{
    for (guint i = 0; i < inputs->unit->sources->len; i++)
        add_header(inputs, headers_get(inputs->headers, ((Source *)inputs->unit->sources->pdata[i])->path));
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GPtrArray) names = list_named(inputs, span_of_file(file), "# 1 \"", entered_file);
    const char *mismatch = NULL;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *absolute = path_from(folder, name);
        const char *found = is_transient(inputs, absolute)
                                ? NULL
                                : add_header(inputs, headers_get(inputs->headers, absolute));
        mismatch = mismatch ?: found;
        inputs->stays |= *name != '/' && !inputs->roots.has_relative;
    }
    note_roots(inputs, span_of_file(file), digest);
    return mismatch;
}

gboolean inputs_hash_code(Inputs *inputs, Hash *hash, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    preprocessed_hash_code(hash, span_of_file(file), "");
    return file && !preprocessed_asks(span_of_file(file), "__builtin_LINE", is_toolchains, inputs);
}

const char *inputs_add_linker_log(Inputs *inputs, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GPtrArray) names = list_named(inputs, span_of_file(file), "", tried_file);
    const char *mismatch = NULL;
    for (guint i = 0; i < names->len; i++) {
        const char *found = add_linked(inputs, names->pdata[i]);
        mismatch = mismatch ?: found;
    }
    return mismatch;
}

void inputs_add_ptx(Inputs *inputs, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    for (guint i = 0; i < inputs->roots.count; i++)
        inputs->stays = inputs->stays || roots_in_ptx(&inputs->roots, i, span_of_file(file));
}

void inputs_add_binary(Inputs *inputs, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GArray) sections = elf_data_sections(span_of_file(file));
    for (guint i = 0; i < sections->len; i++) {
        ElfSection section = g_array_index(sections, ElfSection, i);
        /* Device code has paths in its line tables too, so its PTX speaks for it. */
        if (strcmp(section.name, FATBIN_SECTION) == 0 ||
            strcmp(section.name, FATBIN_RELOCATABLE_SECTION) == 0)
            continue;
        for (guint root = 0; root < inputs->roots.count; root++)
            inputs->stays = inputs->stays || span_after(section.content, inputs->roots.folders[root]).data;
    }
}

gboolean inputs_file_holds(const char *path, const char *text)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return span_after(span_of_file(file), text).data != NULL;
}

gboolean inputs_names_hold_archs(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    Span rest = span_of_file(file);
    while ((rest = span_after(rest, "_SM_")).size)
        if (g_ascii_isdigit(*rest.data))
            return TRUE;
    return FALSE;
}

const Libraries *inputs_libraries(Inputs *inputs)
{
    if (*inputs->libraries.content.hex)
        return &inputs->libraries;
    g_autoptr(Hash) hash = hash_new();
    g_autoptr(GList) linked = g_list_sort(g_hash_table_get_keys(inputs->linked), (GCompareFunc)strcmp);
    for (GList *name = linked; name; name = name->next) {
        g_autofree char *path = inputs_linked_path(inputs, name->data), *real = files_resolve(path);
        if (toolchain_owns(inputs->unit->toolchain, real) || !hash_file(hash, "library", real))
            continue;
        inputs->libraries.hold_archs |= inputs_names_hold_archs(real);
        inputs->libraries.hold_relocatable |= inputs_file_holds(real, FATBIN_RELOCATABLE_SECTION);
    }
    inputs->libraries.content = hash_digest(hash);
    return &inputs->libraries;
}

json_t *inputs_to_json(const Inputs *inputs)
{
    if (inputs->not_cached)
        return NULL;
    json_t *read = json_array();
    g_autoptr(GList) headers = g_hash_table_get_keys(inputs->read);
    for (GList *header = headers; header; header = header->next)
        json_array_append_new(read, json_text(((Header *)header->data)->path));
    g_autofree gpointer *linked = g_hash_table_get_keys_as_array(inputs->linked, NULL);
    return json_pack("{soso}", "read", read, "linked", json_words((char **)linked));
}

void inputs_add_json(Inputs *inputs, const json_t *lists, TextList earlier)
{
    g_autoptr(GPtrArray) read = json_get_words(lists, "read");
    Roots old = inputs->roots;
    old.folders = earlier;
    for (guint i = 0; i < read->len; i++) {
        const char *rest;
        int root = roots_split(&old, read->pdata[i], &rest);
        g_autofree char *path = g_strconcat(root < 0 ? "" : inputs->roots.folders[root], rest, NULL);
        g_hash_table_insert(inputs->read, headers_get(inputs->headers, path), NULL);
    }
    g_autoptr(GPtrArray) linked = json_get_words(lists, "linked");
    for (guint i = 0; i < linked->len; i++)
        g_hash_table_insert(inputs->linked, g_strdup(linked->pdata[i]), NULL);
}
