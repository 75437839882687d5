/* Files and folders, and where archproof keeps its own. Callers free the strings returned. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* Makes a folder and its parents. */
gboolean files_make_folder(const char *path, GError **error);

/* Removes a file or a whole folder, as far as it can. Never follows links. */
void files_remove(const char *path);

/* Writes by rename, so that readers see all of the file or none. Does not wait for the disk. */
gboolean files_write(const char *path, const void *data, gsize size, int mode, GError **error);

gboolean files_write_text(const char *path, const char *text, GError **error);
/* Copies through `files_write`, keeping the mode. */
gboolean files_copy(const char *from, const char *to, GError **error);
/* Makes a symbolic link at `path`. */
gboolean files_link(const char *path, const char *target, GError **error);

/* The path with links resolved, or made absolute if it does not exist. */
char *files_resolve(const char *path);

/* Whether `path` is `folder` or lies under it, by name alone. */
gboolean files_is_inside(const char *path, const char *folder);

/* Whether `name`, which may be a path, leads to anything from the folder. */
gboolean files_exist_in(const char *folder, const char *name);
/* The names in a folder, sorted; empty if it cannot be read. */
GPtrArray *files_list(const char *folder);
/* Visits a path and all under it, in that order. `visit` returns whether to go into a folder. Never follows
 * links. */
typedef gboolean (*FileVisit)(const char *path, const struct stat *info, gpointer data);
void files_walk(const char *path, FileVisit visit, gpointer data);

/* The bytes of all files in a folder. */
guint64 files_measure(const char *folder);

/* A file's time in microseconds, as `g_get_real_time` counts them. */
gint64 files_time(struct timespec time);

/* Whether every user may read the file, or list the folder, as far as its own mode goes. */
gboolean files_mode_is_public(mode_t mode);
/* The same for an absolute path with links resolved, and the way to it. */
gboolean files_is_public(const char *path);

/* The running program. Not to be freed. */
const char *files_program(void);

/* A shipped file or folder, such as "kernels" or "matrices/quick.yaml", in the checkout or installed. */
char *files_resource(const char *name);

/* As closefrom, which glibc lacks before 2.34. */
void files_close_from(int first);
