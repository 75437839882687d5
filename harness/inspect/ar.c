#include "inspect/ar.h"

#include <ar.h>

#include "base/text.h"

/* A name ends with a slash. "/N" stands for the one at offset N in the table of long names. */
static const char *member_name(const char *field, Span long_names)
{
    guint64 offset = field[0] == '/' ? g_ascii_strtoull(field + 1, NULL, 10) : G_MAXUINT64;
    g_autofree char *name = offset < long_names.size ? g_strndup((const char *)long_names.data + offset,
                                                                 MIN(long_names.size - offset, 4096))
                                                     : g_strdup(field);
    name[strcspn(name, "\n")] = '\0';
    if (g_str_has_suffix(name, "/"))
        name[strlen(name) - 1] = '\0';
    return text_intern(name);
}

/* The symbol index is a count and the members' offsets, big-endian. It shows a cut between two members. */
static gboolean index_fits(Span index, gsize file_size)
{
    guint32 count = 0, offset;
    memcpy(&count, index.data, MIN(index.size, sizeof count));
    for (gsize i = 1; i <= GUINT32_FROM_BE(count) && i < index.size / sizeof offset; i++) {
        memcpy(&offset, index.data + i * sizeof offset, sizeof offset);
        if (GUINT32_FROM_BE(offset) >= file_size)
            return FALSE;
    }
    return TRUE;
}

static gboolean read_member(Span file, gsize at, char **field, Span *content)
{
    struct ar_hdr header;
    if (file.size - at < sizeof header)
        return FALSE;
    memcpy(&header, file.data + at, sizeof header);
    g_autofree char *digits = g_strchomp(g_strndup(header.ar_size, sizeof header.ar_size));
    guint64 size;
    if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0 ||
        !g_ascii_string_to_unsigned(digits, 10, 0, file.size - at - sizeof header, &size, NULL))
        return FALSE;
    *field = g_strchomp(g_strndup(header.ar_name, sizeof header.ar_name));
    *content = (Span){file.data + at + sizeof header, size};
    return strcmp(*field, "/") != 0 || index_fits(*content, file.size);
}

gboolean ar_next(Span file, ArMember *member)
{
    for (member->next = member->next ?: SARMAG; span_starts_with(file, ARMAG) && member->next < file.size;) {
        g_autofree char *field = NULL;
        if (!read_member(file, member->next, &field, &member->content))
            return FALSE;
        member->next += sizeof(struct ar_hdr) + member->content.size + member->content.size % 2;
        if (strcmp(field, "//") == 0) {
            member->long_names = member->content;
        } else if (strcmp(field, "/") != 0 && strcmp(field, "/SYM64/") != 0) {
            member->name = member_name(field, member->long_names);
            return TRUE;
        }
    }
    return FALSE;
}
