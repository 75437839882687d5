#include "pipeline/benching.h"

gboolean benching_run(Session *const *sessions, guint count, GError **error)
{
    return !sessions[count - 1]->options->time ||
           error_set(error, STATUS_ENVIRONMENT, "this build of archproof cannot time a command");
}
