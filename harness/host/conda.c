/* Parts from conda-forge, through micromamba. */
#include "host/installer.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/pool.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/private.h"

#ifdef __aarch64__
#define TARGET_FOLDER "targets/sbsa-linux"
#else
#define TARGET_FOLDER "targets/x86_64-linux"
#endif

/* micromamba's own installer defines a shell function, and names the program in MAMBA_EXE. */
static char *find_micromamba(GError **error)
{
    char *program = g_find_program_in_path("micromamba");
    if (!program && g_getenv("MAMBA_EXE"))
        program = g_find_program_in_path(g_getenv("MAMBA_EXE"));
    if (!program)
        error_set(error, STATUS_ENVIRONMENT,
                  "adding needs micromamba, which is not on PATH. It is one file and needs no root: see "
                  "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html");
    return program;
}

/* With --json, newer versions put their errors in the answer and older ones on standard error. */
static char *complaint(const json_t *answer, const ChildResult *result)
{
    g_autoptr(GString) said = g_string_new(NULL);
    size_t i;
    const json_t *entry;
    json_array_foreach(json_object_get(answer, "log_history"), i,
                       entry) if (!said->len && g_strcmp0(json_get_text(entry, "level"), "warning") != 0)
        g_string_printf(said, "%s", json_get_text(entry, "message"));
    return g_strdup(said->len ? said->str : result->output);
}

/* Runs `micromamba create` for the part, and returns its answer. If it refuses, `said` tells why. */
static json_t *create(const Part *part, const StoreLock *store, const char *staged, const char *option,
                      char **said, GError **error)
{
    g_autofree char *program = find_micromamba(error);
    if (!program)
        return NULL;
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, program, "create", "--yes", "--json", "--override-channels", "--channel", "conda-forge",
              "--prefix", staged, option, NULL);
    words_add_all(argv, words_strv(part->specs));
    g_autofree char *path = g_build_filename(store->scratch, "answer.json", NULL);
    g_autoptr(ChildResult) result = child_run(&(ChildSpec){.argv = words_strv(argv), .stdout_path = path});
    g_autoptr(json_t) answer = json_load_file(path, JSON_DISABLE_EOF_CHECK, NULL);
    if (child_succeeded(result) && json_is_true(json_object_get(answer, "success")))
        return g_steal_pointer(&answer);
    *said = complaint(answer, result);
    part_set_failure(error, part, "micromamba", "conda-forge", *said);
    return NULL;
}

static gboolean is_optional(const Part *part, const char *package)
{
    const Component *component = component_of_package(package);
    return component && component->rule == COMPONENT_USUAL && !words_have(part->libraries, package);
}

/* Returns whether any is worth making the prefix again for: one that the source lacked before is not. */
static gboolean add_missing_libraries(Part *part, gboolean usual_too)
{
    g_autoptr(GPtrArray) wanted = words_new();
    words_add_all(wanted, words_strv(part->libraries));
    for (const Component *each = components; usual_too && part->kind == toolkit_kind && each->name; each++)
        words_add(wanted, each->rule == COMPONENT_USUAL ? each->package : NULL, NULL);
    gboolean ready = part->prefix && store_is_ready(part->prefix), worth = FALSE;
    for (guint i = 0; i < wanted->len; i++) {
        const char *package = wanted->pdata[i];
        if (ready && part_has_package(part->prefix, package))
            continue;
        if (component_of_package(package)->rule != COMPONENT_WHEEL_ONLY)
            words_add_once(part->specs, package);
        worth |= !ready || !is_optional(part, package) || !store_source_lacked(part->prefix, package);
    }
    return worth;
}

/* The compiler and the libraries stay at their versions, so that results stay comparable. */
static void specify_addition(Part *part)
{
    if (!add_missing_libraries(part, TRUE)) {
        g_ptr_array_set_size(part->specs, 0);
        return;
    }
    g_autoptr(GHashTable) installed = store_packages(part->prefix);
    GHashTableIter each;
    gpointer name, version;
    for (g_hash_table_iter_init(&each, installed); g_hash_table_iter_next(&each, &name, &version);)
        if (component_of_package(name) || regex_matches(name, "^cuda-|-(dev|static)$"))
            words_printf(part->specs, "%s==%s", (char *)name, (char *)version);
}

/* The usual components wait until the release is known, or the solver would take an older one for them. */
static void specify_new(Part *part)
{
    const char *version = part->prefix ? part_folder_version(part) : part->version;
    g_auto(GStrv) others = g_strsplit(part->kind->others, " ", -1);
    words_printf(part->specs, "%s%s%s", part->kind->package, version ? "=" : "", version ?: "");
    words_add_all(part->specs, others);
    add_missing_libraries(part, part->prefix != NULL);
}

/* Leaves out the usual components that a refusal names. Returns whether there was one. */
static gboolean give_up_on(Part *part, const char *said)
{
    guint before = part->lacked->len;
    for (guint i = part->specs->len; i-- > 0;)
        if (is_optional(part, part->specs->pdata[i]) && strstr(said, part->specs->pdata[i]))
            g_ptr_array_add(part->lacked, g_ptr_array_steal_index(part->specs, i));
    return part->lacked->len > before;
}

static guint64 total_size(const json_t *packages)
{
    guint64 total = 0;
    for (size_t i = 0; i < json_array_size(packages); i++)
        total += (guint64)json_integer_value(json_object_get(json_array_get(packages, i), "size"));
    return total;
}

static char *name_prefix(const Part *part, const json_t *packages)
{
    const char *version = NULL;
    for (size_t i = 0; i < json_array_size(packages); i++)
        if (g_strcmp0(json_get_text(json_array_get(packages, i), "name"), part->kind->package) == 0)
            version = json_get_text(json_array_get(packages, i), "version");
    return version ? part_name_prefix(part, version) : NULL;
}

/* Sets the sizes, and the prefix if there is none yet. */
static gboolean solve(Part *part, const StoreLock *store, GError **error)
{
    g_autofree char *staged = g_build_filename(store->scratch, "plan", NULL);
    g_autoptr(json_t) answer = NULL;
    while (!answer) {
        g_autofree char *said = NULL;
        g_clear_error(error);
        answer = create(part, store, staged, "--dry-run", &said, error);
        if (!answer && !(said && give_up_on(part, said)))
            return FALSE;
    }
    const json_t *actions = json_object_get(answer, "actions"), *packages = json_object_get(actions, "LINK");
    part->size = total_size(packages);
    part->download = total_size(json_object_get(actions, "FETCH"));
    return part->prefix || (part->prefix = name_prefix(part, packages)) ||
           error_set(error, STATUS_ENVIRONMENT, "micromamba's plan has no version of %s",
                     part->kind->package);
}

gboolean conda_plan(Part *part, const StoreLock *store, GError **error)
{
    if (!part->prefix && part->kind == toolkit_kind && part->version && strchr(part->version, '.'))
        part->prefix = part_name_prefix(part, part->version);
    /* Only a solution tells which is the newest, and that one may be installed too. */
    if (!part->prefix) {
        specify_new(part);
        if (!solve(part, store, error))
            return FALSE;
        if (part->kind != toolkit_kind && !store_is_ready(part->prefix))
            return TRUE;
        g_ptr_array_set_size(part->specs, 0);
    }
    if (store_is_from_wheels(part->prefix))
        return wheels_plan(part, store, error);
    (store_is_ready(part->prefix) ? specify_addition : specify_new)(part);
    return part->specs->len == 0 || solve(part, store, error);
}

/* include/ has cuDNN's headers, and a second copy of the CCCL. */
static gboolean merge_headers(const char *prefix, GError **error)
{
    g_autofree char *include = g_build_filename(prefix, "include", NULL);
    g_autoptr(GPtrArray) names = files_list(include);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(include, names->pdata[i], NULL),
                        *to = g_build_filename(prefix, TARGET_FOLDER "/include", names->pdata[i], NULL);
        if (!g_file_test(to, G_FILE_TEST_EXISTS) && !part_move(from, to, error))
            return FALSE;
    }
    files_remove(include);
    return TRUE;
}

/* As NVIDIA's installer has it: all is under targets/, and include and lib64 lead there. The stubs stay in a
 * folder of their own, which no program is given to load from. */
static gboolean complete_layout(const Part *part, const StoreLock *store, const char *prefix, GError **error)
{
    return merge_headers(prefix, error) && wheels_supplement(part, store, prefix, TARGET_FOLDER, error) &&
           part_link_names(prefix, "lib", TARGET_FOLDER "/lib", "^libcudnn", error) &&
           part_link(prefix, "include", TARGET_FOLDER "/include", error) &&
           part_link(prefix, "lib64", TARGET_FOLDER "/lib", error);
}

gboolean conda_install(const Part *part, const StoreLock *store, const char *staged, GError **error)
{
    /* Some packages have their prefix written into their files. */
    g_autofree char *relocate = g_strconcat("--relocate-prefix=", part->prefix, NULL), *said = NULL;
    g_autoptr(json_t) answer = create(part, store, staged, relocate, &said, error);
    return answer && (part->kind != toolkit_kind || complete_layout(part, store, staged, error));
}
