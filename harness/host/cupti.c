#include "host/cupti.h"

#include <glob.h>

#include "base/env.h"
#include "base/text.h"

#define LIBRARY "libcupti.so."
#define IN_PREFIX "{lib,lib64,lib/*-linux-gnu,extras/CUPTI/lib64,targets/*/lib,nvidia/*/lib}"
#define IN_PYTHON "{,local/}lib{,64}/python3*/{site,dist}-packages/nvidia/*/lib"

static int major_of(const char *path)
{
    return (int)g_ascii_strtoll(strstr(strrchr(path, '/'), LIBRARY) + strlen(LIBRARY), NULL, 10);
}

/* `folder` may be NULL. `inner` is a glob. */
static void search(GPtrArray *found, const char *folder, const char *inner)
{
    if (!folder || !*folder || strchr(folder, ':'))
        return;
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = whole; *at; at++)
        g_string_append_printf(pattern, "%s%c", strchr("*?[]{},\\", *at) ? "\\" : "", *at);
    g_string_append_printf(pattern, "%s%s/" LIBRARY "[1-9][0-9]", *inner ? "/" : "", inner);
    glob_t paths = {0};
    glob(pattern->str, GLOB_BRACE, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        words_add_once(found, paths.gl_pathv[i]);
    globfree(&paths);
}

static void search_each(GPtrArray *found, const char *variable, const char *inner)
{
    g_auto(GStrv) folders = env_folders(variable);
    for (char **folder = folders; *folder; folder++)
        search(found, *folder, inner);
}

static int compare_majors(gconstpointer a, gconstpointer b)
{
    return major_of(*(char *const *)b) - major_of(*(char *const *)a);
}

GPtrArray *cupti_find(Host *host, int driver_cuda)
{
    GPtrArray *found = words_new();
    g_autofree char *python = g_find_program_in_path("python3");
    search_each(found, "LD_LIBRARY_PATH", "");
    const GPtrArray *toolkits = host_toolkits(host);
    /* One that is newer than the driver may lack what it needs there. */
    g_autofree char *next = g_strdup_printf("%d.%d", driver_cuda / 1000, driver_cuda % 1000 / 10 + 1);
    for (int newer = 0; newer < 2; newer++) {
        for (guint i = toolkits->len; i-- > 0;) {
            const Toolkit *toolkit = toolkits->pdata[i];
            if (newer || version_compare(toolkit->version, next) < 0)
                search(found, toolkit->root, IN_PREFIX);
        }
    }
    g_autofree char *prefix = python ? g_build_filename(python, "..", "..", NULL) : NULL,
                    *own = g_build_filename(g_get_home_dir(), ".local", NULL);
    const char *pythons[] = {g_getenv("VIRTUAL_ENV"), prefix, g_getenv("CONDA_PREFIX"), own};
    for (gsize i = 0; i < G_N_ELEMENTS(pythons); i++)
        search(found, pythons[i], "{" IN_PYTHON "," IN_PREFIX "}");
    search_each(found, "PYTHONPATH", "nvidia/*/lib");
    for (guint i = found->len; i-- > 0;)
        if (major_of(found->pdata[i]) > driver_cuda / 1000)
            g_ptr_array_remove_index(found, i);
    g_ptr_array_sort(found, compare_majors);
    return found;
}
