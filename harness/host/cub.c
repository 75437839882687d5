/* CCCL releases and lone CUBs, apart from those that toolkits bundle. */
#include "host/private.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/store.h"

/* Where the folders for -I are under one that a user names. The first holds cub/. */
static const char *const layouts[][4] = {
    {"."}, {"cccl"}, {"include"}, {"include/cccl"}, {"cub", "thrust", "libcudacxx/include"},
};

char *cub_read_version(const char *header)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(header, &text, NULL, NULL))
        return NULL;
    g_autofree char *digits = regex_capture(text, "(?m)^#\\s*define\\s+(?:CUB|THRUST)_VERSION\\s+(\\d{1,9})");
    if (!digits)
        return NULL;
    int number = (int)g_ascii_strtoll(digits, NULL, 10);
    return g_strdup_printf("%d.%d.%d", number / 100000, number / 100 % 1000, number % 100);
}

static char *read_version_in(char *const *folders, const char *header)
{
    char *version = NULL;
    for (; *folders && !version; folders++) {
        g_autofree char *path = g_build_filename(*folders, header, NULL);
        version = cub_read_version(path);
    }
    return version;
}

static const Cub *probe_layout(Host *host, const char *folder, const char *const *layout)
{
    g_autoptr(GPtrArray) folders = words_new();
    for (; *layout; layout++) {
        g_autofree char *path = g_build_filename(folder, *layout, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(folders, files_resolve(path));
    }
    char **strv = words_strv(folders);
    for (guint i = 0; i < host->known_cubs->len; i++) {
        const Cub *known = host->known_cubs->pdata[i];
        if (g_strv_equal((const char *const *)known->include_dirs, (const char *const *)strv))
            return known;
    }
    char *version = read_version_in(strv, "cub/version.cuh");
    if (!version)
        return NULL;
    Cub *cub = g_new(Cub, 1);
    *cub = (Cub){version, read_version_in(strv, "thrust/version.h"), g_strdupv(strv)};
    g_ptr_array_add(host->known_cubs, cub);
    return cub;
}

static const Cub *probe(Host *host, const char *folder)
{
    const Cub *cub = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(layouts) && !cub; i++)
        cub = probe_layout(host, folder, layouts[i]);
    return cub;
}

static int compare_cubs(gconstpointer a, gconstpointer b)
{
    return version_compare((*(Cub *const *)a)->version, (*(Cub *const *)b)->version);
}

/* The sort is stable, so a whole CCCL comes after a lone CUB of its version, and is found first. */
const GPtrArray *host_cubs(Host *host)
{
    if (host->cubs)
        return host->cubs;
    host->cubs = g_ptr_array_new();
    g_autoptr(GPtrArray) prefixes = store_prefixes("cub");
    g_ptr_array_extend_and_steal(prefixes, store_prefixes("cccl"));
    for (guint i = 0; i < prefixes->len; i++) {
        const Cub *cub = probe(host, prefixes->pdata[i]);
        if (cub)
            g_ptr_array_add(host->cubs, (gpointer)cub);
        else
            words_printf(host->faults, "%s has no cub/version.cuh; remove the folder and add it again",
                         (char *)prefixes->pdata[i]);
    }
    g_ptr_array_sort(host->cubs, compare_cubs);
    return host->cubs;
}

static const Cub *find_version(Host *host, const char *version, GError **error)
{
    const GPtrArray *all = host_cubs(host);
    for (guint i = all->len; i-- > 0;)
        if (version_matches(((Cub *)all->pdata[i])->version, version))
            return all->pdata[i];
    error_set(error, STATUS_ENVIRONMENT, "no CUB %s here; install it with: archproof add %s=%s", version,
              version_compare(version, "2") < 0 ? "cub" : "cccl", version);
    return NULL;
}

const Cub *host_cub(Host *host, const char *spec, GError **error)
{
    if (store_is_version(spec))
        return find_version(host, spec, error);
    const Cub *cub = probe(host, spec);
    if (cub)
        return cub;
    if (strchr(spec, '/') || g_file_test(spec, G_FILE_TEST_EXISTS))
        error_set(error, STATUS_ENVIRONMENT,
                  "no CUB at %s: name the folder that holds cub/version.cuh, or install a release with "
                  "`archproof add cccl=VERSION`",
                  spec);
    else
        error_set(error, STATUS_INPUT, "`%s` is no CUB: give `bundled`, a version such as 2.8.5 or a folder",
                  spec);
    return NULL;
}
