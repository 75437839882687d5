#include "base/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"

/* Messages are process ids: positive to watch a group, otherwise to release one. */
static int messages = -1;

static G_NORETURN void watch(int input)
{
    setsid();
    /* An inherited pipe or lock would otherwise stay open for as long as this process does. */
    dup2(input, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);

    GQueue groups = G_QUEUE_INIT;
    for (GPid message; read(STDIN_FILENO, &message, sizeof message) == sizeof message;) {
        if (message > 0)
            g_queue_push_tail(&groups, GINT_TO_POINTER(message));
        else if (message < 0)
            g_queue_remove(&groups, GINT_TO_POINTER(-message));
        else
            g_queue_pop_tail(&groups);
    }
    for (GList *group = groups.head; group; group = group->next)
        kill(-GPOINTER_TO_INT(group->data), SIGKILL);
    _exit(0);
}

gboolean guardian_start(GError **error)
{
    if (messages >= 0)
        return TRUE;
    int ends[2];
    GPid pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        return error_set(error, STATUS_ENVIRONMENT, "cannot start a process: %s", g_strerror(errno));
    if (pid == 0)
        watch(ends[0]);
    close(ends[0]);
    messages = ends[1];
    return TRUE;
}

static void tell(GPid message)
{
    /* If someone killed the guardian, the pool still kills its own children on every orderly exit. */
    G_GNUC_UNUSED ssize_t written = write(messages, &message, sizeof message);
}

void guardian_enrol_self(void)
{
    setpgid(0, 0);
    tell(getpid());
}

void guardian_release(GPid group)
{
    tell(-group);
}
