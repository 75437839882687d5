#include "pipeline/pipeline.h"

#include "pipeline/benching.h"
#include "pipeline/feeds.h"
#include "pipeline/running.h"
#include "session/session.h"

struct Pipeline {
    PipelineOptions options;
    Session session;
};

Pipeline *pipeline_new(Host *host, const PipelineOptions *options)
{
    Pipeline *pipeline = g_new(Pipeline, 1);
    pipeline->options = *options;
    pipeline->session = session_start(host, &pipeline->options);
    return pipeline;
}

void pipeline_free(Pipeline *pipeline)
{
    session_clear(&pipeline->session);
    g_free(pipeline);
}

const char *pipeline_results_path(const Pipeline *pipeline)
{
    return pipeline->session.recorder ? recorder_path(pipeline->session.recorder) : NULL;
}

static gboolean run_queued(const Session *session, GError **error)
{
    const PipelineOptions *options = session->options;
    RunnerOptions how = {.work_folder = session->workspace->path,
                         .timeout = options->timeout,
                         .skip_statuses = session->skip_statuses,
                         .isolate = options->isolate,
                         .timing = options->timing,
                         .cache = host_cache_folder(session->host),
                         .cache_limit = options->cache_limit};
    return running_execute(session->queue, how, session->pool, session->recorder, session->stop,
                           session->console, error);
}

const Results *pipeline_run(Pipeline *pipeline, const SelectionOptions *wanted, GError **error)
{
    Session *session = &pipeline->session;
    const char *baseline = pipeline->options.baseline;
    session->baseline = baseline ? baseline_load(baseline, error) : NULL;
    if ((baseline && !session->baseline) ||
        !(pipeline_takes_bundles(wanted) ? unpacking_feed : building_feed)(session, wanted, error) ||
        !run_queued(session, error) || !benching_run(&session, 1, error))
        return NULL;
    return recorder_end(session->recorder, error);
}
