/* Sorts modules into groups, and finds and names the holes. A large library has thousands of modules and
 * gigabytes of packed images, so as few as possible are unpacked. */
#include "inspect/module.h"

#include "base/error.h"
#include "base/text.h"
#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "inspect/coverage.h"
#include "inspect/image.h"

/* An image that defines nothing is 1 to 3 KiB, and a little more with the constants of some headers. */
#define EMPTY_IMAGE_LIMIT 8192
/* A hole is described from this many of its modules, or from fewer once this much has been unpacked. */
#define HOLE_SAMPLES 3
#define HOLE_SAMPLE_BYTES (1 << 20)

typedef struct {
    Binary *binary;
    char *const *accept;
    gboolean has_link, has_inputs;
    GHashTable *by_key;  /* a group's properties, as bytes, to the FatbinGroup */
    GHashTable *modules; /* FatbinGroup to a GPtrArray of its modules */
    GHashTable *small;   /* a small image's packed bytes to its ImageContent */
} Grouping;

/* The cheapest image that is no stub. */
static const Image *typical_image(const Module *module)
{
    return module->smallest.unpacked_size > EMPTY_IMAGE_LIMIT ? &module->smallest : &module->largest;
}

/* Every image that is read also tells its toolkit. */
static ImageContent *read_image(Binary *binary, const Module *module, const Image *image, GError **error)
{
    ImageContent *content = image_read(image);
    if (!content)
        error_set(error, STATUS_INPUT, "%s%sa %s image is damaged", module->member ? module->member : "",
                  module->member ? ": " : "", target_name(image->target));
    else
        binary->toolkit = MAX(binary->toolkit, content->toolkit);
    return content;
}

/* Matches "sm90_gemm", "arch::Sm80" and "ampere_sgemm", mangled or not, but neither "trsm_80" nor the
 * "SM_900" that CUB puts in every name. */
static const GRegex *arch_in_name(void)
{
    static GRegex *regex;
    if (regex)
        return regex;
    g_autoptr(GString) pattern = g_string_new("(?<![A-Za-z])(");
    for (const ArchFacts *row = facts_archs; row->arch; row++) {
        g_string_append_printf(pattern, "%s([Ss]m|cutlass)_?%d", row == facts_archs ? "" : "|", row->arch);
        if (row->generation)
            g_string_append_printf(pattern, "|(?i:%s)_", row->generation);
    }
    return regex = g_regex_new(g_string_append_c(pattern, ')')->str, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

/* The evidence that a module is meant for its own archs alone, or NULL. */
static const char *specific_evidence(const Module *module, const GPtrArray *names)
{
    guint suffixed = 0, named = 0;
    for (guint i = 0; i < module->targets->len; i++)
        suffixed += target_set_at(module->targets, i).suffix != 0;
    if (suffixed > 0 && suffixed == module->targets->len)
        return "it has only `a` and `f` targets";
    for (guint i = 0; i < names->len; i++)
        named += g_regex_match(arch_in_name(), names->pdata[i], 0, NULL);
    /* Such kernels often come with a helper or two. */
    return named > 0 && named * 2 >= names->len ? "its kernels are named for an arch" : NULL;
}

static gboolean any_matches(char *const *patterns, const char *text)
{
    while (text && *patterns && !g_pattern_match_simple(*patterns, text))
        patterns++;
    return text && *patterns;
}

/* Every kernel must match, or one pattern would hide the others that share a fatbin with it. */
static gboolean kernels_match(char *const *patterns, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *plain = image_plain_name(names->pdata[i]);
        if (!any_matches(patterns, plain) && !any_matches(patterns, names->pdata[i]))
            return FALSE;
    }
    return names->len > 0;
}

static gboolean is_accepted(char *const *patterns, const Module *module, const GPtrArray *names)
{
    g_autofree char *targets = arch_list_names(module->targets);
    /* Targets must match exactly: "*sm_90*" is meant for kernels, and would accept most of a library. */
    return text_list_has(patterns, targets) || any_matches(patterns, module->member) ||
           kernels_match(patterns, names) ||
           (text_list_has(patterns, ACCEPT_SPECIFIC) && specific_evidence(module, names));
}

static LinkRole role_of(const Grouping *grouping, const Module *module)
{
    if (!grouping->has_link || !grouping->has_inputs)
        return ROLE_PLAIN;
    if (module->relocatable)
        return ROLE_INPUT;
    return module->linked ? ROLE_LINKED : ROLE_PLAIN;
}

static void add_targets(GByteArray *key, const TargetSet *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        const int fields[] = {target.arch, target.suffix, target.ptx};
        g_byte_array_append(key, (const guint8 *)fields, sizeof fields);
    }
}

static void join_group(Grouping *grouping, const Module *module, gboolean accepted)
{
    const int traits[] = {module->isa, role_of(grouping, module), module->concat, module->has_lto,
                          accepted,    (int)module->targets->len};
    GByteArray *fields = g_byte_array_append(g_byte_array_new(), (const guint8 *)traits, sizeof traits);
    add_targets(fields, module->targets);
    add_targets(fields, module->zstd);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(fields);
    FatbinGroup *group = g_hash_table_lookup(grouping->by_key, key);
    if (!group) {
        group = binary_add_group(grouping->binary, g_array_ref(module->targets), g_array_ref(module->zstd));
        group->isa = module->isa;
        group->concat = module->concat;
        group->has_lto = module->has_lto;
        group->role = role_of(grouping, module);
        group->accepted = accepted;
        g_hash_table_insert(grouping->by_key, g_steal_pointer(&key), group);
        g_hash_table_insert(grouping->modules, group, g_ptr_array_new());
    }
    group->fatbins++;
    group->bytes += module->bytes;
    g_ptr_array_add(g_hash_table_lookup(grouping->modules, group), (gpointer)module);
}

/* nvcc adds an empty fatbin for each link and each file with no device code. Most small ones are alike. */
static gboolean find_empty(Grouping *grouping, const Module *module, gboolean *empty, GError **error)
{
    const Image *image = &module->largest;
    if (image->unpacked_size > EMPTY_IMAGE_LIMIT)
        return TRUE;
    g_autoptr(GBytes) packed = g_bytes_new_static(image->payload.data, image->payload.size);
    g_autoptr(ImageContent) fresh = NULL;
    const ImageContent *content = g_hash_table_lookup(grouping->small, packed);
    if (!content && !(content = fresh = read_image(grouping->binary, module, image, error)))
        return FALSE;
    *empty = content->empty;
    /* Joined images share their packed bytes. */
    if (fresh && !image->concat_size)
        g_hash_table_insert(grouping->small, g_steal_pointer(&packed), g_steal_pointer(&fresh));
    return TRUE;
}

static gboolean sort_module(Grouping *grouping, const Module *module, GError **error)
{
    LinkRole role = role_of(grouping, module);
    if (role == ROLE_LINKED)
        target_set_add_all(grouping->binary->link_targets, module->targets);
    if (module->targets->len == 0) {
        /* A link of PTX alone has no cubins, and an input of LTO IR alone keeps the driver from linking
         * again. */
        if (role != ROLE_PLAIN)
            join_group(grouping, module, FALSE);
        else if (module->bytes > 0 && !grouping->binary->unknown)
            grouping->binary->unknown =
                g_strdup("a fatbin has no cubin or PTX, only LTO IR or the like, for a later link");
        return TRUE;
    }

    grouping->binary->toolkit =
        MAX(grouping->binary->toolkit, module->isa ? facts_cuda_of_ptx_isa(module->isa) : 0);
    gboolean empty = FALSE;
    if (!find_empty(grouping, module, &empty, error))
        return FALSE;
    if (empty)
        return TRUE;
    g_autoptr(ImageContent) content = NULL;
    if (grouping->accept && !(content = read_image(grouping->binary, module, &module->largest, error)))
        return FALSE;
    join_group(grouping, module, content && is_accepted(grouping->accept, module, content->names));
    return TRUE;
}

static void add_once(GPtrArray *words, GHashTable *seen, const char *word)
{
    if (word && g_hash_table_add(seen, g_strdup(word)))
        words_add(words, word, NULL);
}

static gboolean sample_group(Binary *binary, FatbinGroup *group, const GPtrArray *modules, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < modules->len; i++)
        add_once(group->members, seen, ((const Module *)modules->pdata[i])->member);
    guint samples = MIN(modules->len, group->hole ? HOLE_SAMPLES : 1);
    guint64 unpacked = 0;
    for (guint i = 0; i < samples && unpacked < HOLE_SAMPLE_BYTES; i++) {
        const Module *module = modules->pdata[(gsize)i * modules->len / samples];
        g_autoptr(ImageContent) content = read_image(binary, module, typical_image(module), error);
        if (!content)
            return FALSE;
        unpacked += typical_image(module)->unpacked_size;
        group->sampled++;
        if (i == 0 || group->specific)
            group->specific = specific_evidence(module, content->names);
        for (guint j = 0; j < content->names->len; j++) {
            g_autofree char *plain = image_plain_name(content->names->pdata[j]);
            add_once(group->kernels, seen, plain);
        }
    }
    return TRUE;
}

gboolean modules_group(Binary *binary, const GArray *modules, const ScanOptions *options, GError **error)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) by_group =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) small = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)image_content_free);
    Grouping grouping = {binary, options->accept, FALSE, FALSE, by_key, by_group, small};
    for (guint i = 0; i < modules->len; i++) {
        const Module *module = &g_array_index(modules, Module, i);
        grouping.has_link |= module->linked;
        grouping.has_inputs |= module->relocatable && module->bytes > 0;
    }
    for (guint i = 0; i < modules->len; i++)
        if (!sort_module(&grouping, &g_array_index(modules, Module, i), error))
            return FALSE;

    coverage_mark_holes(binary, options->conditions);
    for (guint i = 0; i < binary->groups->len; i++) {
        FatbinGroup *group = binary->groups->pdata[i];
        /* PTX tells its toolkit without being unpacked, unless it is newer than the facts. */
        if ((group->hole || !group->isa || !facts_cuda_of_ptx_isa(group->isa)) && group->targets->len &&
            !sample_group(binary, group, g_hash_table_lookup(by_group, group), error))
            return FALSE;
    }
    return TRUE;
}
