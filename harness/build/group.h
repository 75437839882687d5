/* One source built for several archs at once, by replaying nvcc's plan: the host pass once (group.c), a lane
 * of device steps for each arch (lane.c), and an object for the lanes that survive (embed.c). */
#pragma once

#include "build/job.h"
#include "build/plan.h"

typedef struct Group Group;

/* One arch: its cubin, its PTX, or both. */
typedef struct {
    Group *group;
    const PlanArch *arch;
    TargetSet *targets; /* those that are wanted and still this lane's to deliver */
    const char *folder;
    Digest text;        /* of the preprocessed source */
    guint waits;        /* for its own preprocessing, and for the module id */
    BuildFigures front; /* of the steps that both targets need */
    BuildFigures ptxas;
    const char *bad_ptx; /* what ptxas said, if the PTX does not assemble */
} Lane;

struct Group {
    Job *job;
    guint index;
    const Source *source;
    TargetSet *targets;
    gboolean single; /* it has one arch, so what it finds is what a plain build finds */
    const char *folder;
    Plan *plan;
    GPtrArray *lanes;
    guint open_lanes;
    gboolean abandoned; /* its steps under way no longer matter */
    BuildFigures host;
};

/* Fills in the source's products for these targets. */
void group_compile(Job *job, guint source, const TargetSet *targets);

/* Asks nvcc for its plan. */
void group_plan(Group *group, const TargetSet *targets, StepDone done, gpointer data);

/* Runs a preprocessing step into `folder`/`name`. `group_preprocessed` then notes what it read, and returns a
 * diagnostic if it failed or read another toolkit's header. */
void group_preprocess(Group *group, GStrv argv, const char *folder, const char *name, int priority,
                      StepDone done, gpointer data);
const char *group_preprocessed(Group *group, const StepResult *result, const char *path);

/* Starts the key of a toolkit's tool. */
Hash *group_key(const Group *group, GStrv argv);

/* Makes a file of the host pass visible in a lane's folder. */
void group_share(Group *group, const Lane *lane, const char *name);

/* The last lane to close has the objects made. */
void group_close_lane(Group *group);

void lane_start(Lane *lane);
/* One of the two things that cicc waits for is there. */
void lane_proceed(Lane *lane);
/* Fails the lane's remaining targets, or has them built alone where that could end differently. */
void lane_fail(Lane *lane, const char *stage, const char *diagnostic);

void embed_survivors(Group *group);
