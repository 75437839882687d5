/* archproof archs: read, check, detect and translate arch lists. */
#include <stdio.h>
#include <string.h>

#include "advice/recommend.h"
#include "base/text.h"
#include "causes/cause.h"
#include "cli/cli.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "database/arch_audit.h"
#include "document/escape.h"
#include "report/arch_coverage.h"

typedef struct {
    char *from, *to, *ptx, *toolkit, *fallback, *require, *expect;
    gboolean drop_unsupported, coverage;
    GStrv databases, only, results, words;

    int ptx_rule;   /* a PtxRule, or -1 */
    ArchList *list; /* LIST or --expect, if one was given */
    ArchReader *reader;
} ArchsQuery;

static void query_clear(ArchsQuery *query)
{
    char *texts[] = {query->from,     query->to,      query->ptx,   query->toolkit,
                     query->fallback, query->require, query->expect};
    GStrv lists[] = {query->databases, query->only, query->results, query->words};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    arch_list_free(query->list);
    arch_reader_free(query->reader);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArchsQuery, query_clear)

/* nvcc's flags would pass for options, so they go behind a `--`, unless they are an option's value. */
static GPtrArray *shelter_flags(char **argv)
{
    static const char *const take_lists[] = {"--expect", "--fallback", "--require", NULL};
    GPtrArray *words = words_new();
    g_autoptr(GPtrArray) flags = words_new();
    for (const char *last = ""; *argv && strcmp(*argv, "--") != 0; last = *argv++) {
        g_autofree char *first = g_strndup(*argv, strcspn(*argv, " ;"));
        gboolean flag = arch_flag_length((char *[]){first, NULL}) || g_str_has_prefix(first, "-D");
        gboolean value = arch_flag_length((char *[]){(char *)last, "", NULL}) == 2;
        words_add((flag || value) && !g_strv_contains(take_lists, last) ? flags : words, *argv, NULL);
    }
    if (*argv || flags->len)
        words_add(words, "--", NULL);
    words_add_all(words, words_strv(flags));
    /* Nothing after `--` is an empty list, not an absent one. */
    if (*argv)
        words_add_all(words, argv[1] ? argv + 1 : (char *[]){"", NULL});
    return words;
}

static gboolean parse_options(ArchsQuery *query, char **argv, GError **error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        {"from", 0, 0, text, &query->from,
         "Read targets, nvcc, cmake, torch, list or jax (default: by its look)", "DIALECT"},
        {"to", 0, 0, text, &query->to, "Write targets (the default), nvcc, cmake, torch or list", "DIALECT"},
        {"ptx", 0, 0, text, &query->ptx, "Rewrite the PTX part: highest, each or none", "RULE"},
        {"toolkit", 0, 0, text, &query->toolkit, "Check the list against this toolkit", "VERSION|PREFIX"},
        {"drop-unsupported", 0, 0, G_OPTION_ARG_NONE, &query->drop_unsupported,
         "Drop the targets that the toolkit refuses, and say so", NULL},
        {"fallback", 0, 0, text, &query->fallback, "What `native` means when no GPU is visible", "LIST"},
        {"coverage", 0, 0, G_OPTION_ARG_NONE, &query->coverage,
         "Also show which GPUs it covers: by cubin, by JIT or not at all", NULL},
        {"require", 0, 0, text, &query->require, "GPUs that the list must cover", "LIST"},
        {"recommend", 0, 0, texts, &query->results,
         "Print the smallest list that works in these results and covers --require", "RESULTS"},
        {"compile-commands", 'p', 0, texts, &query->databases,
         "Print the targets that reach nvcc in this build", "FILE"},
        {"expect", 0, 0, text, &query->expect, "With -p: fail if any file has more or fewer", "LIST"},
        {"only", 0, 0, texts, &query->only, "With -p: only entries whose source or output path matches",
         "GLOB"},
        {NULL, 0, 0, 0, NULL, NULL, NULL},
    };
    g_autoptr(GPtrArray) words = shelter_flags(argv);
    return cli_parse(&archs_command, words_strv(words), (const GOptionEntry *[]){options, NULL},
                     &query->words, NULL, error);
}

static gboolean check_options(ArchsQuery *query, GError **error)
{
    const struct {
        gboolean broken;
        const char *message;
    } rules[] = {
        {query->databases && *query->words, "with -p, give the intended list as --expect LIST"},
        {query->databases && query->results, "-p and --recommend do not go together"},
        {!query->databases && (query->expect || query->only),
         "--expect and --only need -p compile_commands.json"},
        {query->databases && !query->expect && (query->ptx || query->drop_unsupported),
         "with -p, --ptx and --drop-unsupported change the list of --expect, so they need it"},
        {query->results && (*query->words || !query->require),
         "--recommend takes the GPUs to cover as --require LIST, and no other list"},
        {query->results && query->ptx && strcmp(query->ptx, "none") != 0,
         "--recommend adds only PTX that is known to build, so the one --ptx that it takes is none"},
        {query->drop_unsupported && !query->toolkit, "--drop-unsupported needs --toolkit VERSION"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].broken)
            return error_set(error, STATUS_INPUT, "%s", rules[i].message);

    static const char *const ptx_rules[] = {
        [PTX_HIGHEST] = "highest", [PTX_EACH] = "each", [PTX_NONE] = "none"};
    if (query->ptx && (query->ptx_rule = TEXT_CHOOSE("--ptx rule", query->ptx, ptx_rules, error)) < 0)
        return FALSE;
    g_autoptr(TargetSet) nothing = target_set_new();
    g_autofree char *written = arch_list_format(nothing, query->to, error);
    return written != NULL;
}

static gboolean read_fallback(ArchsQuery *query, GError **error)
{
    ArchList *list = query->from ? arch_list_parse(query->fallback, query->from, NULL) : NULL;
    query->reader->fallback = list ? list : arch_list_parse(query->fallback, NULL, error);
    g_prefix_error(error, "--fallback: ");
    return query->reader->fallback != NULL;
}

/* With no list, one is detected. */
static gboolean read_list(ArchsQuery *query, GError **error)
{
    if (query->results || (query->databases && !query->expect))
        return TRUE;
    g_autofree char *text = query->expect ? g_strdup(query->expect) : g_strjoinv(" ", query->words);
    if (query->expect || *query->words)
        return (query->list = arch_list_parse(text, query->from, error)) != NULL;
    const Driver *driver = host_driver(query->reader->host, error);
    if (!driver)
        return FALSE;
    if (!driver->gpus->len && !query->fallback)
        return error_set(
            error, STATUS_INPUT,
            "the arch list is empty, and there is no GPU to detect: %s; give a LIST or --fallback",
            driver->absence);
    words_printf_once(query->reader->notes, "no list was given, so it is `native`");
    query->list = arch_list_parse("native", NULL, error);
    return TRUE;
}

static gboolean rewrite_ptx(const ArchsQuery *query, TargetSet *targets, GError **error)
{
    if (query->ptx_rule >= 0)
        arch_list_set_ptx(targets, (PtxRule)query->ptx_rule);
    return targets->len || error_set(error, STATUS_INPUT, "no target is left, so the arch list is empty");
}

/* PTX is rewritten before the check, so that what goes is not refused, and after, since the highest may go.
 */
static TargetSet *resolve_list(const Toolkit *otherwise, gpointer data, GError **error)
{
    ArchsQuery *query = data;
    g_autoptr(TargetSet) targets = arch_reader_resolve(query->reader, query->list, otherwise, error);
    if (!targets || !rewrite_ptx(query, targets, error) ||
        !arch_reader_check(query->reader, targets, query->drop_unsupported, error) ||
        !rewrite_ptx(query, targets, error))
        return NULL;
    return g_steal_pointer(&targets);
}

static TargetSet *read_gpus(ArchsQuery *query, GError **error)
{
    g_autoptr(ArchList) list =
        query->require ? arch_list_parse(query->require, NULL, error) : arch_list_new();
    g_autoptr(TargetSet) targets = list ? arch_reader_resolve(query->reader, list, NULL, error) : NULL;
    if (!targets)
        g_prefix_error(error, "--require: ");
    return targets ? arch_list_gpus(targets) : NULL;
}

static gboolean print_targets(const ArchsQuery *query, const TargetSet *targets, GError **error)
{
    g_autofree char *line =
        arch_list_translate(query->databases ? NULL : query->list, targets, query->to, error);
    if (!line)
        return FALSE;
    puts(line);
    if (query->coverage) {
        putchar('\n');
        arch_coverage_write(targets, stdout, cli_colour());
    }
    g_autofree char *clash = arch_list_clash(targets);
    if (clash)
        words_printf_once(query->reader->notes, "warning: %s", clash);
    if (load_choose(targets, 0, FACTS_FUTURE_ARCH, 0, NULL) != LOAD_JIT)
        words_printf_once(query->reader->notes,
                          "warning: no PTX for future GPUs; add a plain PTX target such as %s",
                          target_name((Target){target_set_at(targets, targets->len - 1).arch, 0, 1}));
    return TRUE;
}

static gboolean audit_build(ArchsQuery *query, const TargetSet *gpus, GError **error)
{
    ArchAuditSpec spec = {query->databases, query->only, gpus, query->expect ? resolve_list : NULL, query};
    g_autoptr(ArchAudit) audit = arch_audit_new(query->reader, &spec, error);
    if (!audit || (audit->targets->len && !print_targets(query, audit->targets, error)))
        return FALSE;
    if (audit->faulty)
        return error_set(error, STATUS_UNEXPECTED, "%u of %u CUDA files failed the check", audit->faulty,
                         audit->files);
    return arch_reader_check(query->reader, audit->targets, FALSE, error);
}

static TargetSet *recommend(ArchsQuery *query, const TargetSet *gpus, GError **error)
{
    g_autoptr(Results) results = causes_load(query->results, error);
    if (!results)
        return NULL;
    if (results->missing->len) {
        error_set(error, STATUS_ENVIRONMENT, "the results lack %s; finish the run with --resume first",
                  (char *)results->missing->pdata[0]);
        return NULL;
    }
    if (results->untried->len) {
        error_set(error, STATUS_ENVIRONMENT,
                  "cells that the run did not try: %u; finish it with --resume first", results->untried->len);
        return NULL;
    }
    g_autoptr(TargetSet) targets =
        recommend_targets(results, query->reader->toolkit.cuda, gpus, query->reader->notes, error);
    return targets && rewrite_ptx(query, targets, error) ? g_steal_pointer(&targets) : NULL;
}

static gboolean answer(ArchsQuery *query, GError **error)
{
    if (!check_options(query, error) || (query->fallback && !read_fallback(query, error)) ||
        !read_list(query, error) ||
        (query->toolkit && !arch_reader_set_toolkit(query->reader, query->toolkit, error)))
        return FALSE;
    g_autoptr(TargetSet) gpus = read_gpus(query, error);
    if (!gpus)
        return FALSE;
    if (query->databases)
        return audit_build(query, gpus, error);
    g_autoptr(TargetSet) targets =
        query->results ? recommend(query, gpus, error) : resolve_list(NULL, query, error);
    if (!targets || !print_targets(query, targets, error))
        return FALSE;
    g_autofree char *uncovered = load_name_uncovered(targets, gpus);
    return !uncovered || error_set(error, STATUS_UNEXPECTED, "the list does not cover %s", uncovered);
}

static Status run_archs(char **argv, GError **error)
{
    g_auto(ArchsQuery) query = {.ptx_rule = -1, .reader = arch_reader_new()};
    gboolean done = parse_options(&query, argv, error) && answer(&query, error);
    for (guint i = 0; i < query.reader->notes->len; i++) {
        g_autofree char *note = escape_text(ESCAPE_TERMINAL, query.reader->notes->pdata[i]);
        cli_say("%s", note);
    }
    return done ? STATUS_OK : error_status(*error);
}

const Command archs_command = {
    .name = "archs",
    .arguments = "[LIST]",
    .summary = "Read, check, detect and translate arch lists",
    .examples = "  archproof archs \"8.0;8.6+PTX\" --to nvcc\n"
                "  archproof archs 70,80,90 --toolkit 13.0 --drop-unsupported --to cmake\n"
                "  archproof archs native --fallback all-major\n"
                "  archproof archs --coverage -- -gencode arch=compute_80,code=sm_80\n"
                "  archproof archs -p build/compile_commands.json --expect \"80-real;90\"\n"
                "  archproof archs --recommend run.jsonl --require \"T4 A100 H100\"\n",
    .run = run_archs,
};
