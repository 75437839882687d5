#include "matrix/needs.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cuda/flags.h"
#include "matrix/safety.h"

#define NUMBER "[0-9]+"
#define VERSION "[0-9]+(\\.[0-9]+)*"
#define FORM "[0-9]{2,3}[af]?"

typedef struct {
    const char *start;   /* "arch>=" */
    const char *operand; /* a regular expression */
    gboolean (*holds)(const char *operand, const Toolchain *toolchain, Target target);
    gboolean negated;
} NeedsTest;

typedef struct {
    const NeedsTest *test;
    const char *operand;
} Condition;

typedef struct {
    const char *text;
    GArray *alternatives; /* Condition */
} NeedsLine;

static gboolean arch_from(const char *operand, const Toolchain *toolchain G_GNUC_UNUSED, Target target)
{
    return target.arch >= g_ascii_strtoull(operand, NULL, 10);
}

static gboolean arch_among(const char *operand, const Toolchain *toolchain G_GNUC_UNUSED, Target target)
{
    g_auto(GStrv) forms = g_strsplit(operand, ",", -1);
    return text_list_has(forms, target_name(target_as_cubin(target)) + strlen("sm_"));
}

static gboolean form_among(const char *operand, const Toolchain *toolchain G_GNUC_UNUSED, Target target)
{
    return target.suffix && strchr(operand, target.suffix);
}

static gboolean toolkit_from(const char *operand, const Toolchain *toolchain, Target target G_GNUC_UNUSED)
{
    return version_compare(toolchain->toolkit->version, operand) >= 0;
}

static gboolean cub_from(const char *operand, const Toolchain *toolchain, Target target G_GNUC_UNUSED)
{
    const char *version = toolchain->cub ? toolchain->cub->version : toolchain->toolkit->cub_version;
    return version && version_compare(version, operand) >= 0;
}

static gboolean std_from(const char *operand, const Toolchain *toolchain, Target target G_GNUC_UNUSED)
{
    const char *flag = flags_last(toolchain->flag_words, FLAG_STD);
    const char *std = flag ? flag_standard(flag) : toolchain->std;
    if (!std)
        std = version_compare(toolchain->toolkit->version, "12") >= 0 ? "17" : "14";
    return version_compare(std, operand) >= 0;
}

static gboolean code_is(const char *operand, const Toolchain *toolchain G_GNUC_UNUSED, Target target)
{
    return strcmp(operand, target.ptx ? "ptx" : "cubin") == 0;
}

static gboolean has_library(const char *operand, const Toolchain *toolchain, Target target G_GNUC_UNUSED)
{
    return toolkit_has_library(toolchain->toolkit, operand);
}

static const NeedsTest tests[] = {
    {"arch>=", NUMBER, arch_from, FALSE},
    {"arch<", NUMBER, arch_from, TRUE},
    {"arch=", FORM "(," FORM ")*", arch_among, FALSE},
    {"form=", "[af](,[af])?", form_among, FALSE},
    {"toolkit>=", VERSION, toolkit_from, FALSE},
    {"toolkit<", VERSION, toolkit_from, TRUE},
    {"cub>=", VERSION, cub_from, FALSE},
    {"cub<", VERSION, cub_from, TRUE},
    {"std>=", NUMBER, std_from, FALSE},
    {"code=", "cubin|ptx", code_is, FALSE},
    {"library=", "\\w+", has_library, FALSE},
};

static gboolean parse_condition(const char *typed, Condition *condition, GError **error)
{
    g_autoptr(GString) text = g_string_new(typed);
    g_string_replace(text, " ", "", 0);
    for (const NeedsTest *test = tests; test < tests + G_N_ELEMENTS(tests); test++) {
        if (!g_str_has_prefix(text->str, test->start))
            continue;
        g_autofree char *whole = g_strdup_printf("^(%s)$", test->operand);
        *condition = (Condition){test, text_intern(text->str + strlen(test->start))};
        if (g_regex_match_simple(whole, condition->operand, G_REGEX_RAW, 0))
            return TRUE;
    }
    return error_set(
        error, STATUS_INPUT,
        "cannot read the need `%s`; write arch>=70, arch<90, arch=90a,100a, form=a,f, toolkit>=12.2, "
        "toolkit<13, cub>=2.1, cub<3, std>=17, code=cubin or library=NAME, one a line or joined by `or`",
        typed);
}

static void line_free(gpointer data)
{
    NeedsLine *line = data;
    g_array_unref(line->alternatives);
    g_free(line);
}

static gboolean read_needs(Needs *needs, const char *text, GError **error)
{
    NeedsLine *line = g_new(NeedsLine, 1);
    *line = (NeedsLine){text_intern(text), g_array_new(FALSE, FALSE, sizeof(Condition))};
    g_ptr_array_add(needs->lines, line);
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", " or ", -1);
    for (char **part = parts; *part; part++) {
        Condition condition;
        if (!parse_condition(g_strstrip(*part), &condition, error))
            return FALSE;
        g_array_append_val(line->alternatives, condition);
    }
    return TRUE;
}

static gboolean read_libraries(Needs *needs, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(text, " ,", -1);
    for (char **name = names; *name; name++) {
        if (**name == '-' || (*name)[strspn(*name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_+-.")])
            return error_set(error, STATUS_INPUT, "`%s` is no library name; write it as in `cublas`", *name);
        if (**name)
            words_add(needs->libraries, *name, NULL);
    }
    return TRUE;
}

static gboolean read_flags(Needs *needs, const char *text, const char *folder, GError **error)
{
    g_auto(GStrv) words = flags_accept(text, folder, error);
    if (flags_last(words, FLAG_STD))
        return error_set(error, STATUS_INPUT, "the standard is an axis; write `needs: std>=N` instead");
    words_add_all(needs->flags, words);
    return words != NULL;
}

static gboolean read_comment(Needs *needs, char *comment, const char *folder, GError **error)
{
    char *colon = strchr(comment, ':');
    if (!colon)
        return TRUE;
    *colon = '\0';
    const char *key = g_strstrip(comment), *text = g_strstrip(colon + 1);
    if (g_ascii_strcasecmp(key, "needs") == 0)
        return read_needs(needs, text, error);
    if (g_ascii_strcasecmp(key, "libraries") == 0)
        return read_libraries(needs, text, error);
    return g_ascii_strcasecmp(key, "flags") != 0 || read_flags(needs, text, folder, error);
}

Needs *needs_parse(const char *text, const char *path, const char *folder, GError **error)
{
    g_autoptr(Needs) needs = g_new(Needs, 1);
    *needs = (Needs){g_ptr_array_new_with_free_func(line_free), words_new(), words_new()};
    gboolean in_block = FALSE; /* a licence may come first */
    for (guint number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        g_autofree char *line = g_strstrip(g_strdelimit(g_strndup(text, length), "\t", ' '));
        text += length + (text[length] == '\r');
        text += *text == '\n';
        if (in_block || g_str_has_prefix(line, "/*")) {
            in_block = !strstr(line, "*/");
        } else if (*line && !g_str_has_prefix(line, "//")) {
            break;
        } else if (!read_comment(needs, line + strspn(line, "/"), folder, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return NULL;
        }
    }
    return g_steal_pointer(&needs);
}

void needs_free(Needs *needs)
{
    g_ptr_array_unref(needs->lines);
    g_ptr_array_unref(needs->libraries);
    g_ptr_array_unref(needs->flags);
    g_free(needs);
}

static gboolean line_holds(const NeedsLine *line, const Toolchain *toolchain, Target target)
{
    for (guint i = 0; i < line->alternatives->len; i++) {
        Condition condition = g_array_index(line->alternatives, Condition, i);
        if (condition.test->holds(condition.operand, toolchain, target) != condition.test->negated)
            return TRUE;
    }
    return FALSE;
}

const char *needs_unmet(const Needs *needs, const Toolchain *toolchain, Target target)
{
    for (guint i = 0; i < needs->lines->len; i++) {
        const NeedsLine *line = needs->lines->pdata[i];
        if (!line_holds(line, toolchain, target))
            return line->text;
    }
    return NULL;
}

gboolean needs_miss_library(const Needs *needs, const Toolkit *toolkit)
{
    for (guint i = 0; i < needs->lines->len; i++) {
        const NeedsLine *line = needs->lines->pdata[i];
        for (guint j = 0; j < line->alternatives->len; j++) {
            Condition condition = g_array_index(line->alternatives, Condition, j);
            if (condition.test->holds == has_library && !toolkit_has_library(toolkit, condition.operand))
                return TRUE;
        }
    }
    return FALSE;
}
