/* A unit's roots: the outermost folders that its commands name, outside the toolchain. A checkout that moves
 * changes its roots and nothing else in its commands, so keys that leave them out find its work again. */
#pragma once

#include "base/text.h"
#include "matrix/unit.h"
#include "reuse/preprocessed.h"

typedef struct {
    TextList folders; /* in the order that commands name them; none if the unit cannot be told elsewhere */
    guint count;
    TextList fixed;        /* the toolchain's folders, which stay where they are even within a root */
    gboolean has_relative; /* a command has a relative path, so its working folder lies in a root */
} Roots;

Roots roots_of(const Unit *unit);

/* The index of the root that `path` lies in, or -1. `*rest` is what follows that root, or all of the path. */
int roots_split(const Roots *roots, const char *path, const char **rest);

/* Whether the path lies in a root, or in a folder that is fixed. */
gboolean roots_account_for(const Roots *roots, const char *path);

/* Where a text next names a root, or a path in one, at `from` or later. NULL if it does not. */
const char *roots_find(const Roots *roots, Span text, const char *from, guint *index);

/* Whether the code in a preprocessed text can see a root: the text has one outside its line markers, as from
 * __FILE__, or it asks the compiler for a path. */
gboolean roots_show_in_code(const Roots *roots, Span text, IsToolchains is_toolchains, gpointer data);

/* Hashes a text or words so that the hash is the same wherever the roots lie. */
void roots_hash(const Roots *roots, Hash *hash, Span text);
void roots_hash_words(const Roots *roots, Hash *hash, char *const *words);

/* The text with the roots for those that the unit had `earlier`, which are as many. */
GString *roots_move(const Roots *roots, TextList earlier, Span text);
/* Folders as a cell shows them, with `~` for the home folder. */
TextList roots_shown(TextList folders);
/* Moves what a cell shows, from roots as they were shown. Interned; NULL for NULL. */
const char *roots_move_shown(const Roots *roots, TextList earlier, const char *text);

/* Whether PTX has that root in a string, which it spells in numbers. */
gboolean roots_in_ptx(const Roots *roots, guint index, Span ptx);
