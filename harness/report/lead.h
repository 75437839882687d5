/* A verdict that comes first in a report, and takes the place of the run's own: what --against found. */
#pragma once

#include "base/error.h"
#include "document/document.h"

typedef struct {
    Status status;
    const char *headline;
    GPtrArray *lines;  /* strings, the gravest first: what the page says, for formats that have no tables */
    const Block *page; /* it starts with the headline */
    void (*write_json)(gconstpointer data, FILE *out);
    gconstpointer data;
} ReportLead;
