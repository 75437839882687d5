#include "database/arch_audit.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "database/database.h"
#include "host/unnamed_archs.h"

#define FILES_SHOWN 10

/* Files with the same compiler and arch flags, which are judged together. */
typedef struct {
    char *compiler;
    ArchList *list; /* NULL with a problem */
    char *problem;
    GPtrArray *files;
} FileSet;

typedef struct {
    ArchReader *reader;
    const ArchAuditSpec *spec;
    GPtrArray *file_sets; /* in the order of their first files */
    GHashTable *by_key;
    GStrv before, after; /* the words of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS */
    char *root;          /* that files are shown relative to */
} Auditor;

static void file_set_free(gpointer data)
{
    FileSet *file_set = data;
    g_free(file_set->compiler);
    arch_list_free(file_set->list);
    g_free(file_set->problem);
    g_ptr_array_unref(file_set->files);
    g_free(file_set);
}

static void auditor_clear(Auditor *auditor)
{
    g_ptr_array_unref(auditor->file_sets);
    g_hash_table_unref(auditor->by_key);
    g_strfreev(auditor->before);
    g_strfreev(auditor->after);
    g_free(auditor->root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Auditor, auditor_clear)

/* nvcc adds these variables to every command, and no database shows them. */
static GStrv read_variable(ArchReader *reader, const char *name)
{
    GStrv words = NULL;
    if (!g_getenv(name) || !g_shell_parse_argv(g_getenv(name), NULL, &words, NULL))
        return NULL;
    for (char **word = words; *word; word++)
        if (arch_flag_length(word))
            words_printf_once(reader->notes, "%s holds arch flags, and counts for every file: %s", name,
                              g_getenv(name));
    return words;
}

static const char *shown_path(const Auditor *auditor, const char *path)
{
    size_t length = strlen(auditor->root);
    return length > 1 && files_is_inside(path, auditor->root) && path[length] ? path + length + 1 : path;
}

static gboolean is_selected(const Auditor *auditor, const DatabaseEntry *entry)
{
    for (char *const *glob = auditor->spec->only; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, entry->file) ||
            g_pattern_match_simple(*glob, shown_path(auditor, entry->file)) ||
            (entry->output && g_pattern_match_simple(*glob, entry->output)))
            return TRUE;
    return !auditor->spec->only;
}

static FileSet *read_entry(const Auditor *auditor, const DatabaseEntry *entry)
{
    FileSet *file_set = g_new0(FileSet, 1);
    file_set->files = words_new();
    file_set->problem = g_strdup(entry->problem);
    if (entry->problem)
        return file_set;
    g_autoptr(GPtrArray) words = words_new();
    words_add_all(words, auditor->before);
    words_add_all(words, entry->argv + 1);
    words_add_all(words, auditor->after);
    g_autoptr(GError) unreadable = NULL;
    file_set->list = arch_list_from_nvcc(words_strv(words), &unreadable);
    file_set->problem = unreadable ? g_strdup(unreadable->message) : NULL;
    file_set->compiler = strchr(entry->argv[0], '/') ? g_canonicalize_filename(entry->argv[0], entry->folder)
                                                     : g_strdup(entry->argv[0]);
    return file_set;
}

static void add_entry(Auditor *auditor, const DatabaseEntry *entry)
{
    FileSet *fresh = read_entry(auditor, entry);
    g_autoptr(GString) key = g_string_new(fresh->problem ? fresh->problem : fresh->compiler);
    for (guint i = 0; fresh->list && i < fresh->list->origins->len; i++)
        g_string_append_printf(key, "\n%s", g_array_index(fresh->list->origins, ArchOrigin, i).flag);
    for (guint i = 0; fresh->list && i < fresh->list->notes->len; i++)
        g_string_append_printf(key, "\n%s", (char *)fresh->list->notes->pdata[i]);
    FileSet *file_set = g_hash_table_lookup(auditor->by_key, key->str);
    if (file_set) {
        file_set_free(fresh);
    } else {
        file_set = fresh;
        g_ptr_array_add(auditor->file_sets, file_set);
        g_hash_table_insert(auditor->by_key, g_strdup(key->str), file_set);
    }
    words_add(file_set->files, shown_path(auditor, entry->file), NULL);
}

/* Notes a finding after the file_set's files. */
static void G_GNUC_PRINTF(3, 4) note(ArchReader *reader, const FileSet *file_set, const char *format, ...)
{
    g_autofree char *files = words_join_some(file_set->files, FILES_SHOWN);
    g_autoptr(GString) line = g_string_new(files);
    g_string_append(line, ": ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
    words_add(reader->notes, line->str, NULL);
}

static const Toolkit *find_toolkit(ArchReader *reader, const FileSet *file_set)
{
    g_autofree char *nvcc = reader->toolkit.cuda ? NULL : g_find_program_in_path(file_set->compiler);
    return nvcc ? host_toolkit(reader->host, nvcc, NULL) : NULL;
}

static TargetSet *resolve_file_set(ArchReader *reader, const FileSet *file_set, const Toolkit *toolkit,
                                   GError **error)
{
    int cuda = toolkit ? load_cuda_number(toolkit->version) : reader->toolkit.cuda;
    if (!cuda && (file_set->list->keywords || !file_set->list->origins->len)) {
        error_set(error, STATUS_ENVIRONMENT,
                  "its archs are left to %s, which does not run here; give its version with --toolkit",
                  file_set->compiler);
        return NULL;
    }
    for (guint i = 0; i < file_set->list->notes->len; i++)
        note(reader, file_set, "%s", (char *)file_set->list->notes->pdata[i]);
    g_ptr_array_set_size(file_set->list->notes, 0);
    gboolean native = file_set->list->keywords & ARCH_NATIVE;
    const Driver *driver = native ? host_driver(reader->host, error) : NULL;
    const ToolkitFacts *facts = facts_toolkit(cuda);
    Target usual = {.arch = facts ? (guint16)facts->default_arch : 0};
    if ((native && !driver) || !unnamed_archs_add(file_set->list, driver, cuda, usual, error))
        return NULL;
    return arch_reader_resolve(reader, file_set->list, toolkit, error);
}

/* The flag that names a target, or else the one with a keyword. */
static const char *find_source(const ArchList *list, Target target)
{
    const char *source = NULL;
    for (guint i = 0; i < list->origins->len; i++) {
        const ArchOrigin *origin = &g_array_index(list->origins, ArchOrigin, i);
        if (target_compare(origin->target, target) == 0)
            return origin->flag;
        if (!origin->target.arch)
            source = origin->flag;
    }
    return source;
}

/* Notes the targets with the flags that carry them, one line for each run of targets from one flag. */
static void note_sources(ArchReader *reader, const FileSet *file_set, const char *verb,
                         const TargetSet *targets)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < targets->len; i++) {
        const char *source = find_source(file_set->list, target_set_at(targets, i));
        g_string_append_printf(names, " %s", target_name(target_set_at(targets, i)));
        if (i + 1 < targets->len && find_source(file_set->list, target_set_at(targets, i + 1)) == source)
            continue;
        note(reader, file_set, "%s%s, from %s", verb, names->str, source);
        g_string_truncate(names, 0);
    }
}

static gboolean note_differences(ArchReader *reader, const FileSet *file_set, const TargetSet *found,
                                 const TargetSet *intended)
{
    g_autoptr(TargetSet) extra = target_set_subtract(found, intended);
    g_autoptr(TargetSet) missing = target_set_subtract(intended, found);
    note_sources(reader, file_set, "extra", extra);
    if (missing->len) {
        g_autofree char *names = arch_list_names(missing);
        g_autofree char *flags = arch_list_format(missing, "nvcc", NULL);
        note(reader, file_set, "missing %s; no flag asks for %s", names, flags ? flags : "them");
    }
    return extra->len || missing->len;
}

/* With --toolkit, the whole list is held against that one instead. */
static gboolean note_refusals(ArchReader *reader, const FileSet *file_set, const TargetSet *found,
                              const Toolkit *toolkit)
{
    g_autoptr(TargetSet) refused = toolkit ? target_set_subtract(found, toolkit->targets) : target_set_new();
    for (guint i = 0; i < refused->len; i++) {
        Target target = target_set_at(refused, i);
        g_autofree char *why = NULL;
        facts_refusal(load_cuda_number(toolkit->version), target, &why);
        if (!target.ptx || !target_set_has(refused, target_as_cubin(target)))
            note(reader, file_set, "its nvcc refuses %s: %s", find_source(file_set->list, target), why);
    }
    g_autofree char *clash = arch_list_clash(found);
    if (clash)
        note(reader, file_set, "%s", clash);
    return refused->len || clash;
}

static gboolean judge_file_set(const Auditor *auditor, const FileSet *file_set, TargetSet *all,
                               gboolean *faulty, GError **error)
{
    ArchReader *reader = auditor->reader;
    const Toolkit *toolkit = find_toolkit(reader, file_set);
    guint flags = file_set->list->origins->len;
    g_autoptr(TargetSet) found = resolve_file_set(reader, file_set, toolkit, error);
    if (!found) {
        g_prefix_error(error, "%s: ", (char *)file_set->files->pdata[0]);
        return FALSE;
    }
    target_set_add_all(all, found);
    g_autofree char *names = arch_list_names(found);
    g_autofree char *uncovered = load_name_uncovered(found, auditor->spec->gpus);
    if (uncovered)
        note(reader, file_set, "does not cover %s", uncovered);
    *faulty = note_refusals(reader, file_set, found, toolkit) || uncovered;

    if (auditor->spec->intend) {
        g_autoptr(TargetSet) intended = auditor->spec->intend(toolkit, auditor->spec->data, error);
        *faulty |= intended && note_differences(reader, file_set, found, intended);
        return intended != NULL;
    }
    /* A default is always worth a word, and the flags' own targets only where files differ. */
    if (file_set->list->origins->len > flags)
        note_sources(reader, file_set, "gets", found);
    else if (auditor->file_sets->len > 1)
        note(reader, file_set, "gets %s", names);
    return TRUE;
}

static gboolean read_databases(Auditor *auditor, GError **error)
{
    for (char *const *path = auditor->spec->databases; *path; path++) {
        g_autoptr(GPtrArray) entries = database_load(*path, error);
        if (!entries)
            return FALSE;
        gboolean any = FALSE;
        for (guint i = 0; i < entries->len; i++) {
            const DatabaseEntry *entry = entries->pdata[i];
            if (entry->kind == ENTRY_CUDA && is_selected(auditor, entry)) {
                add_entry(auditor, entry);
                any = TRUE;
            }
        }
        if (!any)
            return error_set(error, STATUS_INPUT, "%s has no CUDA entry%s, so there is nothing to check",
                             *path, auditor->spec->only ? " that --only matches" : "");
    }
    return TRUE;
}

ArchAudit *arch_audit_new(ArchReader *reader, const ArchAuditSpec *spec, GError **error)
{
    g_auto(Auditor) auditor = {
        .reader = reader,
        .spec = spec,
        .file_sets = g_ptr_array_new_with_free_func(file_set_free),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .root = g_get_current_dir(),
    };
    auditor.before = read_variable(reader, "NVCC_PREPEND_FLAGS");
    auditor.after = read_variable(reader, "NVCC_APPEND_FLAGS");
    if (!read_databases(&auditor, error))
        return NULL;
    g_autoptr(ArchAudit) audit = g_new0(ArchAudit, 1);
    audit->targets = target_set_new();
    for (guint i = 0; i < auditor.file_sets->len; i++) {
        const FileSet *file_set = auditor.file_sets->pdata[i];
        gboolean faulty = TRUE;
        if (file_set->problem)
            note(reader, file_set, "not checked: %s", file_set->problem);
        else if (!judge_file_set(&auditor, file_set, audit->targets, &faulty, error))
            return NULL;
        audit->files += file_set->files->len;
        audit->faulty += faulty ? file_set->files->len : 0;
    }
    return g_steal_pointer(&audit);
}

void arch_audit_free(ArchAudit *audit)
{
    g_array_unref(audit->targets);
    g_free(audit);
}
