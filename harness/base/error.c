#include "base/error.h"

GQuark error_quark(void)
{
    return g_quark_from_static_string("archproof");
}

gboolean error_set(GError **error, Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ARCHPROOF_ERROR, (int)status, format, arguments));
    va_end(arguments);
    return FALSE;
}

Status error_status(const GError *error)
{
    if (error->domain == ARCHPROOF_ERROR)
        return (Status)error->code;
    return error->domain == G_OPTION_ERROR ? STATUS_INPUT : STATUS_ENVIRONMENT;
}
