/* The names that `archproof add` takes, the packages behind them, and which installer gets them. */
#include "host/installer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/private.h"

#define COMPLAINT_LINES 12

#ifdef __aarch64__
#define CONDA_PLATFORM "linux-aarch64"
#else
#define CONDA_PLATFORM "linux-64"
#endif

static const PartKind kinds[] = {
    {"cuda", "cuda-nvcc-impl", "cuda-nvcc-tools cuda-cudart-dev cuda-cudart-static cuda-cccl", 2,
     "--toolkit "},
    {"cccl", "cccl", "", 3, "--cub "},
    {"cub", "cub", "", 3, "--cub "},
    {"gcc", "gxx_impl_" CONDA_PLATFORM, "", 1, "--host-cxx gcc-"},
    {"driver", "cuda-compat-impl", "", 1, "--driver "},
};
const PartKind *const toolkit_kind = &kinds[0];

/* One word of the command: a kind or a library. */
typedef struct {
    const PartKind *kind;
    const Component *library;
    gboolean is_static;
    const char *version;
} PartSpec;

static gboolean refuse_name(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        words_add(names, kinds[i].name, NULL);
    for (const Component *each = components; each->name; each++)
        words_add(names, each->name, NULL);
    g_autofree char *all = words_join(" ", names);
    return error_set(error, STATUS_INPUT,
                     "cannot add `%s`; the nearest is `%s`. Write NAME or NAME=VERSION, with one of: %s",
                     name, text_nearest(name, (const char *const *)words_strv(names)), all);
}

static gboolean parse_spec(const char *word, PartSpec *spec, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_ascii_strdown(word, equals ? equals - word : -1);
    g_autofree char *stem = regex_capture(name, "^(.+)[-_]static(?:_nocallback)?$");
    *spec = (PartSpec){NULL, component_named(stem ?: name), stem != NULL, equals ? equals + 1 : NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            spec->kind = &kinds[i];
    if (!spec->kind && !spec->library)
        return refuse_name(name, error);
    if (spec->is_static && !spec->library->archives)
        return error_set(error, STATUS_INPUT,
                         "`%s`: no package has a static %s; add %s, and link the shared one", word,
                         spec->library->name, spec->library->name);
    if (spec->version && !store_is_version(spec->version))
        return error_set(error, STATUS_INPUT,
                         "`%s`: a version is numbers and dots, as in cuda=12.4 or gcc=14", word);
    return !spec->library || !spec->version || version_compare(spec->version, CONDA_FIRST_CUDA) >= 0 ||
           error_set(error, STATUS_INPUT,
                     "`%s`: the version after a library is that of its toolkit, from %s.0 on, as in %s=12.9",
                     word, CONDA_FIRST_CUDA, spec->library->name);
}

static void part_free(gpointer data)
{
    Part *part = data;
    g_free(part->version);
    g_ptr_array_unref(part->libraries);
    g_free(part->prefix);
    g_ptr_array_unref(part->specs);
    g_ptr_array_unref(part->lacked);
    g_free(part);
}

static Part *find_or_add(GPtrArray *parts, const PartKind *kind, const char *version)
{
    for (guint i = 0; i < parts->len; i++) {
        Part *part = parts->pdata[i];
        if (part->kind == kind && g_strcmp0(part->version, version) == 0)
            return part;
    }
    Part *part = g_new(Part, 1);
    *part = (Part){.kind = kind,
                   .version = g_strdup(version),
                   .libraries = words_new(),
                   .specs = words_new(),
                   .lacked = words_new()};
    g_ptr_array_add(parts, part);
    return part;
}

static void add_library(Part *part, const PartSpec *spec)
{
    g_autofree char *all = g_strjoin(" ", spec->library->name, spec->library->needs, NULL);
    g_auto(GStrv) names = g_strsplit(g_strchomp(all), " ", -1);
    for (char **name = names; *name; name++) {
        const Component *component = component_named(*name);
        words_add(part->libraries, component->package, spec->is_static ? component->archives : NULL, NULL);
    }
}

static void add_to_toolkits(Host *host, GPtrArray *parts, const PartSpec *spec)
{
    gboolean named = FALSE;
    for (guint i = 0; i < parts->len; i++) {
        if (((Part *)parts->pdata[i])->kind == toolkit_kind) {
            add_library(parts->pdata[i], spec);
            named = TRUE;
        }
    }
    if (named)
        return;
    const Toolkit *usual = host_toolkit(host, NULL, NULL);
    g_autofree char *release = usual ? toolkit_release(usual) : NULL;
    add_library(find_or_add(parts, toolkit_kind, release), spec);
}

GPtrArray *parts_parse(Host *host, char *const *words, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    g_autoptr(GArray) unplaced = g_array_new(FALSE, FALSE, sizeof(PartSpec));
    for (; *words; words++) {
        PartSpec spec;
        if (!parse_spec(*words, &spec, error))
            return NULL;
        if (!spec.library)
            find_or_add(parts, spec.kind, spec.version);
        else if (spec.version)
            add_library(find_or_add(parts, toolkit_kind, spec.version), &spec);
        else
            g_array_append_val(unplaced, spec);
    }
    for (guint i = 0; i < unplaced->len; i++)
        add_to_toolkits(host, parts, &g_array_index(unplaced, PartSpec, i));
    return g_steal_pointer(&parts);
}

/* cuda=12 and cuda=12.9 give cuda-12.9, and cuda=12.9.41 gives cuda-12.9.41. */
char *part_name_prefix(const Part *part, const char *version)
{
    g_autofree char *pattern = g_strdup_printf("^(\\d+(?:\\.\\d+){0,%u})", part->kind->numbers - 1);
    g_autofree char *usual = regex_capture(version, pattern);
    if (!usual)
        return NULL;
    g_autofree char *folder = store_folder();
    return g_strdup_printf("%s/%s-%s", folder, part->kind->name,
                           part->version && strlen(part->version) > strlen(usual) ? part->version : usual);
}

const char *part_folder_version(const Part *part)
{
    return strrchr(part->prefix, '-') + 1;
}

/* The prefix that is named for this version, or else the newest that has it. */
static char *find_installed(const PartKind *kind, const char *version)
{
    g_autoptr(GPtrArray) prefixes = store_prefixes(kind->name);
    const char *best = NULL;
    for (guint i = 0; i < prefixes->len; i++) {
        const char *prefix = prefixes->pdata[i], *named = strrchr(prefix, '-') + 1;
        if (strcmp(named, version) == 0)
            return g_strdup(prefix);
        g_autoptr(GHashTable) packages = store_packages(prefix);
        const char *has =
            g_hash_table_lookup(packages, store_is_from_wheels(prefix) ? WHEEL_OF_NVCC : kind->package);
        if (has && version_matches(has, version) &&
            (!best || version_compare(named, strrchr(best, '-') + 1) > 0))
            best = prefix;
    }
    return g_strdup(best);
}

char *part_find_toolkit(const char *version)
{
    return find_installed(toolkit_kind, version);
}

gboolean part_has_package(const char *prefix, const char *package)
{
    g_autoptr(GHashTable) installed = store_packages(prefix);
    g_autofree char *wheel = wheels_name(package, strrchr(prefix, '-') + 1);
    return g_hash_table_contains(installed, package) || (wheel && g_hash_table_contains(installed, wheel));
}

char *part_lacks(const Part *part)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const Component *each = components; part->kind == toolkit_kind && each->name; each++)
        if (each->rule == COMPONENT_USUAL && !part_has_package(part->prefix, each->package))
            words_add(names, each->name, NULL);
    return names->len ? words_join_some(names, names->len) : NULL;
}

gboolean part_move(const char *from, const char *to, GError **error)
{
    return rename(from, to) == 0 ||
           error_set(error, STATUS_ENVIRONMENT, "cannot move %s to %s: %s", from, to, g_strerror(errno));
}

gboolean part_link(const char *folder, const char *name, const char *target, GError **error)
{
    g_autofree char *link = g_build_filename(folder, name, NULL);
    return symlink(target, link) == 0 || errno == EEXIST ||
           error_set(error, STATUS_ENVIRONMENT, "cannot make %s: %s", link, g_strerror(errno));
}

gboolean part_link_names(const char *prefix, const char *from, const char *to, const char *pattern,
                         GError **error)
{
    g_autofree char *source = g_build_filename(prefix, from, NULL),
                    *folder = g_build_filename(prefix, to, NULL);
    g_autoptr(GString) up = g_string_new("..");
    for (const char *slash = to; (slash = strchr(slash, '/')); slash++)
        g_string_append(up, "/..");
    g_autoptr(GPtrArray) names = files_list(source);
    if (!files_make_folder(folder, error))
        return FALSE;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *target = g_build_filename(up->str, from, name, NULL);
        if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0) && !part_link(folder, name, target, error))
            return FALSE;
    }
    return TRUE;
}

gboolean part_set_failure(GError **error, const Part *part, const char *installer, const char *source,
                          const char *said)
{
    if (pool_interruption())
        return error_set(error, STATUS_ENVIRONMENT, "interrupted; what was unfinished is left out");
    g_auto(GStrv) lines = g_strsplit(said, "\n", COMPLAINT_LINES + 1);
    if (g_strv_length(lines) > COMPLAINT_LINES)
        g_strlcpy(lines[COMPLAINT_LINES], "...", strlen(lines[COMPLAINT_LINES]) + 1);
    g_autofree char *complaint = g_strchomp(g_strjoinv("\n", lines));
    g_autofree char *packages = words_join(" ", part->libraries);
    return error_set(error, STATUS_ENVIRONMENT, "%s could not get %s %s%s%s from %s%s%s", installer,
                     part->kind->name, part->version ? part->version : "(newest)", *packages ? " with " : "",
                     packages, source, *complaint ? ":\n" : "", complaint);
}

static gboolean wheels_may_have(const Part *part)
{
    return part->kind == toolkit_kind && !(part->prefix && store_is_ready(part->prefix)) &&
           (!part->version || version_compare(part->version, WHEELS_FIRST_CUDA) >= 0);
}

gboolean part_plan(Part *part, const StoreLock *store, GError **error)
{
    g_ptr_array_set_size(part->specs, 0);
    g_ptr_array_set_size(part->lacked, 0);
    part->from_wheels = FALSE;
    if (!part->prefix && part->version)
        part->prefix = find_installed(part->kind, part->version);
    if (part->prefix && store_is_from_wheels(part->prefix))
        return wheels_plan(part, store, error);
    g_autoptr(GError) refusal = NULL;
    if (conda_plan(part, store, &refusal))
        return TRUE;
    if (pool_interruption() || !wheels_may_have(part))
        return error_set(error, STATUS_ENVIRONMENT, "%s", refusal->message);
    g_ptr_array_set_size(part->specs, 0);
    g_ptr_array_set_size(part->lacked, 0);
    if (wheels_plan(part, store, error))
        return TRUE;
    g_prefix_error(error, "%s\n", refusal->message);
    return FALSE;
}

gboolean part_install(const Part *part, const StoreLock *store, GError **error)
{
    g_autofree char *folder = g_build_filename(store->scratch, "XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return error_set(error, STATUS_ENVIRONMENT, "cannot make a folder in %s", store->scratch);
    g_autofree char *staged = g_build_filename(folder, "prefix", NULL);
    return (part->from_wheels ? wheels_install : conda_install)(part, store, staged, error) &&
           store_publish(staged, part->prefix, part->lacked, error);
}
