/* Rows of text, written as an aligned table for a terminal or as a Markdown table. The first row is the
 * heading. Every text is escaped here. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

/* Writes text that is safe already, in the style if `colour` is set. */
void style_write(FILE *out, gboolean colour, Style style, const char *text);

/* The terminal columns that UTF-8 text takes. */
int grid_text_width(const char *text);

typedef struct Grid Grid;

/* `align` has 'l', 'r' or 'c' for each column; its last letter stands for all further columns. */
Grid *grid_new(const char *align);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

/* Starts a row with these cells, of which there may be none. Rows may be short. */
void grid_row(Grid *grid, ...) G_GNUC_NULL_TERMINATED;
/* Adds a cell to the last row. */
void grid_cell(Grid *grid, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* `indent` goes before each line. */
void grid_write(const Grid *grid, FILE *out, const char *indent, gboolean colour);
/* STYLE_BOLD and STYLE_BAD cells are bold. */
void grid_write_markdown(const Grid *grid, FILE *out);
