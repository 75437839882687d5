#include "cli/request.h"

static gboolean parse_shard(Request *request, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 index, count;
    if (g_strv_length(parts) != 2 || !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        return error_set(error, STATUS_INPUT,
                         "--shard: cannot read `%s`; write I/N with I from 1 to N, as in 2/4", text);
    request->shard = (guint)index;
    request->shard_count = (guint)count;
    return TRUE;
}

gboolean request_parse(Request *request, const Command *command, char **argv,
                       const GOptionEntry *const *tables, GError **error)
{
    g_autofree char *shard = NULL;
    const GOptionArg one = G_OPTION_ARG_FILENAME, many = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"arch", 0, 0, many, &request->archs,
         "Targets, in any dialect (default: all-major and the visible GPUs)", "LIST"},
        {"toolkit", 0, 0, many, &request->toolkits, "A toolkit's version or prefix, or all", "TOOLKIT"},
        {"cub", 0, 0, many, &request->cubs, "bundled, a CCCL or CUB version, or an include folder", "CUB"},
        {"host-cxx", 0, 0, many, &request->host_cxxs, "A host compiler's name or path", "CXX"},
        {"std", 0, 0, many, &request->stds, "A C++ standard, such as 17", "N"},
        {"kernel", 0, 0, many, &request->kernels, "Select by corpus name or source path", "GLOB"},
        {"compile-commands", 'p', 0, many, &request->databases, "Rebuild a compile_commands.json", "FILE"},
        {"drop-flag", 0, 0, many, &request->drop_flags, "Remove flags from a database's entries", "GLOB"},
        {"link", 0, 0, G_OPTION_ARG_NONE, &request->link, "Link the .cu files into one program", NULL},
        {"fallback", 0, 0, one, &request->fallback, "What `native` means without a GPU", "LIST"},
        {"root", 0, 0, one, &request->root, "Name sources from this folder (default: the working one)",
         "DIR"},
        {"shard", 0, 0, one, &shard, "Take part I of N, from 1", "I/N"},
        {0},
    };
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, (gpointer)entries);
    do
        g_ptr_array_add(all, (gpointer)*tables);
    while (*tables++);
    return cli_parse(command, argv, (const GOptionEntry *const *)all->pdata, &request->inputs,
                     &request->flags, error) &&
           (!shard || parse_shard(request, shard, error));
}

void request_clear(Request *request)
{
    GStrv lists[] = {request->inputs,   request->databases, request->drop_flags, request->archs,
                     request->toolkits, request->cubs,      request->host_cxxs,  request->stds,
                     request->kernels,  request->flags};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(request->fallback);
    g_free(request->root);
}
