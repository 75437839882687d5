/* What the commands share. Only this folder prints errors and picks exit statuses. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    const char *arguments; /* "[INPUT...]" */
    const char *summary;   /* one line; NULL hides the command */
    const char *examples;  /* lines for --help */
    /* `argv[0]` is the command's name. With `error` set, it decides the status instead. */
    Status (*run)(char **argv, GError **error);
} Command;

extern const Command run_command, build_command, list_command, explain_command, report_command,
    compare_command, archs_command, inspect_command, doctor_command, add_command, cache_command,
    slurm_command, nvcc_command;

/* Parses options from a list of tables that ends with NULL, and handles --help. `*arguments` gets the other
 * words. Those after `--` go to `*rest`, or join the arguments if `rest` is NULL; `*rest` is NULL without
 * `--`. Tables should use G_OPTION_ARG_FILENAME and _FILENAME_ARRAY, which take any bytes in any locale. */
gboolean cli_parse(const Command *command, char **argv, const GOptionEntry *const *tables, GStrv *arguments,
                   GStrv *rest, GError **error);

/* A line on standard error, after "archproof: ", with control characters spelled out. It follows all that was
 * written to standard output, which must be whole lines. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whether standard output is a terminal that wants colour, and its width or 0. */
gboolean cli_colour(void);
int cli_width(void);
