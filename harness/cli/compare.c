#include <string.h>

#include "causes/cause.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "compare/against.h"
#include "compare/compare_formats.h"
#include "compare/release_formats.h"
#include "compare/thinning.h"
#include "cuda/dialect.h"

typedef struct {
    char *across, *base, *threshold, *require, *format, *driver;
    GStrv fail_on, files;
    Promise promise;
    gboolean verbose;
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    g_free(arguments->across);
    g_free(arguments->base);
    g_free(arguments->threshold);
    g_free(arguments->require);
    g_free(arguments->format);
    g_free(arguments->driver);
    g_strfreev(arguments->fail_on);
    g_strfreev(arguments->files);
    promise_clear(&arguments->promise);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static gboolean refuse_files(GError **error)
{
    return error_set(error, STATUS_INPUT,
                     "give OLD and NEW (results files, binaries, folders or packages), the results of a run "
                     "with --against, or results with --across AXIS --base VALUE");
}

static gboolean parse_arguments(Arguments *arguments, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"across", 0, 0, G_OPTION_ARG_FILENAME, &arguments->across,
         "Compare the values of one axis, within one run", "AXIS"},
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &arguments->base, "The value that the others are compared with",
         "VALUE"},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &arguments->threshold,
         "The slowdown or growth to allow (default: 5%)", "PERCENT"},
        {"fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->fail_on,
         "Also fail on these: block-size, spills, size", "LIST"},
        {"require", 0, 0, G_OPTION_ARG_FILENAME, &arguments->require,
         "Fail only for these GPUs, given as an arch list", "LIST"},
        {"driver", 0, 0, G_OPTION_ARG_FILENAME, &arguments->driver, "Of files: the oldest driver promised",
         "VERSION"},
        {"no-jit", 0, 0, G_OPTION_ARG_NONE, &arguments->promise.conditions.no_jit,
         "Of files: count only cubins", NULL},
        {"accept", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->promise.accept,
         "Of binaries: let fatbins be missing, as `inspect` does", "PATTERN"},
        {"exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->promise.exclude,
         "Leave out these files of a folder or package", "GLOB"},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &arguments->verbose,
         "Of binaries: list every kernel that changed", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &arguments->format, "table (default), markdown, json or tap",
         "F"},
        G_OPTION_ENTRY_NULL,
    };
    if (!cli_parse(&compare_command, argv, (const GOptionEntry *[]){entries, NULL}, &arguments->files, NULL,
                   error))
        return FALSE;
    if (!arguments->across != !arguments->base)
        return error_set(error, STATUS_INPUT,
                         "--across and --base go together, as in --across toolkit --base 12.9");
    guint count = g_strv_length(arguments->files);
    return (count > 0 && (arguments->across || count <= 2)) || refuse_files(error);
}

static Status conclude(Comparison *taken, CompareWriter write)
{
    g_autoptr(Comparison) comparison = taken;
    if (!comparison)
        return STATUS_INPUT;
    write(comparison, cli_colour(), stdout);
    return comparison_status(comparison);
}

static Status gate_runs(const Arguments *arguments, const CompareOptions *options, CompareWriter write,
                        GError **error)
{
    gboolean shows_all = write != compare_write_table && write != compare_write_markdown;
    CompareOptions own = *options;
    Results *sides[2];
    gboolean loaded =
        thinning_load(arguments->files, shows_all ? G_MAXOFFSET : THINNING_PART_BYTES, &own, sides, error);
    g_autoptr(Results) before = sides[0], after = sides[1];
    return conclude(loaded ? compare_runs(before, after, &own, error) : NULL, write);
}

static Status gate_against(const Arguments *arguments, const CompareOptions *options, CompareWriter write,
                           GError **error)
{
    g_autoptr(Results) results =
        walk_takes(arguments->files[0]) ? NULL : causes_load(arguments->files, error);
    if (!*error && (!results || !results->base))
        refuse_files(error);
    if (!results || !results->base)
        return STATUS_INPUT;
    CompareOptions own = *options;
    own.threshold =
        arguments->threshold ? own.threshold : ((const Run *)results->base->runs->pdata[0])->threshold;
    return conclude(compare_against(results, &own, error), write);
}

static Status gate_across(const Arguments *arguments, const CompareOptions *options, CompareWriter write,
                          GError **error)
{
    Axis axis;
    if (!axis_parse(arguments->across, &axis, error))
        return STATUS_INPUT;
    g_autoptr(Results) results = causes_load(arguments->files, error);
    return conclude(results ? compare_across(results, axis, arguments->base, options, error) : NULL, write);
}

static Status gate_releases(Arguments *arguments, const CompareOptions *options, GError **error)
{
    Promise *promise = &arguments->promise;
    ReleasesWriter write = releases_writer(arguments->format, error);
    if (!write || (arguments->require && !promise_require(promise, arguments->require, error)) ||
        (arguments->driver && !promise_driver(promise, arguments->driver, error)))
        return STATUS_INPUT;
    ReleaseOptions release = {promise, options->threshold, options->fail_on};
    g_autoptr(ReleaseComparison) comparison =
        releases_compare(arguments->files[0], arguments->files[1], &release, error);
    if (!comparison)
        return STATUS_INPUT;
    write(comparison, stdout, (InspectionStyle){cli_colour(), arguments->verbose});
    return comparison->failing ? STATUS_UNEXPECTED : STATUS_OK;
}

static Status compare(char **argv, GError **error)
{
    g_auto(Arguments) arguments = {0};
    CompareOptions options = {0};
    if (!parse_arguments(&arguments, argv, error) ||
        !run_options_threshold(arguments.threshold, &options.threshold, error))
        return STATUS_INPUT;
    for (char **list = arguments.fail_on; list && *list; list++)
        if (!worse_parse(*list, &options.fail_on, error))
            return STATUS_INPUT;
    if (!arguments.across && arguments.files[1] &&
        (walk_takes(arguments.files[0]) || walk_takes(arguments.files[1])))
        return gate_releases(&arguments, &options, error);
    Promise *promise = &arguments.promise;
    if (promise->accept || promise->exclude)
        return error_set(error, STATUS_INPUT,
                         "--accept and --exclude are for binaries, folders and packages, "
                         "not for results");
    if (arguments.driver && !promise_driver(promise, arguments.driver, error))
        return STATUS_INPUT;
    options.conditions = promise->conditions;
    g_autoptr(TargetSet) required =
        arguments.require ? arch_list_parse_fixed("--require", arguments.require, error) : NULL;
    if (arguments.require && !required)
        return STATUS_INPUT;
    options.require = required;
    CompareWriter write = compare_writer(arguments.format, error);
    return write ? (arguments.across     ? gate_across
                    : arguments.files[1] ? gate_runs
                                         : gate_against)(&arguments, &options, write, error)
                 : STATUS_INPUT;
}

const Command compare_command = {
    .name = "compare",
    .arguments = "OLD NEW | RESULTS | RESULTS... --across AXIS --base VALUE",
    .summary = "The release gate: fail if support is lost or a kernel is slower",
    .examples = "  archproof compare old.whl new.whl --require 7.5+\n"
                "  archproof compare v1.jsonl v2.jsonl --fail-on block-size,spills --format markdown\n"
                "  archproof compare run.jsonl --across toolkit --base 12.9 --require 80,90\n"
                "  archproof compare run.jsonl --across target --base sm_90\n",
    .run = compare,
};
