#include "checkout/revision.h"

#include <string.h>

#include "checkout/git.h"
#include "checkout/snapshot.h"

/* Logs and results may be written beside the code, and are no edit. */
static gboolean has_edits(const char *top, const GString *status)
{
    for (const char *line = status->str; line + 3 < status->str + status->len; line += strlen(line) + 1)
        if (*line != '?' || snapshot_is_code(top, line + 3))
            return TRUE;
    return FALSE;
}

Revision revision_of(const char *folder)
{
    g_autofree char *top = git_find_top(folder);
    if (!top)
        return (Revision){0};
    gboolean trusted = git_is_trusted(top, folder);
    g_autoptr(GString) ignored =
        strcmp(top, folder) != 0 ? git_ask(top, trusted, GIT_WORDS("check-ignore", folder), NULL) : NULL;
    g_autoptr(GString) status =
        ignored && ignored->len
            ? NULL
            : git_ask(top, trusted, GIT_WORDS("status", "--porcelain", "-z", "--untracked-files=all"), NULL);
    g_autoptr(GString) commit =
        status ? git_ask(top, trusted, GIT_WORDS("rev-parse", "-q", "--verify", "HEAD"), NULL) : NULL;
    if (!commit)
        return (Revision){0};
    return (Revision){text_intern(strrchr(top, '/') + 1),
                      commit->len ? text_intern(g_strchomp(commit->str)) : NULL,
                      commit->len && has_edits(top, status)};
}
