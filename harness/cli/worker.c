/* The hidden command that runs cells on a GPU. */
#include "run/worker.h"
#include "cli/cli.h"

static Status run(char **argv G_GNUC_UNUSED, GError **error)
{
    worker_serve(error);
    return STATUS_OK;
}

const Command worker_command = {.name = WORKER_COMMAND, .run = run};
