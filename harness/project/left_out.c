#include "project/left_out.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

#define COMPLAINT                                                                                            \
    "(?i)no such|not ?found|no rule|no module|can ?not|can't|could ?not|couldn't|unable|failed to|"          \
    "missing|not exist"

enum { NAME_LIMIT = 5, LOOK_LIMIT = 200000 /* files */ };

typedef struct {
    const BuildTree *tree;
    GHashTable *words; /* the last part of each word of a complaint */
    GPtrArray *found;
    guint looked;
} LeftOutSearch;

static void add_words(GHashTable *words, const char *line)
{
    g_auto(GStrv) parts = g_strsplit_set(line, " \t\r\"'`:;,()[]<>=", -1);
    for (char **word = parts; *word; word++) {
        gsize length = strlen(*word);
        while (length && strchr("./", (*word)[length - 1]))
            (*word)[--length] = '\0';
        /* A plain word of the complaint is no file's name. */
        if (strpbrk(*word, "./"))
            g_hash_table_add(words, g_path_get_basename(*word));
    }
}

static gboolean look(const char *path, const struct stat *info, gpointer data)
{
    LeftOutSearch *search = data;
    if (search->found->len >= NAME_LIMIT || search->looked++ > LOOK_LIMIT)
        return FALSE;
    const char *name = strrchr(path, '/') + 1;
    g_autofree char *own = build_tree_to_copy(search->tree, path);
    struct stat copied;
    if (g_hash_table_contains(search->words, name) && lstat(own, &copied) != 0)
        words_add(search->found, path + strlen(search->tree->original) + 1, NULL);
    return S_ISDIR(info->st_mode) && strcmp(name, ".git") != 0 && !files_exist_in(path, "pyvenv.cfg") &&
           !text_list_has(search->tree->own_paths, path);
}

void left_out_note(const BuildTree *tree, const Shell *shell, Cell *cell)
{
    g_autoptr(GPtrArray) lines = outcome_is_failure(cell->outcome) ? shell_log_lines(shell, COMPLAINT) : NULL,
                         found = words_new();
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; lines && i < lines->len; i++)
        add_words(words, lines->pdata[i]);
    if (g_hash_table_size(words))
        files_walk(tree->original, look, &(LeftOutSearch){tree, words, found, 0});
    g_autofree char *names = words_join(", ", found);
    g_autofree char *warning =
        g_strdup_printf("the command names %s, which the copy leaves out, as a clean checkout would; --copy "
                        "brings such files in",
                        names);
    cell_warn(cell, found->len ? warning : NULL);
}
