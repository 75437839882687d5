/* Git's view of a checkout, and a repository for its copy. Nothing here writes to the user's. */
#pragma once

#include <glib.h>

/* What a path is to git. A folder has the highest of what it holds. */
typedef enum { GIT_IGNORED, GIT_WOULD_ADD, GIT_TRACKED } GitStanding;

/* Whether a repository has its top here. */
gboolean git_is_top(const char *folder);

/* Whether its .git names a repository that is not there, as when a worktree is mounted in a container. Its
 * .gitignore files still count, and nothing is tracked. */
gboolean git_lacks_repository(const char *top);

/* The nearest top that holds this folder, itself included; or NULL. The caller frees it. */
char *git_find_top(const char *folder);

/* Whether the repository of a folder may be used though it is another user's, as in a container. One around
 * the folder may be a stranger's, as in /tmp. */
gboolean git_is_trusted(const char *top, const char *folder);

#define GIT_WORDS(...) ((const char *[]){__VA_ARGS__, NULL})
/* What git printed. Status 1 is its answer for "none", and a higher one an error with git's own words. */
GString *git_ask(const char *top, gboolean trusted, const char *const *arguments, GError **error);

/* A table from each absolute path that is not ignored to its GitStanding. A submodule is one path. With
 * `trusted`, the repository may be another user's, as in a container. */
GHashTable *git_list(const char *top, gboolean trusted, GError **error);

/* Gives the folder `copy` a repository with the same history, refs and index. It borrows the objects, and has
 * no hooks or credentials. The files must be there already. */
gboolean git_lend(const char *top, const char *copy, GError **error);

/* Makes the folder `copy`, with such a repository, and checks a commit out there. It fetches nothing. */
gboolean git_check_out(const char *top, const char *commit, const char *copy, GError **error);

/* Takes an environment, and returns it without the variables that would point git at another repository. */
GStrv git_clear_environment(GStrv env);
