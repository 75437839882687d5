#include "database/database.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/json.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/flags.h"

#define DATABASE_LIMIT (1000 << 20) /* under a power of two, to which a GString rounds its memory up */

void entry_free(gpointer data)
{
    DatabaseEntry *entry = data;
    g_free(entry->file);
    g_free(entry->folder);
    g_free(entry->output);
    g_free(entry->problem);
    g_free(entry);
}

gboolean entry_uses_nvcc(const DatabaseEntry *entry)
{
    const char *name = basename(entry->argv[0]);
    return strcmp(name, "nvcc") == 0 || g_str_has_prefix(name, "nvcc-");
}

/* Launchers and settings come first, so the compiler is the last word before the flags that is none. */
static guint count_launchers(char *const *words)
{
    static const char *const launchers[] = {"ccache", "sccache", "buildcache", "distcc", "icecc",
                                            "env",    "time",    "nice",       NULL};
    guint count = 0;
    if (words[1] && strcmp(basename(words[0]), "cmake") == 0 && strcmp(words[1], "-E") == 0 && words[2])
        count = 2;
    for (guint i = count; words[i] && *words[i] != '-'; i++)
        if (strcmp(basename(words[i]), "nvcc") == 0)
            return i;
    while (words[count + 1] &&
           (g_strv_contains(launchers, basename(words[count])) || strchr(basename(words[count]), '=') ||
            (*words[count] != '/' && strchr(words[count], '='))))
        count++;
    return count;
}

static const char *language_of(const DatabaseEntry *entry)
{
    static const char *const by_ending[][2] = {{".cu", "cu"},   {".c", "c"},     {".cc", "c++"},
                                               {".cpp", "c++"}, {".cxx", "c++"}, {".c++", "c++"},
                                               {".C", "c++"}};
    const char *language = flags_last(entry->argv + 1, FLAG_LANGUAGE);
    for (guint i = 0; !language && i < G_N_ELEMENTS(by_ending); i++)
        if (g_str_has_suffix(entry->file, by_ending[i][0]))
            language = by_ending[i][1];
    return language ? language : "";
}

static gboolean made_by_nvcc(const DatabaseEntry *entry)
{
    return !entry_uses_nvcc(entry) &&
           (text_list_has(entry->argv, "-D__NVCC__") || strstr(entry->file, "/tmpxft_") ||
            strstr(entry->file, ".cudafe1.") || g_str_has_prefix(basename(entry->argv[0]), "cc1"));
}

static EntryKind kind_of(const DatabaseEntry *entry)
{
    if (flags_last(entry->argv + 1, FLAG_NO_OBJECT) || made_by_nvcc(entry))
        return ENTRY_OTHER;
    const char *language = language_of(entry);
    if (strcmp(language, "cu") == 0 || strcmp(language, "cuda") == 0)
        return ENTRY_CUDA;
    return strcmp(language, "c") == 0 || strcmp(language, "c++") == 0 ? ENTRY_HOST : ENTRY_OTHER;
}

static void set_problem(DatabaseEntry *entry, const char *problem)
{
    if (!entry->problem)
        entry->problem = g_strdup(problem);
}

/* NULL if the record has no command. One that cannot be split is the entry's problem. */
static GStrv command_words(const json_t *record, DatabaseEntry *entry)
{
    g_autoptr(GPtrArray) arguments = json_get_words(record, "arguments");
    if (arguments->len)
        return arguments->len == json_array_size(json_object_get(record, "arguments"))
                   ? g_strdupv(words_strv(arguments))
                   : NULL;
    const char *command = json_get_text(record, "command");
    g_autoptr(GError) failure = NULL;
    GStrv words = command ? flags_parse(command, &failure) : NULL;
    if (!failure)
        return words;
    entry->problem = g_strconcat("in its command, ", failure->message, NULL);
    return g_strsplit(command + strspn(command, " "), " ", -1);
}

static void set_command(DatabaseEntry *entry, char *const *words)
{
    static const char *const operators[] = {"&&", "||", ";", "|", ">", "<", NULL};
    g_assert(words[0]);
    for (char *const *word = words; *word; word++)
        if (g_strv_contains(operators, *word))
            set_problem(entry, "its command is a line of shell, not one call of a compiler");
    g_autoptr(GPtrArray) written = words_new();
    for (guint launchers = count_launchers(words); launchers > 0; launchers--, words++)
        if (regex_matches(*words, "^\\w+="))
            words_add(written, written->len ? *words : "env", written->len ? NULL : *words, NULL);
    words_add_all(written, words);
    entry->written = text_list_of(words_strv(written));
    g_autoptr(GError) failure = NULL;
    g_auto(GStrv) flags = flags_expand(words + 1, entry->folder, &failure);
    if (failure)
        set_problem(entry, failure->message);
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, words[0], NULL);
    words_add_all(argv, flags ? flags : words + 1);
    entry->argv = text_list_of(words_strv(argv));
}

DatabaseEntry *entry_of_call(char *const *words, const char *folder, const char *file)
{
    DatabaseEntry *entry = g_new(DatabaseEntry, 1);
    *entry = (DatabaseEntry){.kind = ENTRY_CUDA, .file = g_strdup(file), .folder = g_strdup(folder)};
    set_command(entry, words);
    return entry;
}

/* Returns what the record lacks, or NULL. */
static const char *read_entry(const json_t *record, const char *home, DatabaseEntry *entry)
{
    const char *folder = json_get_text(record, "directory"), *file = json_get_text(record, "file");
    if (!folder || !file)
        return folder ? "`file`" : "`directory`";
    entry->folder = input_path(folder, home);
    entry->file = input_path(file, entry->folder);
    g_auto(GStrv) words = command_words(record, entry);
    if (!words || !words[0])
        return "`command`, or `arguments` as a list of strings";
    set_command(entry, words);
    const char *output = flags_last(entry->argv + 1, FLAG_OUTPUT);
    if (output || (output = json_get_text(record, "output")))
        entry->output = input_path(output, entry->folder);
    entry->kind = kind_of(entry);
    if (entry->kind == ENTRY_CUDA && !entry_uses_nvcc(entry) && !entry->problem)
        entry->problem = g_strdup_printf("it is compiled by %s, and only nvcc's commands can be rebuilt",
                                         basename(entry->argv[0]));
    return NULL;
}

static gboolean refuse_json(const char *path, const char *text, const char *at, const char *fault,
                            GError **error)
{
    int line = 1;
    for (const char *start = text; (start = memchr(start, '\n', (gsize)(at - start))); text = ++start)
        line++;
    return error_set(error, STATUS_INPUT, "%s:%d:%d: %s; a compile database is JSON, saved as UTF-8", path,
                     line, (int)(at - text), fault);
}

/* One entry at a time, since a tree of them all takes several times the file's size. */
static gboolean read_entries(const char *path, const GString *text, GPtrArray *entries, GError **error)
{
    static const char blanks[] = " \t\r\n";
    g_autofree char *resolved = files_resolve(path), *home = g_path_get_dirname(resolved);
    const char *at = text->str + strspn(text->str, blanks), *end = text->str + text->len;
    if (*at == '{')
        return error_set(error, STATUS_INPUT, "%s is no compile database: that is a list of entries", path);
    gboolean empty = *at == '[' && at[1 + strspn(at + 1, blanks)] == ']';
    for (char before = '['; !empty && *at == before; before = ',', at += strspn(at, blanks)) {
        json_error_t fault;
        g_autoptr(json_t) record = json_loadb(at + 1, (size_t)(end - at - 1), JSON_DISABLE_EOF_CHECK, &fault);
        at += 1 + fault.position;
        if (!record)
            return refuse_json(path, text->str, at, fault.text, error);
        g_ptr_array_add(entries, g_new0(DatabaseEntry, 1));
        const char *lack = read_entry(record, home, entries->pdata[entries->len - 1]);
        if (lack)
            return error_set(error, STATUS_INPUT, "%s: entry %u has no %s; generate the database again", path,
                             entries->len, lack);
    }
    at = empty ? strchr(at, ']') : at;
    return ((empty || entries->len) && *at == ']' && at + 1 + strspn(at + 1, blanks) == end) ||
           refuse_json(path, text->str, at,
                       empty || entries->len ? "a comma, or the last `]`, is expected" : "`[` is expected",
                       error);
}

GPtrArray *database_load(const char *path, GError **error)
{
    g_autofree char *file = g_file_test(path, G_FILE_TEST_IS_DIR)
                                ? g_build_filename(path, "compile_commands.json", NULL)
                                : g_strdup(path);
    g_autoptr(GString) text = input_read(file, "compile database", DATABASE_LIMIT, error);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    return text && read_entries(file, text, entries, error) ? g_steal_pointer(&entries) : NULL;
}
