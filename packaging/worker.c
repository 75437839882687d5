/* The Debian package's worker, which is `archproof __worker` without libarchive. The system's libarchive
 * brings ICU and so the system's libstdc++, and then a kernel that was built with a newer GCC could not load
 * its own. */
#include <locale.h>
#include <stdio.h>

#include "base/error.h"
#include "run/worker.h"

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_autoptr(GError) error = NULL;
    if (worker_serve(&error))
        return STATUS_OK;
    fprintf(stderr, "archproof: %s\n", error->message);
    return (int)error_status(error);
}
