#include "matrix/headers.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/flags.h"

#define HEADER_LIMIT (256 << 20)
#define LINK_LIMIT 40
/* In the listing of a folder that cannot be read, whose files may still be opened. */
#define UNLISTED "/"

struct Headers {
    GHashTable *files;    /* path to Header */
    GHashTable *listings; /* folder to the set of its names in lower case */
    GHashTable *asked;    /* the names that were looked for in listings */
    GHashTable *steady;   /* folders whose path has led to the same place since `started` */
    struct timespec started;
    GPtrArray *early; /* Header: read before the clock had caught up; NULL once settled */
};

static void header_free(gpointer data)
{
    Header *header = data;
    g_ptr_array_unref(header->includes);
    g_free(header->real_path);
    g_free(header->path);
    g_free(header);
}

static gboolean is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

Headers *headers_new(void)
{
    Headers *headers = g_new(Headers, 1);
    headers->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, header_free);
    headers->listings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    headers->asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    headers->steady = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    headers->early = g_ptr_array_new();
    clock_gettime(CLOCK_REALTIME, &headers->started);
    return headers;
}

/* Files are stamped by the coarse clock, which lags the exact one. Once it has caught up, a stamp tells a
 * file that was written just before the start from one that is written later. */
static gboolean clock_has_caught_up(const Headers *headers)
{
    struct timespec coarse;
    clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
    return !is_before(coarse, headers->started);
}

void headers_free(Headers *headers)
{
    g_hash_table_unref(headers->files);
    g_hash_table_unref(headers->listings);
    g_hash_table_unref(headers->asked);
    g_hash_table_unref(headers->steady);
    g_clear_pointer(&headers->early, g_ptr_array_unref);
    g_free(headers);
}

/* The name of the directive on the line of `at`, or "". */
static const char *directive_at(const char *text, const char *at)
{
    const char *line = memrchr(text, '\n', (gsize)(at - text));
    line = line ? line + 1 : text;
    line += strspn(line, " \t");
    return *line == '#' ? line + 1 + strspn(line + 1, " \t") : "";
}

static gboolean follows(const char *text, const char *at, const char *word)
{
    return (gsize)(at - text) >= strlen(word) && g_str_has_prefix(at - strlen(word), word);
}

/* Whether the __has_include at `at`, which no name follows, still asks for a file. In a comment, or in
 * `#ifdef
 * __has_include` and its like, it does not. */
static gboolean asks_for_file(const char *text, const char *at)
{
    const GRegex *idle = regex_of("(\\b(defined|ifn?def|define|undef)[\\s(]*|//.*|/\\*((?!\\*/).)*)$");
    const char *line = memrchr(text, '\n', (gsize)(at - text));
    line = line ? line + 1 : text;
    return *directive_at(text, at) && !g_regex_match_full(idle, line, at - line, 0, 0, NULL, NULL);
}

/* Covers #include, #include_next, __has_include and macros such as _CCCL_HAS_INCLUDE. Comments and inactive
 * branches count too: a name too many only costs a needless check. */
static void find_includes(const char *text, const char *keyword, Header *header)
{
    for (const char *at = text; (at = strstr(at, keyword));) {
        const char *start = at;
        at += strlen(keyword);
        at += g_ascii_strncasecmp(at, "_next", strlen("_next")) == 0 ? strlen("_next") : 0;
        size_t gap = strspn(at, " \t(\r\n");
        gboolean is_called = memchr(at, '(', gap) != NULL;
        at += gap;
        if (follows(text, start, ".") && *keyword == 'i')
            header->not_cached = "embeds a file";
        if (*at != '"' && *at != '<') {
            header->computes_include |= directive_at(text, start) == start;
            /* The toolkit's own wrappers are trusted, so it is their callers that must spell names out. */
            header->hides_question |=
                (follows(text, start, "__has_") && asks_for_file(text, start - strlen("__has_"))) ||
                (follows(text, start, "CCCL_HAS_") && is_called);
            continue;
        }
        size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
        if (length > 0)
            g_ptr_array_insert(header->includes,
                               directive_at(text, start) == start ? (int)header->directives++ : -1,
                               g_strndup(at, length + 1));
    }
}

/* The length of a header's name at `at`, with its opening `"` or `<`; 0 if there is none. */
static size_t header_name_length(const char *at)
{
    static const char *const endings[] = {".h", ".hh", ".hpp", ".cuh"};
    size_t length = *at == '"' || *at == '<' ? 1 + strcspn(at + 1, "\"> \n") : 0;
    for (gsize i = 0; length && i < G_N_ELEMENTS(endings); i++)
        if (follows(at, at + length, endings[i]))
            return length;
    return 0;
}

/* A macro that stands for a header's name is most likely included somewhere. */
static void find_named_headers(const char *text, Header *header)
{
    for (const char *at = text; (at = strstr(at, "define "));) {
        at += strlen("define ");
        at += strspn(at, " \t");
        at += strcspn(at, " \t\n");
        at += strspn(at, " \t");
        size_t length = header_name_length(at);
        if (length)
            g_ptr_array_insert(header->includes, (int)header->directives++, g_strndup(at, length));
    }
}

/* A backslash joins its line to the next before anything else is read, even within a word. Returns the size.
 */
static gsize join_lines(char *text, gsize size)
{
    const char *end = text + size;
    char *to = text;
    for (const char *from = text, *slash; from < end;) {
        slash = memchr(from, '\\', (gsize)(end - from)) ?: end;
        if (to != from)
            memmove(to, from, (gsize)(slash - from));
        to += slash - from;
        if (slash == end)
            break;
        const char *after = slash + 1 + strspn(slash + 1, " \t\r");
        from = *after == '\n' ? after + 1 : slash + 1;
        if (*after != '\n')
            *to++ = '\\';
    }
    *to = '\0';
    return (gsize)(to - text);
}

static GString *read_text(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? input_read(path, "source", HEADER_LIMIT, NULL) : NULL;
}

static void read_header(Header *header)
{
    static const char *const hazards[][2] = {{"__DATE__", "uses the date"},
                                             {"__TIME", "uses the time"},
                                             {".incbin", "embeds a file"},
                                             {"#embed", "embeds a file"}};
    g_autoptr(GString) text = read_text(header->path);
    if (!text)
        return;
    header->exists = TRUE;
    header->content = digest_of(text->str, text->len);
    g_string_truncate(text, join_lines(text->str, text->len));
    /* Compilers pass over a zero byte. strstr is several times as fast as memmem. */
    for (char *zero = text->str; (zero = memchr(zero, 0, text->len - (gsize)(zero - text->str)));)
        *zero = ' ';
    find_includes(text->str, "include", header);
    find_includes(text->str, "INCLUDE", header);
    find_named_headers(text->str, header);
    header->says_once = strstr(text->str, "once") != NULL;
    header->reads_arch_list = strstr(text->str, "__CUDA_ARCH_LIST__") != NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(hazards); i++)
        if (strstr(text->str, hazards[i][0]))
            header->not_cached = hazards[i][1];
}

Header *headers_get(Headers *headers, const char *path)
{
    Header *header = g_hash_table_lookup(headers->files, path);
    if (!header) {
        header = g_memdup2(&(Header){.path = g_strdup(path), .includes = words_new()}, sizeof *header);
        g_hash_table_insert(headers->files, header->path, header);
        if (headers->early && !clock_has_caught_up(headers))
            g_ptr_array_add(headers->early, header);
        read_header(header);
    }
    return header;
}

void headers_read_flags(const Source *source, char *const *more_flags, GPtrArray *folders, GPtrArray *forced)
{
    g_autoptr(GArray) flags = flags_read(source->flags, more_flags);
    for (guint i = 0; i < flags->len; i++) {
        Flag flag = g_array_index(flags, Flag, i);
        if (flag.role == FLAG_INCLUDE_DIR && *flag.value != '$')
            g_ptr_array_add(folders,
                            g_build_filename(*flag.value == '/' ? "/" : source->folder, flag.value, NULL));
        else if (flag.role == FLAG_PRE_INCLUDE && forced)
            words_printf(forced, "\"%s", flag.value);
        const char *macro = flag.role == FLAG_MACRO && forced ? strchr(flag.value, '=') : NULL;
        size_t length = macro ? header_name_length(macro + 1) : 0;
        if (length)
            g_ptr_array_add(forced, g_strndup(macro + 1, length));
    }
}

void headers_settle(Headers *headers)
{
    while (headers->early && !clock_has_caught_up(headers))
        g_usleep(G_TIME_SPAN_MILLISECOND / 2);
    /* A change to one of these may bear a stamp from before the start. */
    for (guint i = 0; headers->early && i < headers->early->len; i++) {
        Header *header = headers->early->pdata[i];
        g_ptr_array_set_size(header->includes, 0);
        *header =
            (Header){.path = header->path, .includes = header->includes, .real_path = header->real_path};
        read_header(header);
    }
    g_clear_pointer(&headers->early, g_ptr_array_unref);
}

/* Most names are in few of the folders searched, and a listing says so without a system call for each. It is
 * in lower case for the sake of file systems that ignore case. */
static GHashTable *listing_of(Headers *headers, const char *folder)
{
    GHashTable *listing = g_hash_table_lookup(headers->listings, folder);
    if (!listing) {
        listing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
        if (!dir && g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_hash_table_add(listing, g_strdup(UNLISTED));
        for (const char *entry; dir && (entry = g_dir_read_name(dir));)
            g_hash_table_add(listing, g_ascii_strdown(entry, -1));
        g_hash_table_insert(headers->listings, g_strdup(folder), listing);
    }
    return listing;
}

static gboolean may_hold(Headers *headers, const char *folder, const char *name)
{
    GHashTable *listing = listing_of(headers, folder);
    char first[NAME_MAX + 1];
    size_t length = 0;
    for (; length < NAME_MAX && name[length] && name[length] != '/'; length++)
        first[length] = g_ascii_tolower(name[length]);
    first[length] = '\0';
    if (!g_hash_table_contains(headers->asked, first))
        g_hash_table_add(headers->asked, g_strdup(first));
    return *name == '.' || g_hash_table_contains(listing, first) || g_hash_table_contains(listing, UNLISTED);
}

Header *headers_find(Headers *headers, const char *folder, const char *name)
{
    if (*name != '/' && !may_hold(headers, folder, name))
        return NULL;
    g_autofree char *path = *name == '/' ? g_strdup(name) : g_strconcat(folder, "/", name, NULL);
    Header *header = headers_get(headers, path);
    return header->exists ? header : NULL;
}

void headers_look_again(Headers *headers)
{
    GHashTableIter files;
    gpointer header;
    for (g_hash_table_iter_init(&files, headers->files); g_hash_table_iter_next(&files, NULL, &header);)
        if (!((Header *)header)->exists)
            read_header(header);
    g_hash_table_remove_all(headers->listings);
    g_hash_table_remove_all(headers->steady);
}

/* A link that is swapped, or a folder that is moved into place, leaves the files under it as old as they
 * were. Moving a folder changes its ctime alone, where adding a file to it changes its mtime too. */
static gboolean leads_elsewhere(Headers *headers, const char *path, int depth)
{
    struct stat info;
    if (strcmp(path, "/") == 0 || g_hash_table_contains(headers->steady, path))
        return FALSE;
    if (depth > LINK_LIMIT || lstat(path, &info) != 0)
        return TRUE;
    g_autofree char *parent = g_path_get_dirname(path),
                    *link = S_ISLNK(info.st_mode) ? g_file_read_link(path, NULL) : NULL;
    g_autofree char *target = link ? g_build_filename(*link == '/' ? "/" : parent, link, NULL) : NULL;
    gboolean filled = S_ISDIR(info.st_mode) && !is_before(info.st_mtim, info.st_ctim);
    if ((!is_before(info.st_ctim, headers->started) && !filled) || leads_elsewhere(headers, parent, depth) ||
        (target && leads_elsewhere(headers, target, depth + 1)))
        return TRUE;
    g_hash_table_add(headers->steady, g_strdup(path));
    return FALSE;
}

gboolean headers_changed(Headers *headers, const char *path)
{
    return leads_elsewhere(headers, path, 0);
}

/* An answer is a line: its kind, a text, a space and a name. */
enum { ASKED = 'a', LISTING = 'l', ABSENT = 'n', PRESENT = 'f', SAME_TIME = 't' };

static Digest stamp_of(const struct stat *info)
{
    gint64 parts[] = {(gint64)info->st_ino, info->st_size, files_time(info->st_ctim),
                      files_time(info->st_mtim)};
    return digest_of(parts, sizeof parts);
}

/* Only the names that were asked for count, since a build's folders fill in any order. */
static guint64 sum_listing(Headers *headers, const char *folder)
{
    guint64 sum = 0;
    GHashTableIter names;
    gpointer name;
    for (g_hash_table_iter_init(&names, listing_of(headers, folder));
         g_hash_table_iter_next(&names, &name, NULL);)
        if (g_hash_table_contains(headers->asked, name) || strcmp(name, UNLISTED) == 0)
            sum += g_ascii_strtoull(digest_of(name, strlen(name)).hex + 16, NULL, 16);
    return sum;
}

/* For `#pragma once`, GCC takes two files with the same content and time for one. */
static void add_file_answers(GString *answers, const Header *header, GHashTable *by_content)
{
    struct stat own, other;
    if (!header->exists || stat(header->path, &own) != 0) {
        g_string_append_printf(answers, "%c %s\n", ABSENT, header->path);
        return;
    }
    g_string_append_printf(answers, "%c%s%s %s\n", PRESENT, stamp_of(&own).hex, header->content.hex,
                           header->path);
    const Header *like = header->says_once ? g_hash_table_lookup(by_content, header->content.hex) : NULL;
    if (like && stat(like->path, &other) == 0 && other.st_ino != own.st_ino)
        g_string_append_printf(answers, "%c%jd %s\n%c%jd %s\n", SAME_TIME, (intmax_t)own.st_mtime,
                               header->path, SAME_TIME, (intmax_t)other.st_mtime, like->path);
    g_hash_table_insert(by_content, (char *)header->content.hex, (gpointer)header);
}

char *headers_answers(Headers *headers)
{
    g_autoptr(GString) answers = g_string_new(NULL);
    g_autoptr(GHashTable) by_content = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iter;
    gpointer name, header;
    for (g_hash_table_iter_init(&iter, headers->asked); g_hash_table_iter_next(&iter, &name, NULL);)
        g_string_append_printf(answers, "%c %s\n", ASKED, (char *)name);
    for (g_hash_table_iter_init(&iter, headers->listings); g_hash_table_iter_next(&iter, &name, NULL);)
        g_string_append_printf(answers, "%c%" G_GUINT64_FORMAT " %s\n", LISTING, sum_listing(headers, name),
                               (char *)name);
    for (g_hash_table_iter_init(&iter, headers->files); g_hash_table_iter_next(&iter, NULL, &header);)
        add_file_answers(answers, header, by_content);
    return g_utf8_validate(answers->str, -1, NULL) ? g_string_free(g_steal_pointer(&answers), FALSE) : NULL;
}

static gboolean has_content(const char *path, const char *content)
{
    g_autoptr(GString) text = read_text(path);
    return text && strcmp(digest_of(text->str, text->len).hex, content) == 0;
}

static gboolean answer_holds(Headers *headers, char kind, const char *text, const char *name)
{
    enum { STAMP_LENGTH = sizeof(Digest) - 1 };
    struct stat info;
    if (kind == ASKED) {
        g_hash_table_add(headers->asked, g_strdup(name));
        return TRUE;
    }
    if (kind == LISTING)
        return sum_listing(headers, name) == g_ascii_strtoull(text, NULL, 10);
    if (stat(name, &info) != 0 || !S_ISREG(info.st_mode))
        return kind == ABSENT;
    if (kind == SAME_TIME)
        return info.st_mtime == g_ascii_strtoll(text, NULL, 10);
    return kind == PRESENT && strlen(text) > STAMP_LENGTH &&
           (strncmp(text, stamp_of(&info).hex, STAMP_LENGTH) == 0 || has_content(name, text + STAMP_LENGTH));
}

gboolean headers_answers_hold(const char *answers)
{
    Headers *headers = headers_new();
    g_autofree char *lines = g_strdup(answers);
    gboolean hold = TRUE;
    for (char *rest = lines, *line; hold && (line = strsep(&rest, "\n")) && *line;) {
        const char *text = strsep(&line, " ");
        hold = line && *text && answer_holds(headers, *text, text + 1, line);
    }
    headers_free(headers);
    return hold;
}

const char *header_real_path(Header *header)
{
    if (!header->real_path)
        header->real_path = files_resolve(header->path);
    return header->real_path;
}
