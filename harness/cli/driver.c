/* The hidden command through which archproof asks the driver for its GPUs. */
#include "host/driver.h"
#include "cli/cli.h"

static Status run(char **argv G_GNUC_UNUSED, GError **error)
{
    driver_answer(error);
    return STATUS_OK;
}

const Command driver_command = {.name = DRIVER_COMMAND, .run = run};
