#include "run/jit_cache.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/files.h"

static char *kept_folder(const char *in_use, guint number)
{
    return g_strdup_printf("%s-%u", in_use, number);
}

void jit_cache_put_in(const char *in_use, guint number)
{
    g_autofree char *kept = kept_folder(in_use, number);
    files_remove(in_use);
    if (rename(kept, in_use) != 0)
        mkdir(in_use, 0777);
}

void jit_cache_take_out(const char *in_use, guint number)
{
    g_autofree char *kept = kept_folder(in_use, number);
    if (rename(in_use, kept) != 0)
        files_remove(in_use);
}

void jit_cache_forget(const char *in_use, guint number)
{
    g_autofree char *kept = kept_folder(in_use, number);
    files_remove(kept);
}
