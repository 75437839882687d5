#include "matrix/product.h"

#include <string.h>

#include "base/regex.h"
#include "base/text.h"
#include "cuda/facts.h"

#define NEAREST_SHOWN 3
#define MAKERS "\\b(NVIDIA|GEFORCE|TESLA|JETSON|GPU|GENERATION|HBM\\dE?)\\b"
#define VARIANTS "(\\b\\d{1,4} ?GB\\b|SXM|PCIE|NVL\\b)(?:(?<=SXM)\\d)?"

const GpuProduct products[] = {
#define PRODUCT(name, driver, arch, kind, sms, memory, l2, bus, clock, memory_clock, fp64, others, sources)  \
    {name, driver, arch, PRODUCT_##kind, sms, memory, l2, bus, clock, memory_clock, fp64, others, #sources},
#include "matrix/products.def"
    {0},
};

/* "NVIDIA A100-SXM4-80GB" has the model A100, and the variants SXM and 80GB. */
typedef struct {
    const char *model; /* interned */
    TextList variants;
} ProductName;

static ProductName name_parse(const char *text)
{
    g_autofree char *capitals = g_strdelimit(g_ascii_strup(text, -1), "-_\t", ' ');
    g_autofree char *bare = regex_remove(capitals, MAKERS);
    g_auto(GStrv) parts = g_regex_split(regex_of(VARIANTS), bare, 0);
    g_autoptr(GString) model = g_string_new(NULL);
    ProductName name = {0};
    for (guint i = 0; parts[i]; i++) {
        g_autoptr(GString) part = g_string_new(parts[i]);
        g_string_replace(part, " ", "", 0);
        if (i % 2)
            text_list_add(&name.variants, part->str);
        else
            g_string_append(model, part->str);
    }
    name.model = text_intern(model->str);
    return name;
}

/* All that a product answers to. */
typedef struct {
    TextList models, variants;
} Names;

static void names_add(Names *names, const char *text)
{
    ProductName name = name_parse(text);
    text_list_add(&names->models, name.model);
    text_list_add_all(&names->variants, name.variants);
}

static const Names *names_of(const GpuProduct *product)
{
    static Names known[G_N_ELEMENTS(products)];
    Names *names = &known[product - products];
    if (names->models)
        return names;
    names_add(names, product->name);
    const char *model = names->models[0];
    if (g_str_has_prefix(model, "RTX") || g_str_has_prefix(model, "GTX") || g_str_has_prefix(model, "AGX"))
        text_list_add(&names->models, model + 3);
    /* Where CUDA has renumbered a GPU, its name means the present number. */
    if (!facts_arch(product->arch) || !facts_arch(product->arch)->renamed)
        names_add(names, product->driver_name);
    g_auto(GStrv) others = g_strsplit(product->other_names ?: "", ", ", -1);
    for (char **other = others; *other; other++)
        names_add(names, *other);
    return names;
}

/* The driver keeps up to an eighth of what the box says. */
static gboolean has_size(const GpuProduct *product, const char *variant)
{
    gint64 mib = g_ascii_strtoll(variant, NULL, 10) * 1024;
    return product->memory_mib && product->memory_mib <= mib && product->memory_mib > mib / 8 * 7;
}

static gboolean is_named(const GpuProduct *product, ProductName name)
{
    const Names *names = names_of(product);
    gboolean named = text_list_has(names->models, name.model);
    for (TextList variant = name.variants; named && variant && *variant; variant++)
        named = text_list_has(names->variants, *variant) || has_size(product, *variant);
    return named;
}

const GpuProduct *product_find(const char *text)
{
    for (const GpuProduct *product = products; product->name; product++)
        if (strcmp(product->name, text) == 0)
            return product;
    ProductName name = name_parse(text);
    for (const GpuProduct *product = products; product->name; product++)
        if (is_named(product, name))
            return product;
    return NULL;
}

const GpuProduct *product_of_arch(int arch)
{
    for (const GpuProduct *product = products; product->name; product++)
        if (product->arch == arch)
            return product;
    return NULL;
}

char *product_nearest(const char *text)
{
    g_autoptr(GPtrArray) models = words_new(), nearest = words_new();
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    for (const GpuProduct *product = products; product->name; product++)
        for (TextList model = names_of(product)->models; *model; model++) {
            words_add(models, *model, NULL);
            g_ptr_array_add(owners, (gpointer)product->name);
        }
    const char *wanted = name_parse(text).model;
    while (nearest->len < NEAREST_SHOWN) {
        guint place = 0;
        g_ptr_array_find(models, text_nearest(wanted, (const char *const *)words_strv(models)), &place);
        words_add_once(nearest, g_ptr_array_remove_index(owners, place));
        g_ptr_array_remove_index(models, place);
    }
    return words_join(", ", nearest);
}
