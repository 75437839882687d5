/* Writes a results file, a line as each cell finishes, so that a killed run keeps what it did. */
#pragma once

#include "results/results.h"

typedef struct Journal Journal;

/* Starts the file with the run's record. With `resume`, an existing file is continued instead: a torn last
 * line is cut off, and another digest, shard or baseline is STATUS_INPUT. So is a file to replace that holds
 * no results. */
Journal *journal_open(const char *path, const Run *run, gboolean resume, GError **error);

/* Everything in the file so far, resumed cells included. The journal owns it. */
Results *journal_results(Journal *journal);

/* Appends a copy. */
gboolean journal_add(Journal *journal, const Cell *cell, GError **error);

/* Takes back what a resumed run has recorded of this cell, if its build has since come out differently. */
gboolean journal_refresh(Journal *journal, const Cell *built, GError **error);
/* Takes back each cell that passes the test, as it was built and with all its runs. */
typedef gboolean (*CellTest)(const Cell *cell, gconstpointer data);
gboolean journal_retract(Journal *journal, CellTest test, gconstpointer data, GError **error);
/* Notes a cell that the run leaves untried, for the end of the file. */
void journal_leave(Journal *journal, const Cell *cell);
/* Records what --diagnose tried on one of the journal's own cells. */
gboolean journal_add_trials(Journal *journal, Cell *cell, const struct Trial *trials, GError **error);

/* Takes in the results file of the commit that --against named, just before the end. */
gboolean journal_add_base(Journal *journal, const char *path, GError **error);

/* Notes on the disk, before a cell runs, that it is being tried during this boot of the machine. */
gboolean journal_attempt(Journal *journal, const Cell *cell, GError **error);
/* In how many other boots the cell was tried and left no result. */
guint journal_lost_attempts(const Journal *journal, const Cell *cell);

/* Writes the untried cells and the end record, with more sentences for the run's `unchecked`, and finishes
 * the results. */
gboolean journal_end(Journal *journal, TextList unchecked, GError **error);

void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)
