#include "report/explain.h"
#include "causes/cause.h"
#include "cli/cli.h"

static Status explain(char **argv, GError **error)
{
    g_auto(GStrv) arguments = NULL;
    if (!cli_parse(&explain_command, argv, (const GOptionEntry *[]){NULL}, &arguments, NULL, error))
        return STATUS_INPUT;
    guint count = g_strv_length(arguments);
    if (count == 0) {
        error_set(error, STATUS_INPUT, "name a results file: archproof explain RESULTS [PATTERN]");
        return STATUS_INPUT;
    }
    /* A pattern is often a source's path, so only the extension tells it from one more shard. */
    g_autofree char *pattern = count > 1 && !g_str_has_suffix(arguments[count - 1], ".jsonl")
                                   ? g_steal_pointer(&arguments[count - 1])
                                   : NULL;
    g_autoptr(Results) results = causes_load(arguments, error);
    if (!results)
        return STATUS_INPUT;
    for (guint i = 0; i < results->missing->len; i++)
        cli_say("the results lack %s, so causes may change", (const char *)results->missing->pdata[i]);
    return explain_write(results, pattern, cli_colour(), stdout, error) ? STATUS_OK : STATUS_INPUT;
}

const Command explain_command = {
    .name = "explain",
    .arguments = "RESULTS... [PATTERN]",
    .summary = "Give each failure's cause, fix and nearest working combination",
    .examples = "  archproof explain run.jsonl              every failure, the unexpected first\n"
                "  archproof explain run.jsonl 'thrust/*'   some kernels\n"
                "  archproof explain run.jsonl sm_52        a target, version, outcome or cause\n",
    .run = explain,
};
