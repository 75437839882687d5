#include "reuse/roots.h"

#include "base/files.h"
#include "cuda/flags.h"

#define PREFIX_MAP "-prefix-map="

static gboolean is_in_name(char c)
{
    return g_ascii_isalnum(c) || (c & 0x80) || (c && strchr("_.+-~@", c));
}

/* The length of the longest folder that the path starts with, or 0. The path ends before `end`. */
static gsize longest(TextList folders, const char *path, const char *end, guint *index)
{
    gsize best = 0;
    for (guint i = 0; folders && folders[i]; i++) {
        gsize length = strlen(folders[i]);
        if (length > best && length <= (gsize)(end - path) && memcmp(path, folders[i], length) == 0 &&
            (path + length == end || !is_in_name(path[length]))) {
            best = length;
            *index = i;
        }
    }
    return best;
}

static gboolean starts_with_root(const Roots *roots, const char *path, const char *end, guint *index)
{
    guint unused;
    gsize length = longest(roots->folders, path, end, index);
    return length && length > longest(roots->fixed, path, end, &unused);
}

int roots_split(const Roots *roots, const char *path, const char **rest)
{
    guint index;
    gboolean inside = starts_with_root(roots, path, path + strlen(path), &index) &&
                      files_is_inside(path, roots->folders[index]);
    *rest = path + (inside ? strlen(roots->folders[index]) : 0);
    return inside ? (int)index : -1;
}

gboolean roots_account_for(const Roots *roots, const char *path)
{
    const char *rest;
    guint unused;
    return roots_split(roots, path, &rest) >= 0 || longest(roots->fixed, path, path + strlen(path), &unused);
}

/* A path starts after anything but another's name, or straight after an option such as -I. */
static gboolean may_start_path(const char *start, const char *at)
{
    const char *word = at;
    while (word > start && g_ascii_isalpha(word[-1]))
        word--;
    if (word < at && (word == start || *--word != '-'))
        return FALSE;
    return word == start || !(is_in_name(word[-1]) || word[-1] == '/');
}

const char *roots_find(const Roots *roots, Span text, const char *from, guint *index)
{
    const char *start = (const char *)text.data, *end = start + text.size;
    for (; roots->count && from < end; from++)
        if ((*from == '/' || *from == '~') && may_start_path(start, from) &&
            starts_with_root(roots, from, end, index))
            return from;
    return NULL;
}

gboolean roots_show_in_code(const Roots *roots, Span text, IsToolchains is_toolchains, gpointer data)
{
    guint root;
    for (const char *at = (const char *)text.data; (at = roots_find(roots, text, at, &root)); at++)
        if (!preprocessed_in_marker(text, at))
            return TRUE;
    return roots->count && preprocessed_asks(text, "__builtin_FILE", is_toolchains, data);
}

void roots_hash(const Roots *roots, Hash *hash, Span text)
{
    const char *rest = (const char *)text.data;
    guint index;
    for (const char *root; (root = roots_find(roots, text, rest, &index));) {
        hash_bytes(hash, "text", rest, (gsize)(root - rest));
        hash_bytes(hash, "root", &index, sizeof index);
        rest = root + strlen(roots->folders[index]);
    }
    hash_bytes(hash, "end", rest, text.size - (gsize)(rest - (const char *)text.data));
}

void roots_hash_words(const Roots *roots, Hash *hash, char *const *words)
{
    for (; words && *words; words++)
        roots_hash(roots, hash, span_of_text(*words));
    hash_text(hash, "words", NULL);
}

GString *roots_move(const Roots *roots, TextList earlier, Span text)
{
    Roots old = {earlier, roots->count, roots->fixed, FALSE};
    GString *moved = g_string_sized_new(text.size);
    const char *rest = (const char *)text.data;
    guint index;
    for (const char *root; (root = roots_find(&old, text, rest, &index));) {
        g_string_append(g_string_append_len(moved, rest, root - rest), roots->folders[index]);
        rest = root + strlen(earlier[index]);
    }
    return g_string_append_len(moved, rest, (const char *)text.data + text.size - rest);
}

TextList roots_shown(TextList folders)
{
    g_autoptr(GPtrArray) shown = words_new();
    for (; folders && *folders; folders++)
        g_ptr_array_add(shown, text_without_home(*folders));
    return text_list_of(words_strv(shown));
}

const char *roots_move_shown(const Roots *roots, TextList earlier, const char *text)
{
    if (!text)
        return NULL;
    Roots shown = {roots_shown(roots->folders), roots->count, roots_shown(roots->fixed), FALSE};
    g_autoptr(GString) moved = roots_move(&shown, earlier, span_of_text(text));
    return text_intern(moved->str);
}

gboolean roots_in_ptx(const Roots *roots, guint index, Span ptx)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (const char *c = roots->folders[index]; *c; c++)
        g_string_append_printf(numbers, "%s%u", numbers->len ? ", " : "", (guchar)*c);
    return span_after(ptx, numbers->str).data != NULL;
}

static void add_folder(GPtrArray *folders, const char *path, gsize length)
{
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (*path == '/' && length > 1)
        g_ptr_array_add(folders, g_strndup(path, length));
}

/* Returns whether the flag has a relative path. `mapped` gets the prefixes that it replaces in __FILE__. */
static gboolean add_folders_of_flag(GPtrArray *folders, GPtrArray *mapped, Flag flag)
{
    const char *value = flag.value, *map = strstr(value, PREFIX_MAP);
    if (flag.role == FLAG_MACRO) {
        value += strcspn(value, "=");
        value += strspn(value, "=\\\"");
        add_folder(folders, value, strcspn(value, "\\\""));
    } else if (flag.role == FLAG_OTHER && map) {
        map += strlen(PREFIX_MAP);
        words_printf(mapped, "%.*s", (int)strcspn(map, "="), map);
        add_folder(folders, map, strcspn(map, "="));
    } else if (flag_role_is_path(flag.role) && *value != '/') {
        return TRUE;
    } else if (flag_role_is_path(flag.role) && !strchr(value, ',')) {
        add_folder(folders, value,
                   flag.role == FLAG_PRE_INCLUDE ? (gsize)(strrchr(value, '/') - value) : strlen(value));
        /* GCC names a system header by its real path where that is shorter. */
        g_autofree char *real = strcmp(flag.name, "-isystem") == 0 ? files_resolve(value) : NULL;
        if (real)
            add_folder(folders, real, strlen(real));
    }
    return FALSE;
}

static TextList list_fixed(const Unit *unit)
{
    const Toolkit *toolkit = unit->toolchain->toolkit;
    g_autoptr(GPtrArray) fixed = words_new();
    words_add(fixed, toolkit->nvcc, unit->toolchain->host_cxx->path, NULL);
    words_add_all(fixed, toolkit->include_dirs);
    words_add_all(fixed, toolkit->library_dirs);
    words_add_all(fixed, unit->toolchain->host_cxx->include_dirs);
    /* A distribution's toolkit has /usr for its own, where projects lie too. */
    if (strcmp(toolkit->root, "/usr") != 0)
        words_add(fixed, toolkit->root, NULL);
    return text_list_of(words_strv(fixed));
}

static gboolean is_outermost(const char *folder, TextList others)
{
    for (; others && *others; others++)
        if (strcmp(folder, *others) != 0 && files_is_inside(folder, *others))
            return FALSE;
    return TRUE;
}

/* Tools escape these characters each in its own way, and printf reads %. A prefix that is mapped within a
 * root's own name leaves the rest of that name in __FILE__, where it could not be recognised. */
static gboolean is_recognisable(const char *folder, const GPtrArray *mapped)
{
    for (const char *c = folder; *c; c++)
        if (g_ascii_iscntrl(*c) || strchr("\"'\\%?", *c))
            return FALSE;
    for (guint i = 0; i < mapped->len; i++)
        if (g_str_has_prefix(folder, mapped->pdata[i]) && strcmp(folder, mapped->pdata[i]) != 0)
            return FALSE;
    return g_utf8_validate(folder, -1, NULL);
}

Roots roots_of(const Unit *unit)
{
    Roots roots = {.fixed = list_fixed(unit)};
    /* Its output must be the very one that nvcc would write here. */
    if (((const Source *)unit->sources->pdata[0])->live)
        return (Roots){.fixed = roots.fixed, .has_relative = TRUE};
    g_autoptr(GPtrArray) named = words_new(), mapped = words_new();
    for (guint i = 0; i < unit->sources->len; i++) {
        const Source *source = unit->sources->pdata[i];
        add_folder(named, source->path, (gsize)(strrchr(source->path, '/') - source->path));
        g_autoptr(GArray) flags = flags_read(source->flags, unit->toolchain->flag_words);
        for (guint j = 0; j < flags->len; j++)
            roots.has_relative |= add_folders_of_flag(named, mapped, g_array_index(flags, Flag, j));
        roots.has_relative |= source->written != NULL;
    }
    for (guint i = 0; roots.has_relative && i < unit->sources->len; i++) {
        const char *folder = ((const Source *)unit->sources->pdata[i])->folder;
        add_folder(named, folder, strlen(folder));
    }
    if (unit->is_kernel)
        g_ptr_array_add(named, files_resource("kernels/include"));
    g_autoptr(GPtrArray) folders = words_new();
    for (guint i = 0, unused; i < named->len; i++) {
        const char *folder = named->pdata[i];
        if (longest(roots.fixed, folder, folder + strlen(folder), &unused) ||
            !is_outermost(folder, words_strv(named)))
            continue;
        if (!is_recognisable(folder, mapped))
            return roots;
        words_add_once(folders, folder);
    }
    roots.folders = text_list_of(words_strv(folders));
    roots.count = folders->len;
    return roots;
}
