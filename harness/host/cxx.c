/* Host compilers: what one is, where they are, and which one suits a toolkit. */
#include "host/private.h"

#include <string.h>

#include "base/env.h"
#include "base/error.h"
#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/store.h"

static gboolean is_gcc(const HostCxx *cxx)
{
    return g_str_has_prefix(cxx->name, "gcc-");
}

static const char *version_of(const HostCxx *cxx)
{
    return strchr(cxx->name, '-') + 1;
}

/* cc1plus, or clang's own program. */
static char *compiler_proper(const char *report)
{
    return regex_capture(report, "(?m)^ \"?(/.*?)\"? (?:-E|-cc1) ");
}

static gboolean is_wrapped(const char *path, const char *report)
{
    g_autofree char *driver = regex_capture(report, "(?m)^COLLECT_GCC=(.*)");
    g_autofree char *real = driver ? g_steal_pointer(&driver) : compiler_proper(report);
    return !real || tool_is_wrapper(path, real);
}

/* The compiler's programs, search path and macros. A wrapper may choose another compiler at any time, so only
 * one that answers for itself is remembered. */
static char *query_compiler(Host *host, const char *path, GError **error)
{
    char *argv[] = {(char *)path, "-v", "-E", "-dM", "-x", "c++", "/dev/null", NULL};
    g_autoptr(Hash) state = hash_new();
    tool_stamp(state, path);
    /* clang borrows the C++ library of the newest GCC, so installing one changes its search path. */
    hash_stamp(state, "/usr/include/c++");
    g_autofree char *report = tool_cache_get(host, argv, hash_digest(state));
    if (report)
        return g_steal_pointer(&report);

    gboolean succeeded;
    if (!(report = tool_run(host, argv, &succeeded, error)))
        return NULL;
    if (!succeeded) {
        tool_set_error(error, path, report);
        return NULL;
    }
    if (!is_wrapped(path, report))
        tool_cache_put(host, argv, hash_digest(state), report);
    return g_steal_pointer(&report);
}

static char *read_name(const char *report)
{
    /* clang defines GCC's macros too. */
    static const char *const families[][4] = {
        {"clang", "__clang_major__", "__clang_minor__", "__clang_patchlevel__"},
        {"gcc", "__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autoptr(GString) name = g_string_new(families[i][0]);
        int part = 1;
        for (; part < 4; part++) {
            g_autofree char *start = g_strdup_printf("#define %s ", families[i][part]);
            const char *line = strstr(report, start);
            if (!line)
                break;
            g_string_append_printf(name, "%c%d", part == 1 ? '-' : '.',
                                   (int)g_ascii_strtoll(line + strlen(start), NULL, 10));
        }
        if (part == 4)
            return g_strdup(name->str);
    }
    return NULL;
}

static GStrv read_include_dirs(const char *report)
{
    g_autofree char *list = regex_capture(report, "search starts here:\n((?: .*\n)*)End of search list");
    g_autoptr(GPtrArray) named = regex_capture_all(list, "(?m)^ (.*)");
    g_autoptr(GPtrArray) absent = regex_capture_all(report, "(?m)^ignoring nonexistent directory \"(.*)\"");
    words_add_all(named, words_strv(absent));
    g_autoptr(GPtrArray) folders = words_new();
    for (guint i = 0; i < named->len; i++)
        g_ptr_array_add(folders, files_resolve(named->pdata[i]));
    return g_strdupv(words_strv(folders));
}

static Digest identify(const char *path, const char *report)
{
    g_autoptr(Hash) hash = hash_new();
    tool_stamp(hash, path);
    /* The report shows the flags that a wrapper adds. */
    hash_text(hash, "report", is_wrapped(path, report) ? report : NULL);
    g_autofree char *proper = compiler_proper(report);
    tool_stamp(hash, proper);
    g_autoptr(GPtrArray) files = regex_capture_all(report, "(?m)^(?:COLLECT_GCC=|Reading specs from )(.*)");
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *found = strchr(files->pdata[i], '/') ? g_strdup(files->pdata[i])
                                                              : tool_find(files->pdata[i], g_getenv("PATH"));
        tool_stamp(hash, found);
    }
    /* A specs file that came after the report was kept. */
    g_autofree char *library = regex_capture(report, "(?m)^LIBRARY_PATH=([^:\n]+)");
    g_autofree char *specs = library ? g_build_filename(library, "specs", NULL) : NULL;
    tool_stamp(hash, specs);
    g_autofree char *own = regex_capture(report, "(?m)^COMPILER_PATH=(.*)");
    g_autofree char *folders = own ? g_strjoin(":", own, g_getenv("PATH"), NULL) : g_strdup(g_getenv("PATH"));
    for (const char *const *name = (const char *[]){"as", "ld", NULL}; *name; name++) {
        g_autofree char *tool = tool_find(*name, folders);
        tool_stamp(hash, tool);
    }
    return hash_digest(hash);
}

static const HostCxx *read_report(Host *host, const char *path, const char *report, GError **error)
{
    Digest identity = identify(path, report);
    for (guint i = 0; i < host->known_cxxs->len; i++) {
        const HostCxx *known = host->known_cxxs->pdata[i];
        /* clang and clang++ are one file, but link differently. */
        if (strcmp(known->identity.hex, identity.hex) == 0 &&
            !strstr(known->path, "++") == !strstr(path, "++"))
            return known;
    }
    char *name = read_name(report);
    if (!name) {
        error_set(error, STATUS_ENVIRONMENT, "%s is neither GCC nor Clang; name one with --host-cxx", path);
        return NULL;
    }
    HostCxx *cxx = g_new(HostCxx, 1);
    *cxx = (HostCxx){.name = name,
                     .path = g_strdup(path),
                     .include_dirs = read_include_dirs(report),
                     .identity = identity};
    g_ptr_array_add(host->known_cxxs, cxx);
    return cxx;
}

static const HostCxx *probe(Host *host, const char *path, GError **error)
{
    const HostCxx *cxx = g_hash_table_lookup(host->cxx_by_path, path);
    g_autofree char *report = cxx ? NULL : query_compiler(host, path, error);
    if (report && (cxx = read_report(host, path, report, error)))
        g_hash_table_insert(host->cxx_by_path, g_strdup(path), (gpointer)cxx);
    return cxx;
}

static GPtrArray *candidates(void)
{
    GPtrArray *paths = words_new();
    g_auto(GStrv) folders = env_folders("PATH");
    for (char **folder = folders; *folder; folder++)
        tool_glob(paths, *folder, "{g++,g++-[0-9]*,clang++,clang++-[0-9]*,*-conda-linux-gnu-g++}");
    g_autoptr(GPtrArray) added = store_prefixes("gcc");
    for (guint i = 0; i < added->len; i++)
        tool_glob(paths, added->pdata[i], "bin/*-g++");
    return paths;
}

/* GCC sorts after Clang, as nvcc's first choice. */
static int compare_cxxs(gconstpointer a, gconstpointer b)
{
    const HostCxx *left = *(HostCxx *const *)a, *right = *(HostCxx *const *)b;
    return is_gcc(left) != is_gcc(right) ? is_gcc(left) - is_gcc(right)
                                         : version_compare(version_of(left), version_of(right));
}

static const HostCxx *newest_match(const GPtrArray *cxxs, const char *name)
{
    for (guint i = cxxs->len; i-- > 0;)
        if (version_matches(((HostCxx *)cxxs->pdata[i])->name, name))
            return cxxs->pdata[i];
    return NULL;
}

const GPtrArray *host_cxxs(Host *host)
{
    if (host->cxxs)
        return host->cxxs;
    host->cxxs = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = candidates();
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) failure = NULL;
        const HostCxx *cxx = probe(host, paths->pdata[i], &failure);
        if (!cxx)
            words_add(host->faults, failure->message, NULL);
        else if (!newest_match(host->cxxs, cxx->name))
            g_ptr_array_add(host->cxxs, (gpointer)cxx);
    }
    g_ptr_array_sort(host->cxxs, compare_cxxs);
    return host->cxxs;
}

gboolean toolkit_accepts_cxx(const Toolkit *toolkit, const HostCxx *cxx)
{
    int newest = is_gcc(cxx) ? toolkit->newest_gcc : toolkit->newest_clang;
    return newest == 0 || g_ascii_strtoll(version_of(cxx), NULL, 10) <= newest;
}

/* Where none is accepted, one is still tried: the user's flags may lift the limit, and if not, the cell says
 * why it failed. */
static const HostCxx *find_default(Host *host, const Toolkit *toolkit, GError **error)
{
    g_autofree char *path = tool_find("g++", g_getenv("PATH"));
    const HostCxx *usual = path ? probe(host, path, NULL) : NULL;
    if (usual && (!toolkit || toolkit_accepts_cxx(toolkit, usual)))
        return usual;
    const GPtrArray *all = host_cxxs(host);
    for (guint i = all->len; i-- > 0;)
        if (!toolkit || toolkit_accepts_cxx(toolkit, all->pdata[i]))
            return all->pdata[i];
    if (usual || all->len > 0)
        return usual ? usual : all->pdata[all->len - 1];
    if (toolkit && toolkit->newest_gcc)
        error_set(error, STATUS_ENVIRONMENT,
                  "no working C++ compiler here; install one with: archproof add gcc=%d",
                  toolkit->newest_gcc);
    else
        error_set(error, STATUS_ENVIRONMENT,
                  "no working C++ compiler here; install one with: archproof add gcc");
    return NULL;
}

/* Like -ccbin, a path may name the compiler's folder. */
static const HostCxx *find_path(Host *host, const char *spec, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(spec, NULL);
    g_autoptr(GPtrArray) paths = words_new();
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        words_add(paths, path, NULL);
    tool_glob(paths, path, "{,bin/}{g++,*-g++}");
    if (paths->len > 0)
        return probe(host, paths->pdata[0], error);
    error_set(error, STATUS_ENVIRONMENT, "no host compiler at %s; `archproof doctor` lists those found",
              spec);
    return NULL;
}

/* A program on PATH, or a family and a version: g++-14, gcc-14 and gcc-14.3.0 all find an added GCC. */
static const HostCxx *find_name(Host *host, const char *spec, GError **error)
{
    g_autofree char *path = tool_find(spec, g_getenv("PATH"));
    g_autofree char *version = regex_capture(spec, "^(?:gcc|g\\+\\+|clang|clang\\+\\+)-([.\\d]+)$");
    if (version && !(path && strstr(spec, "++"))) {
        g_autofree char *name = g_strconcat(*spec == 'g' ? "gcc-" : "clang-", version, NULL);
        const HostCxx *cxx = newest_match(host_cxxs(host), name);
        if (cxx)
            return cxx;
    }
    if (path)
        return probe(host, path, error);
    if (version && *spec == 'g')
        error_set(error, STATUS_ENVIRONMENT, "no %s here; install it with: archproof add gcc=%s", spec,
                  version);
    else
        error_set(error, STATUS_ENVIRONMENT,
                  "no host compiler `%s` on PATH; `archproof doctor` lists those found", spec);
    return NULL;
}

const HostCxx *host_cxx(Host *host, const char *spec, const Toolkit *toolkit, GError **error)
{
    if (!spec)
        return find_default(host, toolkit, error);
    return strchr(spec, '/') ? find_path(host, spec, error) : find_name(host, spec, error);
}
