/* Gathers what a run's results know of a failure, for explain_advice.h to put into words. */
#pragma once

#include "causes/symptom.h"
#include "results/results.h"
#include "results/trials.h"

typedef struct {
    const Cell *shown; /* the one that stands for the cells that were asked about */
    const Cell *cell;  /* the same, or the source whose failure that cell repeats */
    const Cell *tried; /* the cell with this failure that has trials, or NULL */
    /* Cells of its kernel: all that have its flags, some that work with others, and `trials`. */
    GPtrArray *siblings;
    GPtrArray *trials; /* cells that stand for its own */
    Symptom symptom;   /* empty unless the build failed */
    Setup setup;       /* its rule is NULL unless that gave the cause */
    Standing standing;
    const Name *name;   /* that `standing` is about */
    gboolean diagnosed; /* the run had --diagnose */
    gboolean brief;     /* the caller sets it to leave out what would suit any failure */
} Failure;

typedef struct Adviser Adviser;

/* It borrows the results. */
Adviser *adviser_new(const Results *results);
void adviser_free(Adviser *adviser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Adviser, adviser_free)

/* `cells` fail alike. */
Failure *adviser_study(const Adviser *adviser, const GPtrArray *cells);
void failure_free(Failure *failure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Failure, failure_free)
