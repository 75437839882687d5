#include "matrix/arch_audit.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "matrix/database.h"

#define FILES_SHOWN 10

/* Files with the same compiler and arch flags, which are judged together. */
typedef struct {
    char *compiler;
    ArchList *list; /* NULL with a problem */
    char *problem;
    GPtrArray *files;
} Group;

typedef struct {
    ArchReader *reader;
    const ArchAuditSpec *spec;
    GPtrArray *groups; /* in the order of their first files */
    GHashTable *by_key;
    GStrv before, after; /* the words of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS */
    char *root;          /* that files are shown relative to */
} Auditor;

static void group_free(gpointer data)
{
    Group *group = data;
    g_free(group->compiler);
    arch_list_free(group->list);
    g_free(group->problem);
    g_ptr_array_unref(group->files);
    g_free(group);
}

static void auditor_clear(Auditor *auditor)
{
    g_ptr_array_unref(auditor->groups);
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

static gboolean is_selected(const Auditor *auditor, const Entry *entry)
{
    for (char *const *glob = auditor->spec->only; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, entry->file) ||
            g_pattern_match_simple(*glob, shown_path(auditor, entry->file)) ||
            (entry->output && g_pattern_match_simple(*glob, entry->output)))
            return TRUE;
    return !auditor->spec->only;
}

static Group *read_entry(const Auditor *auditor, const Entry *entry)
{
    Group *group = g_new0(Group, 1);
    group->files = words_new();
    group->problem = g_strdup(entry->problem);
    if (entry->problem)
        return group;
    g_autoptr(GPtrArray) words = words_new();
    words_add_all(words, auditor->before);
    words_add_all(words, entry->argv + 1);
    words_add_all(words, auditor->after);
    g_autoptr(GError) unreadable = NULL;
    group->list = arch_list_from_nvcc(words_strv(words), &unreadable);
    group->problem = unreadable ? g_strdup(unreadable->message) : NULL;
    group->compiler = strchr(entry->argv[0], '/') ? g_canonicalize_filename(entry->argv[0], entry->folder)
                                                  : g_strdup(entry->argv[0]);
    return group;
}

static void add_entry(Auditor *auditor, const Entry *entry)
{
    Group *fresh = read_entry(auditor, entry);
    g_autoptr(GString) key = g_string_new(fresh->problem ? fresh->problem : fresh->compiler);
    for (guint i = 0; fresh->list && i < fresh->list->origins->len; i++)
        g_string_append_printf(key, "\n%s", g_array_index(fresh->list->origins, ArchOrigin, i).flag);
    for (guint i = 0; fresh->list && i < fresh->list->notes->len; i++)
        g_string_append_printf(key, "\n%s", (char *)fresh->list->notes->pdata[i]);
    Group *group = g_hash_table_lookup(auditor->by_key, key->str);
    if (group) {
        group_free(fresh);
    } else {
        group = fresh;
        g_ptr_array_add(auditor->groups, group);
        g_hash_table_insert(auditor->by_key, g_strdup(key->str), group);
    }
    words_add(group->files, shown_path(auditor, entry->file), NULL);
}

/* Notes a finding after the group's files. */
static void G_GNUC_PRINTF(3, 4) note(ArchReader *reader, const Group *group, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < MIN(group->files->len, FILES_SHOWN); i++)
        g_string_append_printf(line, "%s%s", i ? ", " : "", (char *)group->files->pdata[i]);
    if (group->files->len > FILES_SHOWN)
        g_string_append_printf(line, " and %u more", group->files->len - FILES_SHOWN);
    g_string_append(line, ": ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
    words_add(reader->notes, line->str, NULL);
}

static const Toolkit *find_toolkit(ArchReader *reader, const Group *group)
{
    g_autofree char *nvcc = reader->toolkit.cuda ? NULL : g_find_program_in_path(group->compiler);
    return nvcc ? host_toolkit(reader->host, nvcc, NULL) : NULL;
}

static gboolean add_default(ArchList *list, int cuda, const char *why, GError **error)
{
    const ToolkitFacts *facts = facts_toolkit(cuda);
    if (!facts)
        return error_set(error, STATUS_ENVIRONMENT, "%s, and archproof does not know the default of CUDA %s",
                         why, facts_cuda_name(cuda));
    g_autofree char *source = g_strdup_printf("the default of nvcc %s (%s)", facts_cuda_name(cuda), why);
    for (guint8 ptx = 0; ptx <= 1; ptx++) {
        Target target = {(guint16)facts->default_arch, 0, ptx};
        ArchOrigin origin = {target, target_as_ptx(target), text_intern(source)};
        target_set_add(list->targets, target);
        g_array_append_val(list->origins, origin);
    }
    return TRUE;
}

/* nvcc's `native` is a cubin for each GPU and no PTX. Without a GPU or a flag, it falls to its default. */
static gboolean add_unnamed(ArchReader *reader, ArchList *list, int cuda, GError **error)
{
    if (!list->origins->len)
        return add_default(list, cuda, "no arch flag", error);
    if (!(list->keywords & ARCH_NATIVE))
        return TRUE;
    list->keywords &= ~(guint)ARCH_NATIVE;
    const Driver *driver = host_driver(reader->host, error);
    if (!driver)
        return FALSE;
    for (guint i = 0; i < driver->gpus->len; i++)
        target_set_add(list->targets, (Target){(guint16)g_array_index(driver->gpus, Gpu, i).arch, 0, 0});
    return driver->gpus->len || add_default(list, cuda, "-arch=native finds no GPU", error);
}

static TargetSet *resolve_group(ArchReader *reader, const Group *group, const Toolkit *toolkit,
                                GError **error)
{
    int cuda = toolkit ? load_cuda_number(toolkit->version) : reader->toolkit.cuda;
    if (!cuda && (group->list->keywords || !group->list->origins->len)) {
        error_set(error, STATUS_ENVIRONMENT,
                  "its archs are left to %s, which does not run here; give its version with --toolkit",
                  group->compiler);
        return NULL;
    }
    for (guint i = 0; i < group->list->notes->len; i++)
        note(reader, group, "%s", (char *)group->list->notes->pdata[i]);
    g_ptr_array_set_size(group->list->notes, 0);
    if (!add_unnamed(reader, group->list, cuda, error))
        return NULL;
    return arch_reader_resolve(reader, group->list, toolkit, error);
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
static void note_sources(ArchReader *reader, const Group *group, const char *verb, const TargetSet *targets)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < targets->len; i++) {
        const char *source = find_source(group->list, target_set_at(targets, i));
        g_string_append_printf(names, " %s", target_name(target_set_at(targets, i)));
        if (i + 1 < targets->len && find_source(group->list, target_set_at(targets, i + 1)) == source)
            continue;
        note(reader, group, "%s%s, from %s", verb, names->str, source);
        g_string_truncate(names, 0);
    }
}

static gboolean note_differences(ArchReader *reader, const Group *group, const TargetSet *found,
                                 const TargetSet *intended)
{
    g_autoptr(TargetSet) extra = target_set_subtract(found, intended);
    g_autoptr(TargetSet) missing = target_set_subtract(intended, found);
    note_sources(reader, group, "extra", extra);
    if (missing->len) {
        g_autofree char *names = arch_list_names(missing);
        g_autofree char *flags = arch_list_format(missing, "nvcc", NULL);
        note(reader, group, "missing %s; no flag asks for %s", names, flags ? flags : "them");
    }
    return extra->len || missing->len;
}

static gboolean judge_group(const Auditor *auditor, const Group *group, TargetSet *all, gboolean *faulty,
                            GError **error)
{
    ArchReader *reader = auditor->reader;
    const Toolkit *toolkit = find_toolkit(reader, group);
    guint flags = group->list->origins->len;
    g_autoptr(TargetSet) found = resolve_group(reader, group, toolkit, error);
    if (!found) {
        g_prefix_error(error, "%s: ", (char *)group->files->pdata[0]);
        return FALSE;
    }
    target_set_add_all(all, found);
    g_autofree char *names = arch_list_names(found);
    g_autofree char *uncovered = load_name_uncovered(found, auditor->spec->gpus);
    if (uncovered)
        note(reader, group, "does not cover %s", uncovered);
    *faulty = uncovered != NULL;

    if (auditor->spec->intend) {
        g_autoptr(TargetSet) intended = auditor->spec->intend(toolkit, auditor->spec->data, error);
        *faulty |= intended && note_differences(reader, group, found, intended);
        return intended != NULL;
    }
    /* A default is always worth a word, and the flags' own targets only where files differ. */
    if (group->list->origins->len > flags)
        note_sources(reader, group, "gets", found);
    else if (auditor->groups->len > 1)
        note(reader, group, "gets %s", names);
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
            const Entry *entry = entries->pdata[i];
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
        .groups = g_ptr_array_new_with_free_func(group_free),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .root = g_get_current_dir(),
    };
    auditor.before = read_variable(reader, "NVCC_PREPEND_FLAGS");
    auditor.after = read_variable(reader, "NVCC_APPEND_FLAGS");
    if (!read_databases(&auditor, error))
        return NULL;
    g_autoptr(ArchAudit) audit = g_new0(ArchAudit, 1);
    audit->targets = target_set_new();
    for (guint i = 0; i < auditor.groups->len; i++) {
        const Group *group = auditor.groups->pdata[i];
        gboolean faulty = TRUE;
        if (group->problem)
            note(reader, group, "not checked: %s", group->problem);
        else if (!judge_group(&auditor, group, audit->targets, &faulty, error))
            return NULL;
        audit->files += group->files->len;
        audit->faulty += faulty ? group->files->len : 0;
    }
    return g_steal_pointer(&audit);
}

void arch_audit_free(ArchAudit *audit)
{
    g_array_unref(audit->targets);
    g_free(audit);
}
