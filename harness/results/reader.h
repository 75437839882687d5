/* Reads one results file. */
#pragma once

#include <stdio.h>

#include "results/file_parts.h"
#include "results/results.h"

#define RUN_OPENING "{\"type\":\"run\""

typedef struct {
    /* Called for each record of a type that the reader does not know. May be NULL. */
    void (*other)(const char *type, const json_t *record, gpointer data);
    gpointer data;
    gboolean last_run; /* only the cells of the file's last run are wanted */
    FileParts *parts;  /* if only one of these is wanted; they are read in order */
    guint part;

    goffset kept;      /* bytes up to a torn last line or a closing end record */
    gboolean unbroken; /* the last line of those has no newline */
    gboolean torn;     /* a torn last line was dropped */
} Reading;

/* Adds the file's runs and cells, and notes each run that is not whole. A file that is empty, or torn
 * inside its first run record, adds nothing and is no error. */
gboolean reader_read(Results *results, const char *path, Reading *reading, GError **error);

/* With its newline, if it has one. One that is over the reader's limit is cut soon after that. */
gboolean reader_next_line(FILE *file, GString *line);
