#include "session/session.h"

#define RETRY_MICROSECONDS 100000

Session session_start(Host *host, const PipelineOptions *options)
{
    Session session = {options,
                       host,
                       pool_new(options->jobs),
                       .cache = cache_new(host_cache_folder(host), options->cache_limit),
                       .output = options->output,
                       .sides = g_ptr_array_new()};
    session.stop = stop_rule_new(session.pool, options->fail_fast, options->budget);
    session.console = console_new(options, stop_deadline(session.stop, 0));
    return session;
}

void session_clear(Session *session)
{
    pool_free(session->pool);
    g_ptr_array_unref(session->sides);
    g_clear_pointer(&session->queue, run_queue_free);
    g_clear_pointer(&session->workspace, locked_folder_discard);
    cache_free(session->cache);
    g_clear_pointer(&session->recorder, recorder_free);
    g_clear_pointer(&session->baseline, baseline_free);
    g_clear_pointer(&session->platforms, platforms_free);
    console_free(session->console);
    g_free(session->stop);
}

gboolean session_open(Session *session, Run *run, GError **error)
{
    session->skip_statuses = run->skip_statuses;
    const PipelineOptions *options = session->options;
    session->platforms = platforms_open(run, options->execute, session->console, error);
    if (!session->platforms)
        return FALSE;
    gboolean lacks_gpu = options->execute && !platforms_can_run(session->platforms);
    if (lacks_gpu && options->require_gpu)
        return error_set(error, STATUS_ENVIRONMENT, "--require-gpu: %s", run->not_run);
    session->workspace = workspace_new(host_cache_folder(session->host), error);
    if (session->workspace)
        session->recorder =
            recorder_open(options, session->output, run, g_steal_pointer(&session->baseline),
                          session->platforms, session->pool, session->stop, session->console, error);
    if (!session->recorder)
        return FALSE;
    session->queue = run_queue_new(session->host, session->platforms, session->recorder, session->pool);
    if (lacks_gpu)
        console_say(session->console, "nothing will run: %s", run->not_run);
    return TRUE;
}

LockedFolder *session_hold_folder(const Session *session, const char *path, GError **error)
{
    for (gboolean said = FALSE; !stop_has_come(session->stop); said = TRUE) {
        GError *failure = NULL;
        LockedFolder *folder = locked_folder_take(
            path, said && session->options->budget <= 0 ? LOCK_WAIT : LOCK_TRY, TRUE, &failure);
        if (failure)
            g_propagate_error(error, failure);
        if (folder || failure)
            return folder;
        if (!said)
            console_say(session->console, "waiting for another run that is using %s", path);
        g_usleep(RETRY_MICROSECONDS);
    }
    g_set_error_literal(error, POOL_TIME_UP, 0, "the time is up");
    return NULL;
}
