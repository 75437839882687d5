/* archproof slurm: checks the options, and hands over to scripts/slurm/submit. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/report.h"

static void add_each(GPtrArray *command, const char *option, char *const *values)
{
    for (; values && *values; values++)
        words_add(command, option, *values, NULL);
}

static Status run(char **argv, GError **error)
{
    g_autofree char *folder = NULL, *format = NULL;
    g_auto(GStrv) gpus = NULL, partitions = NULL, build_sbatch = NULL, run_sbatch = NULL, job_options = NULL;
    int shards = 4;
    gboolean resume = FALSE;
    const GOptionEntry entries[] = {
        {"gpu", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &gpus, "Run on this GRES type; repeats",
         "TYPE[@PARTITION]"},
        {"partition", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &partitions, "Run on a GPU there; repeats", "NAME"},
        {"shards", 0, 0, G_OPTION_ARG_INT, &shards, "Build jobs in the array (default: 4)", "N"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "A folder that all nodes share (default: archproof-slurm)", "DIR"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &resume, "Continue the run in that folder, or start it", NULL},
        {"build-sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &build_sbatch,
         "An sbatch option for the build jobs; repeats", "OPTION"},
        {"run-sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &run_sbatch,
         "An sbatch option for the GPU jobs; repeats", "OPTION"},
        {"job-option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job_options,
         "An option for each `build` and `run`, such as --baseline=FILE; repeats", "OPTION"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "The format of the report", "F"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) selection = NULL;
    if (!cli_parse(&slurm_command, argv, (const GOptionEntry *[]){entries, NULL}, &selection, NULL, error) ||
        !report_check_options(&(ReportOptions){.format = format}, error))
        return STATUS_INPUT;
    if (shards < 1 || shards > 1000)
        return error_set(error, STATUS_INPUT, "--shards is from 1 to 1000, not %d", shards);

    g_autoptr(GPtrArray) command = words_new();
    g_ptr_array_add(command, files_resource("scripts/slurm/submit"));
    words_printf(command, "-n%d", shards);
    words_add(command, "-a", files_program(), "-d", folder ? folder : "archproof-slurm", "-f",
              format ? format : "table", resume ? "-c" : NULL, NULL);
    add_each(command, "-g", gpus);
    add_each(command, "-p", partitions);
    add_each(command, "-B", build_sbatch);
    add_each(command, "-R", run_sbatch);
    add_each(command, "-O", job_options);
    words_add(command, "--", NULL);
    words_add_all(command, selection);
    (void)signal(SIGPIPE, SIG_DFL);
    execv(command->pdata[0], words_strv(command));
    return error_set(error, STATUS_ENVIRONMENT, "cannot start %s: %s", (char *)command->pdata[0],
                     g_strerror(errno));
}

const Command slurm_command = {
    .name = "slurm",
    .arguments = "[INPUT...] [-- OPTIONS OF `list`]",
    .summary = "Build in a Slurm job array, run on each GPU type named, and merge",
    .examples = "  archproof slurm ci.yaml --shards 16 --gpu a100 --gpu h100\n"
                "  archproof slurm --partition volta --build-sbatch=-c8 -- --toolkit 12.9 --arch every\n"
                "  archproof slurm ci.yaml --shards 16 --gpu a100 --gpu h100 --resume\n",
    .run = run,
};
