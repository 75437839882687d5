/* The life of one child process, from its start to its result. Only the pool uses this. */
#pragma once

#include "base/pool.h"

struct Child {
    ChildSpec spec; /* its own copy */
    ChildLine line;
    ChildDone done;
    gpointer data;
    guint64 ticket; /* its place among equal priorities */
    gboolean slotted;

    GPid pid;       /* 0 before it starts and once it has ended */
    int output_fd;  /* -1 once closed */
    int channel_fd; /* -1 once closed, or without a channel */
    GString *output, *partial_line;
    gboolean cut;
    gint64 started, deadline; /* monotonic microseconds; a deadline of 0 is none */
    int signals_sent;
    gboolean timed_out;
    ChildResult result;
};

Child *process_new(const ChildSpec *spec, ChildLine line, ChildDone done, gpointer data);
void process_free(Child *child);

/* A failure to start shows as a child that has ended. */
void process_start(Child *child);

/* Reads what it wrote, enforces its deadline, and returns TRUE once `result` is complete. */
gboolean process_advance(Child *child);
