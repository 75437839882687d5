#include "build/source_lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "causes/diagnostic.h"
#include "inspect/image.h"

typedef struct {
    Job *job;
    const char *folder;
    const Toolkit *toolkit;
    gboolean ended;
    SourceLine line; /* NULL unless it was found */
} LineSearch;

typedef struct {
    int file, line;
} SourcePlace;

/* What the PTX has said of the source, up to some line. */
typedef struct {
    char *function; /* mangled */
    gboolean is_kernel;
    GArray *places; /* SourcePlace: the last .loc, then each call that it is inlined at */
} PtxPosition;

/* Reads the number after the blanks at `*text`, and steps past it. */
static int next_number(const char **text)
{
    return (int)strtol(*text, (char **)text, 10);
}

static SourcePlace read_place(const char *text)
{
    int file = next_number(&text);
    return (SourcePlace){file, next_number(&text)};
}

/* An inlined line follows the .loc of its call, which follows that of the call's caller. */
static void take_loc(GArray *places, const char *loc)
{
    const char *inlined = strstr(loc, "inlined_at");
    SourcePlace own = read_place(loc),
                caller = inlined ? read_place(inlined + strlen("inlined_at")) : (SourcePlace){0};
    while (places->len && memcmp(places->data, &caller, sizeof caller) != 0)
        g_array_remove_index(places, 0);
    if (inlined && !places->len)
        g_array_append_val(places, caller);
    g_array_prepend_val(places, own);
}

/* Reads up to the line numbered `last`, or to the first place in the function `symbol`. */
static gboolean seek(PtxPosition *position, char *const *lines, int last, const char *symbol)
{
    for (int number = 1; *lines; lines++, number++) {
        const char *line = *lines + strspn(*lines, " \t");
        char *function =
            **lines == '.' ? regex_capture(line, "\\.(?:entry|func)\\s+(?:\\([^)]*\\)\\s*)?([\\w$]+)") : NULL;
        if (function) {
            g_free(position->function);
            *position = (PtxPosition){function, strstr(line, ".entry") != NULL,
                                      g_array_set_size(position->places, 0)};
        } else if (g_str_has_prefix(line, ".loc") && g_ascii_isspace(line[4]))
            take_loc(position->places, line + 4);
        /* An error in a function's heading comes before its first place. */
        if (position->function && position->places->len &&
            (last ? number >= last : g_strcmp0(position->function, symbol) == 0))
            return TRUE;
    }
    return FALSE;
}

static char *file_name(const char *ptx, int file)
{
    g_autofree char *start = g_strdup_printf(".file\t%d \"", file);
    const char *name = strstr(ptx, start);
    name = name ? name + strlen(start) : NULL;
    g_autofree char *escaped = name ? g_strndup(name, strcspn(name, "\"\n")) : NULL;
    return escaped ? g_strcompress(escaped) : NULL;
}

static gboolean is_toolkits(const Toolkit *toolkit, const char *file)
{
    g_autofree char *real = files_resolve(file);
    for (char **folder = toolkit->include_dirs; *folder; folder++)
        if (files_is_inside(real, *folder))
            return TRUE;
    return FALSE;
}

/* The innermost place that is the user's to change. Empty if the error has none. */
static SourceLine describe(const LineSearch *search, const char *ptx, const char *output)
{
    g_auto(FirstError) error = diagnostic_first_error(output);
    g_autofree char *number = regex_capture(error.text, "^ptxas .*?, line (\\d{1,9});");
    g_autofree char *symbol = regex_capture(error.text, "(?:[Ff]unction '|for entry )([\\w$]+)");
    g_auto(GStrv) lines = g_strsplit(ptx, "\n", -1);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(SourcePlace));
    PtxPosition position = {.places = places};
    gboolean found = seek(&position, lines, number ? (int)strtol(number, NULL, 10) : 0, symbol);
    g_autofree char *function = position.function;
    for (guint i = 0; found && i < places->len; i++) {
        SourcePlace place = g_array_index(places, SourcePlace, i);
        g_autofree char *file = file_name(ptx, place.file);
        if (file && place.line > 0 && (i + 1 == places->len || !is_toolkits(search->toolkit, file))) {
            g_autofree char *name = image_plain_name(function);
            g_autofree char *within = g_strjoin(" ", position.is_kernel ? "kernel" : "function", name, NULL);
            return (SourceLine){text_intern(file), place.line, text_intern(within)};
        }
    }
    return (SourceLine){0};
}

static void compiled(const StepResult *result, gpointer data)
{
    LineSearch *search = data;
    g_autoptr(GPtrArray) names = files_list(search->folder);
    g_autofree char *ptx = NULL;
    for (guint i = 0; i < names->len && !ptx; i++)
        if (g_str_has_suffix(names->pdata[i], ".ptx"))
            g_file_get_contents(job_path(search->job, search->folder, names->pdata[i]), &ptx, NULL, NULL);
    if (ptx)
        search->line = describe(search, ptx, result->output);
    search->ended = TRUE;
}

static void search_start(LineSearch *search, const Built *built)
{
    Job *job = search->job;
    const Source *source = job->unit->sources->pdata[built->source];
    g_autoptr(GPtrArray) argv =
        command_compile_one(job->unit, source, target_as_cubin(cell_target(&built->cell)),
                            job_path(job, search->folder, "lines.o"));
    words_add(argv, "--keep", "--keep-dir", search->folder, NULL);
    /* -G gives the lines already, and nvcc warns if it has both. */
    if (!words_have(argv, "-G"))
        words_add(argv, "-lineinfo", NULL);
    job_step(job,
             (Step){.child = {.argv = words_strv(argv), .folder = source->folder}, .home = search->folder},
             compiled, search);
}

/* NULL if the cell needs none. */
static const LineSearch *search_for(Job *job, const Built *built)
{
    /* A failure that a corpus kernel's needs foretell is not worth a compile. */
    if (built->cell.stage != STAGE_ASSEMBLE || built->cell.unmet_need)
        return NULL;
    g_auto(FirstError) error = diagnostic_first_error(built->cell.diagnostic);
    if (!regex_matches(error.text, "^ptxas .*(?:, line \\d+;|Entry function '|for entry )"))
        return NULL;
    g_autofree char *gist = diagnostic_gist(error.message),
                    *key = g_strdup_printf("%u %s", built->source, gist);
    if (!job->line_searches)
        job->line_searches = job_own(job, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                     (GDestroyNotify)g_hash_table_unref);
    LineSearch *search = g_hash_table_lookup(job->line_searches, key);
    if (!search) {
        search = g_new(LineSearch, 1);
        *search = (LineSearch){job, job_make_folder(job), job->unit->toolchain->toolkit, FALSE, {0}};
        g_hash_table_insert(job->line_searches, g_steal_pointer(&key), search);
        search_start(search, built);
    }
    return search;
}

gboolean source_line_find(Job *job, const Built *built)
{
    const LineSearch *search = search_for(job, built);
    return !search || search->ended;
}

void source_line_add(Job *job, Built *built)
{
    const LineSearch *search = search_for(job, built);
    if (!search || !search->line.file)
        return;
    const char *text = built->cell.diagnostic;
    g_auto(FirstError) error = diagnostic_first_error(text);
    const char *end = strchrnul(text + error.start, '\n');
    SourceLine place = built->cell.source_line = search->line;
    built->cell.diagnostic =
        job_own(job,
                g_strdup_printf("%.*s\narchproof: this comes from %s:%d, in %s%s", (int)(end - text), text,
                                place.file, place.line, place.within, end),
                g_free);
}
