/* Gives cells their expectations and verdicts, and writes them to the results file. A failure to write fails
 * the pool. */
#pragma once

#include "results/expect.h"
#include "results/journal.h"
#include "session/platforms.h"
#include "session/stop_rule.h"

typedef struct Recorder Recorder;

/* Completes the record `run`, and starts or resumes the results file at `path`, or with NULL a new one under
 * results/. It takes the baseline, which may be NULL; the rest must outlive it. */
Recorder *recorder_open(const PipelineOptions *options, const char *path, Run *run, Baseline *baseline,
                        const Platforms *platforms, Pool *pool, StopRule *stop, Console *console,
                        GError **error);
void recorder_free(Recorder *recorder);

const char *recorder_path(const Recorder *recorder);
/* Whether the file held this run already. */
gboolean recorder_resumed(const Recorder *recorder);
/* For its records other than cells. */
Journal *recorder_journal(const Recorder *recorder);
/* All that it holds so far. */
const Results *recorder_results(const Recorder *recorder);
/* The recorded cell of the same key, or NULL. */
const Cell *recorder_find(const Recorder *recorder, const Cell *cell);

/* Sets a cell's expectation. With a platform, which may be NULL, it also sets the key to run there. `rules`
 * is an array of ExpectRule, or NULL. */
void recorder_expect(const Recorder *recorder, const Platform *platform, const GArray *rules, Cell *cell);

/* Records a cell that has its expectation, unless a resumed run has it. If it is unexpected, the console and
 * the stop rule hear of it. */
void recorder_add(Recorder *recorder, Cell *cell);
/* They hear likewise of a built cell whose outcome is final, and that is to be recorded later. */
void recorder_announce(Recorder *recorder, const Cell *cell, const GArray *rules);
/* Notes a cell as not tried. Without a reason, it gets the stop rule's. */
void recorder_add_untried(Recorder *recorder, const Cell *cell);

/* Tells it of these Units' toolkits, so that a cell can say what to add to its own. */
void recorder_note_toolkits(Recorder *recorder, const GPtrArray *units);

/* Tells it of the Units of other shards, whose cells in the baseline are then not missed. */
void recorder_note_other_shards(Recorder *recorder, const GPtrArray *units);

/* Names the baseline's cells that the run lacks, and ends the file. The recorder owns the results. */
const Results *recorder_end(Recorder *recorder, GError **error);
