#include "pipeline/pipeline.h"

#include "pipeline/base_side.h"
#include "pipeline/benching.h"
#include "pipeline/feeds.h"
#include "pipeline/running.h"
#include "session/session.h"

struct Pipeline {
    PipelineOptions options;
    Session session;
    BaseSide *base; /* NULL without --against */
};

Pipeline *pipeline_new(Host *host, const PipelineOptions *options)
{
    Pipeline *pipeline = g_new0(Pipeline, 1);
    pipeline->options = *options;
    pipeline->session = session_start(host, &pipeline->options);
    return pipeline;
}

void pipeline_free(Pipeline *pipeline)
{
    g_clear_pointer(&pipeline->base, base_side_free);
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

static gboolean build_and_run(Session *session, const SelectionOptions *wanted, GError **error)
{
    return (pipeline_takes_bundles(wanted) ? unpacking_feed : building_feed)(session, wanted, error) &&
           run_queued(session, error);
}

/* The base goes first, so that the trees left in the cache, which reports name, are the working tree's. */
static gboolean run_both(Pipeline *pipeline, const SelectionOptions *wanted, GError **error)
{
    Session *session = &pipeline->session;
    BaseSide *base = pipeline->base = base_side_new(session, wanted, error);
    return base && base_side_run(base, build_and_run, error) && build_and_run(session, wanted, error) &&
           benching_run((Session *[]){base_side_session(base), session}, 2, error) &&
           base_side_end(base, error);
}

static gboolean run_alone(Session *session, const SelectionOptions *wanted, GError **error)
{
    const char *baseline = session->options->baseline;
    session->baseline = baseline ? baseline_load(baseline, error) : NULL;
    return (!baseline || session->baseline) && build_and_run(session, wanted, error) &&
           benching_run(&session, 1, error);
}

const Results *pipeline_run(Pipeline *pipeline, const SelectionOptions *wanted, GError **error)
{
    Session *session = &pipeline->session;
    gboolean done =
        pipeline->options.against ? run_both(pipeline, wanted, error) : run_alone(session, wanted, error);
    return done ? recorder_end(session->recorder, error) : NULL;
}
