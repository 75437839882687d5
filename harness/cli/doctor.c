/* archproof doctor: what this machine has, and what among it cannot work together. */
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cuda/facts.h"
#include "host/conflicts.h"
#include "report/escape.h"
#include "report/grid.h"
#include "report/wording.h"

static void print_heading(const char *heading)
{
    style_write(stdout, cli_colour(), STYLE_BOLD, heading);
    putchar('\n');
}

static void print_line(const char *text)
{
    fputs("  ", stdout);
    escape_write(stdout, ESCAPE_TERMINAL, text);
    putchar('\n');
}

static void print_table(const char *heading, const Grid *grid, guint rows, const char *if_empty)
{
    print_heading(heading);
    if (rows > 0)
        grid_write(grid, stdout, "  ", cli_colour());
    else
        print_line(if_empty);
    putchar('\n');
}

static void add_toolkit_row(Grid *grid, Host *host, const Toolkit *toolkit, gboolean is_default)
{
    g_autoptr(GPtrArray) libraries = words_new();
    for (const char *const *name = (const char *[]){"cublas", "cufft", "cusolver", "curand", NULL}; *name;
         name++)
        if (toolkit_has_library(toolkit, *name))
            words_add(libraries, *name, NULL);
    g_autofree char *names = words_join(" ", libraries);
    const HostCxx *cxx = host_cxx(host, NULL, toolkit, NULL);
    grid_row(grid, NULL);
    grid_cell(grid, STYLE_PLAIN, "%s%s", toolkit->version, is_default ? " (default)" : "");
    grid_cell(grid, STYLE_PLAIN, "%d to %d", target_set_at(toolkit->targets, 0).arch,
              target_set_at(toolkit->targets, toolkit->targets->len - 1).arch);
    grid_cell(grid, STYLE_PLAIN, "%s", toolkit->cub_version ? toolkit->cub_version : "-");
    grid_cell(grid, STYLE_PLAIN, "%s", cxx ? cxx->name : "-");
    grid_cell(grid, STYLE_PLAIN, "%s", *names ? names : "-");
    grid_cell(grid, STYLE_DIM, "%s", toolkit->nvcc);
}

static void print_toolkits(Host *host)
{
    const GPtrArray *toolkits = host_toolkits(host);
    const Toolkit *usual = host_toolkit(host, NULL, NULL);
    g_autoptr(Grid) grid = grid_new("l");
    grid_row(grid, "version", "archs", "CUB", "host compiler", "libraries", "nvcc", NULL);
    for (guint i = 0; i < toolkits->len; i++)
        add_toolkit_row(grid, host, toolkits->pdata[i], toolkits->pdata[i] == usual);
    /* An added toolkit of the same version takes its place in the list. */
    if (usual && !g_ptr_array_find((GPtrArray *)toolkits, usual, NULL))
        add_toolkit_row(grid, host, usual, TRUE);
    print_table("Toolkits", grid, toolkits->len, "none; install one with: archproof add cuda");
}

static void print_compilers(Host *host)
{
    const GPtrArray *cxxs = host_cxxs(host);
    g_autoptr(Grid) grid = grid_new("l");
    grid_row(grid, "name", "path", NULL);
    for (guint i = 0; i < cxxs->len; i++) {
        const HostCxx *cxx = cxxs->pdata[i];
        grid_row(grid, cxx->name, cxx->path, NULL);
    }
    print_table("Host compilers", grid, cxxs->len, "none; install one with: archproof add gcc");
}

static void print_cubs(Host *host)
{
    const GPtrArray *cubs = host_cubs(host);
    g_autoptr(Grid) grid = grid_new("l");
    grid_row(grid, "CUB", "Thrust", "folder", NULL);
    for (guint i = 0; i < cubs->len; i++) {
        const Cub *cub = cubs->pdata[i];
        grid_row(grid, cub->version, cub->thrust_version ? cub->thrust_version : "-", cub->include_dirs[0],
                 NULL);
    }
    print_table("CUB versions", grid, cubs->len,
                "only the bundled ones; install another with: archproof add cccl");
}

static void print_gpus(const Driver *driver)
{
    g_autofree char *heading = driver->cuda
                                   ? g_strdup_printf("GPUs (driver %s, for CUDA %s)",
                                                     driver->release ? driver->release : "of unknown release",
                                                     facts_cuda_name(driver->cuda))
                                   : g_strdup("GPUs");
    g_autofree char *absence = g_strconcat("none: ", driver->absence, NULL);
    g_autoptr(Grid) grid = grid_new("llr");
    grid_row(grid, "model", "arch", "count", NULL);
    for (guint i = 0; i < driver->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(driver->gpus, Gpu, i);
        grid_row(grid, gpu->name, NULL);
        grid_cell(grid, STYLE_PLAIN, "sm_%d", gpu->arch);
        grid_cell(grid, STYLE_PLAIN, "%u", gpu->count);
    }
    print_table(heading, grid, driver->gpus->len, absence);
}

static void print_list(const char *heading, const GPtrArray *lines)
{
    if (lines->len == 0)
        return;
    print_heading(heading);
    for (guint i = 0; i < lines->len; i++)
        print_line(lines->pdata[i]);
    putchar('\n');
}

static Status run_doctor(char **argv, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!cli_parse(&doctor_command, argv, (const GOptionEntry *[]){NULL}, &words, NULL, error))
        return STATUS_INPUT;
    if (*words) {
        error_set(error, STATUS_INPUT, "doctor takes no arguments, but got `%s`", *words);
        return STATUS_INPUT;
    }
    g_autoptr(Host) host = host_new(NULL);
    print_toolkits(host);
    print_compilers(host);
    print_cubs(host);
    /* A driver that fails to start is reported last, as the error, after all that can still be said. */
    const Driver *driver = host_driver(host, error);
    if (driver)
        print_gpus(driver);

    g_autoptr(GPtrArray) ignored = words_new(), conflicts = conflicts_find(host, driver);
    words_add_all(ignored, host_ignored_variables(host));
    print_list("Found, but not usable", host_faults(host));
    print_list("Set, but kept from compilers", ignored);
    print_list("What cannot work together", conflicts);
    g_autofree char *count = wording_count(conflicts->len, "conflict");
    printf("%s found.\n", count);
    return STATUS_OK;
}

const Command doctor_command = {
    .name = "doctor",
    .arguments = "",
    .summary = "Show the toolkits, compilers, CUB versions and GPUs found, and their conflicts",
    .examples = "  archproof doctor\n"
                "  CUDA_HOME=/opt/cuda-12.4 archproof doctor   with a toolkit in an unusual place\n",
    .run = run_doctor,
};
