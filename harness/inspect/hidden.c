#include "inspect/hidden.h"

#include <elf.h>

#include "inspect/elf.h"

/* Each test gets the bytes from a marker on, and tells the real thing from code that merely looks for it. */
static gboolean is_fatbin(Span bytes)
{
    Image image;
    return bytes.size > 16 && fatbin_next_image(&(Span){bytes.data + 16, bytes.size - 16}, &image);
}

static gboolean is_cubin(Span bytes)
{
    ElfFacts facts;
    return elf_facts(bytes, &facts) && facts.machine == EM_CUDA;
}

static gboolean is_ptx(Span bytes)
{
    Span opening = {bytes.data, MIN(bytes.size, 4096)};
    opening.size = strnlen((const char *)opening.data, opening.size);
    return span_after(opening, ".entry ").data != NULL;
}

static const struct {
    const char *what, *marker;
    gboolean (*test)(Span bytes);
} signs[] = {
    {"fatbins", "\x50\xed\x55\xba\x01", is_fatbin},
    {"cubins", ELFMAG "\x02\x01\x01", is_cubin},
    {"PTX", "\n.target sm_", is_ptx},
};

static gboolean shows_sign(Span bytes, const char *marker, gboolean (*test)(Span bytes))
{
    while ((bytes = span_after(bytes, marker)).data)
        if (test((Span){bytes.data - strlen(marker), bytes.size + strlen(marker)}))
            return TRUE;
    return FALSE;
}

char *hidden_code(Span file)
{
    g_autoptr(GArray) sections = elf_data_sections(file);
    for (gsize j = 0; j < G_N_ELEMENTS(signs); j++)
        for (guint i = 0; i < sections->len; i++) {
            const ElfSection *section = &g_array_index(sections, ElfSection, i);
            if (g_strv_contains(
                    (const char *[]){FATBIN_SECTION, FATBIN_RELOCATABLE_SECTION, ".eh_frame", NULL},
                    section->name))
                continue;
            if (shows_sign(section->content, signs[j].marker, signs[j].test))
                return g_strdup_printf("it keeps %s in %s, to load by rules of its own", signs[j].what,
                                       section->name);
        }
    return NULL;
}
