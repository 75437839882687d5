#include "pipeline/changes.h"

#include <string.h>

#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "causes/cause.h"
#include "causes/symptom.h"
#include "cuda/flags.h"

typedef struct {
    Host *host;
    const Unit *unit;
    guint row;
    const Cell *cell;
    Symptom symptom;
    GPtrArray *variants;
} Lister;

static void source_free(gpointer data)
{
    Source *source = data;
    g_strfreev(source->flags);
    g_free(source);
}

static void variant_free(gpointer data)
{
    Variant *variant = data;
    g_ptr_array_unref(variant->unit.sources);
    g_array_unref(variant->unit.targets);
    g_strfreev(variant->toolchain.flag_words);
    g_free(variant);
}

/* A copy of the cell's unit, for the caller to change. Of a database's entries, only a link needs them all.
 */
static Variant *add_variant(Lister *lister, Change change, const char *value, gboolean likely)
{
    const Unit *unit = lister->unit;
    Variant *variant = g_new(Variant, 1);
    *variant = (Variant){{.change = change, .value = text_intern(value)}, likely, *unit, *unit->toolchain};
    variant->toolchain.flag_words = g_strdupv(unit->toolchain->flag_words);
    variant->unit.toolchain = &variant->toolchain;
    variant->unit.needs = NULL;
    variant->unit.targets = target_set_new();
    target_set_add(variant->unit.targets, cell_target(lister->cell));
    variant->unit.sources = g_ptr_array_new_with_free_func(source_free);
    gboolean alone = unit_rows(unit) > 1 && lister->cell->stage != STAGE_LINK;
    variant->unit.not_linked |= alone;
    for (guint i = 0; i < unit->sources->len; i++) {
        if (alone && i != lister->row)
            continue;
        Source *source = g_memdup2(unit->sources->pdata[i], sizeof(Source));
        source->flags = g_strdupv(source->flags);
        source->written = NULL;
        g_ptr_array_add(variant->unit.sources, source);
    }
    g_ptr_array_add(lister->variants, variant);
    return variant;
}

static char *flag_text(char *const *word, Flag flag)
{
    return text_command(FLAG_WORDS(word, flag));
}

typedef gboolean (*FlagTest)(char *const *word, Flag flag, gconstpointer data);

static void drop_from(GStrv *flags, FlagTest test, gconstpointer data)
{
    g_autoptr(GPtrArray) kept = words_new();
    Flag flag;
    for (char **word = *flags; word && *word; word += flag.length) {
        flag = flag_read(word);
        if (!test(word, flag, data))
            flag_copy(kept, word, flag);
    }
    g_strfreev(*flags);
    *flags = g_strdupv(words_strv(kept));
}

static void drop_flags(Variant *variant, FlagTest test, gconstpointer data)
{
    drop_from(&variant->toolchain.flag_words, test, data);
    for (guint i = 0; i < variant->unit.sources->len; i++)
        drop_from(&((Source *)variant->unit.sources->pdata[i])->flags, test, data);
}

static gboolean is_spelt(char *const *word, Flag flag, gconstpointer text)
{
    g_autofree char *own = flag_text(word, flag);
    return strcmp(own, text) == 0;
}

static gboolean is_standard(char *const *word G_GNUC_UNUSED, Flag flag, gconstpointer data G_GNUC_UNUSED)
{
    return flag.role == FLAG_STD;
}

static gboolean is_folder_of(char *const *word G_GNUC_UNUSED, Flag flag, gconstpointer data)
{
    const Toolkit *toolkit = data;
    if ((flag.role != FLAG_INCLUDE_DIR && flag.role != FLAG_LIBRARY_DIR) || !g_path_is_absolute(flag.value))
        return FALSE;
    g_autofree char *folder = files_resolve(flag.value);
    return strcmp(toolkit->root, "/usr") != 0 && files_is_inside(folder, toolkit->root);
}

/* A build system would name the new toolkit's folders in place of the old one's, and nvcc searches its own.
 */
static void change_toolkit(Lister *lister)
{
    const Toolchain *own = lister->unit->toolchain;
    const GPtrArray *toolkits = host_toolkits(lister->host);
    for (guint i = 0; i < toolkits->len; i++) {
        const Toolkit *toolkit = toolkits->pdata[i];
        if (strcmp(toolkit->version, own->toolkit->version) == 0)
            continue;
        Variant *variant = add_variant(lister, CHANGE_TOOLKIT, toolkit->version, TRUE);
        variant->toolchain.toolkit = toolkit;
        drop_flags(variant, is_folder_of, own->toolkit);
        for (guint j = 0; j < variant->unit.sources->len; j++)
            ((Source *)variant->unit.sources->pdata[j])->own_paths = FALSE;
        gboolean refuses =
            toolkit_accepts_cxx(own->toolkit, own->host_cxx) && !toolkit_accepts_cxx(toolkit, own->host_cxx);
        const HostCxx *cxx = refuses ? host_cxx(lister->host, NULL, toolkit, NULL) : NULL;
        if (cxx && cxx != own->host_cxx) {
            variant->toolchain.host_cxx = cxx;
            variant->trial.host_cxx = text_intern(cxx->name);
        }
    }
}

static void change_cub(Lister *lister)
{
    const Cub *own = lister->unit->toolchain->cub;
    if (!lister->unit->uses_cccl && !lister->cell->cub_version && !lister->symptom.in_cccl &&
        !regex_matches(lister->cell->diagnostic, "\\b(?:cub|thrust|cuda)(?:/|::|\")"))
        return;
    if (own)
        add_variant(lister, CHANGE_CUB, "bundled", TRUE)->toolchain.cub = NULL;
    const GPtrArray *cubs = host_cubs(lister->host);
    for (guint i = 0; i < cubs->len; i++) {
        const Cub *cub = cubs->pdata[i];
        if (cub != own)
            add_variant(lister, CHANGE_CUB, cub->version, FALSE)->toolchain.cub = cub;
    }
}

static void change_host_cxx(Lister *lister)
{
    const Toolchain *own = lister->unit->toolchain;
    const GPtrArray *cxxs = host_cxxs(lister->host);
    for (guint i = 0; i < cxxs->len; i++) {
        const HostCxx *cxx = cxxs->pdata[i];
        if (strcmp(cxx->name, own->host_cxx->name) != 0 && toolkit_accepts_cxx(own->toolkit, cxx))
            add_variant(lister, CHANGE_HOST_CXX, cxx->name, lister->symptom.stated == CAUSE_HOST_COMPILER)
                ->toolchain.host_cxx = cxx;
    }
}

static const Source *source_of(const Lister *lister)
{
    return lister->unit->sources->pdata[lister->row];
}

static void change_standard(Lister *lister)
{
    const Toolchain *own = lister->unit->toolchain;
    const char *flag =
        flags_last(own->flag_words, FLAG_STD) ?: flags_last(source_of(lister)->flags, FLAG_STD);
    const char *standard = flag ? flag_standard(flag) : own->std ? own->std : "17";
    for (const char *const *other = (const char *[]){"14", "17", "20", "23", NULL}; *other; other++) {
        if (g_strcmp0(*other, standard) == 0)
            continue;
        Variant *variant =
            add_variant(lister, CHANGE_STD, *other, lister->symptom.stated == CAUSE_CXX_STANDARD);
        variant->toolchain.std = variant->trial.value;
        drop_flags(variant, is_standard, NULL);
    }
}

/* The arch's other forms, and the first arch of each later generation. An earlier one would mostly build by
 * leaving the code out, which tells something only where CUDA has come to define a name. */
static void change_target(Lister *lister)
{
    Target own = cell_target(lister->cell);
    const TargetSet *targets = lister->unit->toolchain->toolkit->targets;
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        gboolean form = target.arch == own.arch && target.suffix && target.suffix != own.suffix;
        gboolean generation = !target.suffix && target.arch % 10 == 0 && target.arch != own.arch &&
                              (target.arch > own.arch || lister->symptom.stated == CAUSE_REDEFINITION);
        if (target.ptx == own.ptx && (form || generation))
            g_array_index(add_variant(lister, CHANGE_TARGET, target_name(target), form)->unit.targets, Target,
                          0) = target;
    }
}

static void add_flag(Lister *lister, const char *text, gboolean likely)
{
    for (guint i = 0; i < lister->variants->len; i++)
        if (strcmp(((Variant *)lister->variants->pdata[i])->trial.value, text) == 0)
            return;
    g_autofree char *shown = text_without_home(text);
    Variant *variant = add_variant(lister, CHANGE_ADD_FLAG, shown, likely);
    GStrv *flags = lister->unit->kind == UNIT_HOST_ENTRY ? &((Source *)variant->unit.sources->pdata[0])->flags
                                                         : &variant->toolchain.flag_words;
    g_autoptr(GPtrArray) words = words_new();
    g_auto(GStrv) added = flags_parse(text, NULL);
    words_add_all(words, *flags);
    words_add_all(words, added);
    g_strfreev(*flags);
    *flags = g_strdupv(words_strv(words));
}

/* After `drop_each_flag`, so that a flag that is there already is not added again. */
static void add_cures(Lister *lister)
{
    static const char *const cures[] = {"--expt-relaxed-constexpr", "--extended-lambda", "-rdc=true", NULL};
    const Symptom *symptom = &lister->symptom;
    if (symptom->hint && symptom->hint->flag)
        add_flag(lister, symptom->hint->flag, TRUE);
    const Name *name;
    if (mentions_standing(&symptom->mentions, lister->cell, &name) == STANDING_NOT_INCLUDED) {
        g_autofree char *flag = g_strconcat("-include ", name->header, NULL);
        add_flag(lister, flag, TRUE);
    }
    if (lister->unit->kind == UNIT_HOST_ENTRY) {
        for (char **folder = lister->unit->toolchain->toolkit->include_dirs; *folder; folder++) {
            g_autofree char *flag = text_command((char *[]){"-isystem", *folder, NULL});
            add_flag(lister, flag, TRUE);
        }
        return;
    }
    for (const char *const *cure = cures; *cure; cure++)
        add_flag(lister, *cure, FALSE);
    if (lister->cell->stage == STAGE_LINK)
        add_flag(lister, "-static-global-template-stub=false", TRUE);
    static const char *const calmer[] = {"-Xptxas=-O1", "-Xptxas=-O0", "-Xcicc=-O1", "-Xcicc=-O0", NULL};
    for (const char *const *flag = calmer; *flag && cause_provisional(lister->cell) == CAUSE_COMPILER_CRASH;
         flag++)
        add_flag(lister, *flag, TRUE);
    if (symptom->stated == CAUSE_HOST_COMPILER)
        add_flag(lister, "-allow-unsupported-compiler", FALSE);
}

static void drop_each_flag(Lister *lister)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add_all(words, source_of(lister)->flags);
    words_add_all(words, lister->unit->toolchain->flag_words);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gboolean blamed =
        lister->symptom.stated == CAUSE_UNKNOWN_FLAG || lister->symptom.stated == CAUSE_TOOLKIT_MISMATCH;
    Flag flag;
    for (char **word = words_strv(words); *word; word += flag.length) {
        flag = flag_read(word);
        g_autofree char *text = flag_text(word, flag);
        g_autofree char *shown = text_without_home(text);
        if (g_hash_table_add(seen, (gpointer)text_intern(text)))
            drop_flags(add_variant(lister, CHANGE_DROP_FLAG, shown, blamed), is_spelt, text);
    }
}

GPtrArray *changes_list(Host *host, const Unit *unit, guint row, const Cell *cell)
{
    Lister lister = {
        host, unit, row, cell, symptom_of_build(cell), g_ptr_array_new_with_free_func(variant_free)};
    if (source_of(&lister)->written)
        add_variant(&lister, CHANGE_NONE, "", TRUE);
    change_toolkit(&lister);
    if (cell->outcome == OUTCOME_UNSUPPORTED)
        return lister.variants;
    change_cub(&lister);
    change_host_cxx(&lister);
    change_standard(&lister);
    if (cell_target(cell).arch)
        change_target(&lister);
    drop_each_flag(&lister);
    add_cures(&lister);
    return lister.variants;
}
