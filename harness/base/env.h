/* Variables that hold lists. A function that takes an environment returns it changed. */
#pragma once

#include <glib.h>

/* Puts text around a variable's value. Either text may be NULL. It makes no empty element, which in a list of
 * folders would stand for the working folder. */
GStrv env_join(GStrv env, const char *name, const char *before, const char *separator, const char *after);
/* Puts these folders, if any, first on the loader's path. They are joined by ':'. */
GStrv env_add_libraries(GStrv env, const char *folders);
GStrv env_preload(GStrv env, const char *library);

/* The folders in a variable of archproof's own, such as PATH; none if it is not set. */
GStrv env_folders(const char *name);
