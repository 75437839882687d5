/* Finds the command, and turns its result into an exit status. */
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/pool.h"
#include "base/text.h"
#include "cli/cli.h"
#include "host/driver.h"
#include "pretend/helper.h"
#include "run/worker.h"

static Status serve(char **argv, GError **error)
{
    if (strcmp(argv[0], SWAP_COMMAND) == 0)
        helper_run(argv + 1, error);
    else
        driver_answer(error);
    return STATUS_OK;
}

/* The Debian package has a worker of its own; packaging/worker.c says why. */
static Status work(char **argv G_GNUC_UNUSED, GError **error)
{
    g_autofree char *own = g_canonicalize_filename("../../libexec/archproof/worker", files_program());
    execl(own, own, NULL);
    worker_serve(error);
    return STATUS_OK;
}

/* archproof's own children: one runs cells on a GPU, one asks the driver for its GPUs, and one prepares code
 * for the shim. */
static const Command swap_command = {.name = SWAP_COMMAND, .run = serve};
static const Command worker_command = {.name = WORKER_COMMAND, .run = work};
static const Command driver_command = {.name = DRIVER_COMMAND, .run = serve};

static const Command *const commands[] = {
    &run_command,     &build_command, &list_command,    &explain_command, &report_command,
    &compare_command, &archs_command, &inspect_command, &doctor_command,  &add_command,
    &cache_command,   &slurm_command, &worker_command,  &driver_command,  &swap_command,
    &nvcc_command,    NULL,
};

static void print_usage(FILE *out)
{
    fputs("Usage: archproof COMMAND [OPTION...]\n\n"
          "Shows which GPU architectures, CUDA toolkits, host compilers and CUB versions\n"
          "code builds on, runs on and runs fast on.\n\nCommands:\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->summary)
            fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  archproof run                        ./archproof.yaml, or else some sample kernels\n"
          "  archproof run . --as T4,4090         your project, also as GPUs that you lack\n"
          "  archproof run scan.cu --arch every   your own file, for every target\n"
          "  archproof run --help                 a command's options\n\n"
          "Exit status: 0 as expected, 1 something unexpected, 2 bad usage or input,\n"
          "3 the machine or archproof failed, or the answer is incomplete.\n",
          out);
}

static Status dispatch(char **argv, GError **error)
{
    if (!argv[0]) {
        print_usage(stderr);
        return STATUS_INPUT;
    }
    if (strcmp(argv[0], "help") == 0 && argv[1])
        return dispatch((char *[]){argv[1], "--help", NULL}, error);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_usage(stdout);
        return STATUS_OK;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, argv[0])) {
        puts("archproof " ARCHPROOF_VERSION);
        return STATUS_OK;
    }
    const char *names[G_N_ELEMENTS(commands)] = {NULL}, **name = names;
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp(argv[0], (*command)->name) == 0)
            return (*command)->run(argv, error);
        if ((*command)->summary)
            *name++ = (*command)->name;
    }
    if (*argv[0] == '-')
        error_set(error, STATUS_INPUT,
                  "a command comes before its options, as in `archproof run %s ...`; see `archproof --help`",
                  argv[0]);
    else if (strpbrk(argv[0], "./"))
        error_set(error, STATUS_INPUT,
                  "a command comes before its files, as in `archproof run %s`; see `archproof --help`",
                  argv[0]);
    else
        error_set(error, STATUS_INPUT, "unknown command `%s`; the nearest is `%s`", argv[0],
                  text_nearest(argv[0], names));
    return STATUS_INPUT;
}

static G_NORETURN void leave_for_memory(void)
{
    static const char message[] = "archproof: out of memory; raise `ulimit -v`, or select less at once\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(STATUS_ENVIRONMENT);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    if (strstr(message, "failed to allocate"))
        leave_for_memory();
    g_log_default_handler(domain, level, message, data);
}

/* With no memory left to word its error in, GLib just aborts, and other libraries follow a null pointer. */
static void on_fatal_signal(int number)
{
    if (errno == ENOMEM)
        leave_for_memory();
    (void)raise(number);
}

/* A worker's crash is a kernel's, and stays one. */
static void catch_lack_of_memory(const char *command)
{
    if (command && g_str_has_prefix(command, "__"))
        return;
    json_set_alloc_funcs(g_malloc, g_free);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_glib_error,
                      NULL);
    for (const int *number = (const int[]){SIGABRT, SIGTRAP, SIGSEGV, 0}; *number; number++)
        sigaction(*number, &(struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND},
                  NULL);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    /* Only the character set: numbers in reports must not follow the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A closed pipe or a file size limit is an error to report, not a silent death. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    catch_lack_of_memory(argv[1]);

    g_autoptr(GError) error = NULL;
    Status status = dispatch(argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        error_set(&error, STATUS_ENVIRONMENT, "cannot write to standard output: %s", g_strerror(errno));
    if (error) {
        cli_say("%s", error->message);
        status = error_status(error);
    }
    if (pool_interruption()) {
        signal(pool_interruption(), SIG_DFL);
        raise(pool_interruption());
    }
    return (int)status;
}
