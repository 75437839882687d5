/* archproof add: installs toolchain parts from conda-forge and NVIDIA's wheels. */
#include <stdio.h>

#include "cli/cli.h"
#include "document/document.h"
#include "host/part.h"

static void say_waiting(void)
{
    cli_say("waiting for another `archproof add` to finish");
}

static void print_plan(const GPtrArray *parts)
{
    g_autoptr(Block) page = document_new();
    Table *table = block_table(page, "lrr");
    table_row(table, "part", "packed", "to download", NULL);
    gboolean anything = FALSE;
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = parts->pdata[i];
        g_autofree char *size = g_format_size(part->size), *download = g_format_size(part->download);
        if (part->specs->len > 0)
            table_row(table, part->prefix, part->from_wheels ? "wheels" : size,
                      part->from_wheels ? "unknown" : download, NULL);
        anything |= part->specs->len > 0;
    }
    block_paragraph(page, STYLE_PLAIN, "Unpacked, packages take two to six times as much.");
    if (anything)
        document_write_text(page, stdout, cli_colour(), 0);
}

static gboolean install(Part *part, const StoreLock *store, gboolean dry_run, GError **error)
{
    const char *name = part->kind->name, *version = part_folder_version(part);
    gboolean missing = part->specs->len > 0;
    if (missing && dry_run)
        return TRUE;
    if (missing) {
        cli_say("installing %s-%s", name, version);
        /* An earlier part may have been the same prefix, whose libraries must be kept. */
        if ((store_is_ready(part->prefix) && !part_plan(part, store, error)) ||
            (part->specs->len > 0 && !part_install(part, store, error)))
            return FALSE;
    }
    printf("%s-%s is %s: %s%s\n", name, version, missing ? "ready" : "there already", part->kind->option,
           version);
    g_autofree char *lacks = part_lacks(part);
    if (lacks && store_is_from_wheels(part->prefix))
        cli_say("cuda-%s is from NVIDIA's wheels, which have no stubs: -lcuda and -lnvidia-ml need a driver",
                version);
    else if (lacks)
        cli_say("cuda-%s is without %s, which conda-forge did not have for it", version, lacks);
    return TRUE;
}

static gboolean add(char *const *words, gboolean dry_run, GError **error)
{
    g_autoptr(Host) host = host_new(NULL);
    g_autoptr(GPtrArray) parts = parts_parse(host, words, error);
    g_autoptr(StoreLock) store = parts ? store_lock(say_waiting, error) : NULL;
    if (!parts || !store)
        return FALSE;
    for (guint i = 0; i < parts->len; i++)
        if (!part_plan(parts->pdata[i], store, error))
            return FALSE;
    print_plan(parts);
    for (guint i = 0; i < parts->len; i++)
        if (!install(parts->pdata[i], store, dry_run, error))
            return FALSE;
    return TRUE;
}

static Status run_add(char **argv, GError **error)
{
    gboolean dry_run = FALSE;
    const GOptionEntry options[] = {
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Say the sizes, and install nothing", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) words = NULL;
    if (!cli_parse(&add_command, argv, (const GOptionEntry *[]){options, NULL}, &words, NULL, error))
        return STATUS_INPUT;
    if (!*words) {
        error_set(error, STATUS_INPUT, "name what to add, as in `archproof add cuda=12.4 cublas gcc=13`");
        return STATUS_INPUT;
    }
    return add(words, dry_run, error) ? STATUS_OK : STATUS_ENVIRONMENT;
}

const Command add_command = {
    .name = "add",
    .arguments = "NAME[=VERSION]...",
    .summary = "Install toolkits, their libraries, CCCL, CUB, GCC or a driver",
    .examples = "  archproof add cuda=12.4 cuda=12.9        two toolkits\n"
                "  archproof add cuda=12.9 cublas cufft     libraries go to the toolkits named\n"
                "  archproof add cupti=12.9 nccl=12.9       or to the toolkit of this version\n"
                "  archproof add cccl=2.8.5 cub=1.16.0      a CCCL release, and a lone CUB\n"
                "  archproof add cuda=13.5 cuda=13.2.78     NVIDIA's wheels serve where conda-forge cannot\n"
                "  archproof add driver=595                 a forward-compatibility driver\n"
                "  archproof add --dry-run gcc=14           only the size\n",
    .run = run_add,
};
