#include "checkout/revision.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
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

/* NULL if git gives no answer. */
static char *ask_line(const char *top, const char *const *arguments)
{
    g_autoptr(GString) answer = git_ask(top, TRUE, arguments, NULL);
    return answer && answer->len ? g_strdup(g_strchomp(answer->str)) : NULL;
}

static char *find_commit(const char *top, const char *remote, const char *ref)
{
    g_autofree char *name = remote ? g_strjoin("/", remote, ref, NULL) : g_strdup(ref);
    g_autofree char *object =
        *name == '-' ? NULL : ask_line(top, GIT_WORDS("rev-parse", "-q", "--verify", name));
    g_autofree char *peeled = object && *object != '^' ? g_strconcat(object, "^{commit}", NULL) : NULL;
    return peeled ? ask_line(top, GIT_WORDS("rev-parse", "-q", "--verify", peeled)) : NULL;
}

static char *find_remote_commit(const char *top, const char *ref)
{
    g_autofree char *lines = ask_line(top, GIT_WORDS("remote"));
    g_auto(GStrv) remotes = g_strsplit(lines ?: "", "\n", -1);
    char *commit = find_commit(top, "origin", ref);
    for (char **remote = remotes; !commit && *remote; remote++)
        commit = find_commit(top, *remote, ref);
    return commit;
}

gboolean revision_exists(const char *top, const char *commit)
{
    g_autofree char *found = find_commit(top, NULL, commit);
    return found != NULL;
}

static gboolean is_shallow(const char *top)
{
    g_autofree char *answer = ask_line(top, GIT_WORDS("rev-parse", "--is-shallow-repository"));
    return g_strcmp0(answer, "true") == 0;
}

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* How many commits back `~3^` leads. */
static guint64 count_steps(const char *suffix)
{
    guint64 steps = 0;
    for (; *suffix; suffix++)
        steps += *suffix == '~' && g_ascii_isdigit(suffix[1]) ? g_ascii_strtoull(suffix + 1, NULL, 10)
                                                              : *suffix == '~' || *suffix == '^';
    return steps;
}

/* A branch or a tag goes where `revision_find` looks next. No server gives a commit for the start of its id.
 */
char *revision_fetch_command(const char *top, const char *ref)
{
    g_autofree char *name = g_strndup(ref, strcspn(ref, "~^")), *remote = ask_line(top, GIT_WORDS("remote"));
    guint64 steps = count_steps(ref + strlen(name));
    g_auto(GStrv) remotes = g_strsplit(remote ?: "origin", "\n", -1);
    const char *from = text_list_has(remotes, "origin") ? "origin" : remotes[0], *branch = name;
    for (char **each = remotes; *each; each++)
        if (g_str_has_prefix(name, *each) && name[strlen(*each)] == '/') {
            from = *each;
            branch = name + strlen(*each) + 1;
        }
    gboolean is_id = matches("^[0-9a-f]{40,}$", name), shallow = is_shallow(top);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "git", "-C", top, "fetch", NULL);
    if (g_str_has_suffix(ref, "...") || (!is_id && matches("^[0-9a-f]{7,}$", name))) {
        words_add(words, shallow ? "--unshallow" : NULL, NULL);
    } else if (steps && revision_exists(top, name)) {
        words_printf(words, "--deepen=%" G_GUINT64_FORMAT, steps);
    } else {
        if (shallow)
            words_printf(words, "--depth=%" G_GUINT64_FORMAT, steps + 1);
        words_add(words, from, NULL);
        if (is_id)
            words_add(words, branch, NULL);
        else
            words_printf(words, "%s:refs/remotes/%s/%s", branch, from, branch);
    }
    return text_command_without_home(words_strv(words));
}

static char *refuse_ref(const char *top, const char *ref, const char *what, GError **error)
{
    g_autofree char *fetch = revision_fetch_command(top, ref);
    if (is_shallow(top))
        error_set(error, STATUS_ENVIRONMENT, "this shallow clone has no %s; run: %s", what, fetch);
    else if (strpbrk(ref, "~^:@ ") || *ref == '-' || g_str_has_suffix(ref, "..."))
        error_set(error, STATUS_INPUT, "the repository has no %s", what);
    else
        error_set(error, STATUS_INPUT, "the repository has no %s; if a remote has, run: %s", what, fetch);
    return NULL;
}

char *revision_find(const char *top, const char *ref, char **note, GError **error)
{
    gboolean wants_fork = g_str_has_suffix(ref, "...");
    g_autofree char *name = g_strndup(ref, strlen(ref) - (wants_fork ? strlen("...") : 0));
    /* As `git checkout` does, since a clone has few branches of its own. */
    g_autofree char *commit = find_commit(top, NULL, name) ?: find_remote_commit(top, name);
    if (!commit)
        return refuse_ref(top, name, "such commit", error);
    g_autofree char *fork = ask_line(top, GIT_WORDS("merge-base", commit, "HEAD"));
    if (wants_fork)
        return fork ? g_steal_pointer(&fork) : refuse_ref(top, ref, "commit that it shares with HEAD", error);
    if (fork && strcmp(fork, commit) != 0)
        *note = g_strdup_printf("%s has commits that HEAD lacks, and what they change shows here in reverse; "
                                "`--against %s...` leaves them out.",
                                ref, ref);
    return g_steal_pointer(&commit);
}
