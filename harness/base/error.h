/* The one error domain. An error's code is the exit status that it leads to. */
#pragma once

#include <glib.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_UNEXPECTED = 1,  /* an unexpected outcome, a regression or an unmet requirement */
    STATUS_INPUT = 2,       /* bad usage or input */
    STATUS_ENVIRONMENT = 3, /* the environment or archproof itself failed */
} Status;

#define ARCHPROOF_ERROR (error_quark())
GQuark error_quark(void);

/* Sets `error` and returns FALSE. */
gboolean error_set(GError **error, Status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Errors from other domains count as the environment's, except those of the option parser. */
Status error_status(const GError *error);
