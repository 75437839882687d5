#include "cuda/flags.h"

#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"
#include "cuda/dialect.h"

#define RESPONSE_FILE_LIMIT (16 << 20) /* bytes, over all that one command reads */

typedef enum {
    BARE,
    VALUED, /* after `=`, or as the next word */
    JOINED, /* also straight after the short name */
} Form;

typedef struct {
    const char *name, *long_name;
    FlagRole role;
    Form form;
} Option;

/* nvcc's and GCC's together: they do not clash, and nvcc may forward the latter. */
static const Option options[] = {
    {"-D", "--define-macro", FLAG_MACRO, JOINED},
    {"-I", "--include-path", FLAG_INCLUDE_DIR, JOINED},
    {"-U", "--undefine-macro", FLAG_MACRO, JOINED},
    {"-isystem", "--system-include", FLAG_INCLUDE_DIR, JOINED},
    {"-iquote", "--include-directory", FLAG_INCLUDE_DIR, JOINED},
    {"-idirafter", NULL, FLAG_INCLUDE_DIR, JOINED},
    {"-include", "--pre-include", FLAG_PRE_INCLUDE, VALUED},
    {"-imacros", NULL, FLAG_PRE_INCLUDE, VALUED},
    {"-Xptxas", "--ptxas-options", FLAG_FOR_TOOL, VALUED},
    {"-Xcicc", NULL, FLAG_FOR_TOOL, VALUED},
    {"-Xcudafe", NULL, FLAG_FOR_TOOL, VALUED},
    {"-Xfatbin", NULL, FLAG_FOR_TOOL, VALUED},
    {"-Xnvlink", "--nvlink-options", FLAG_FOR_LINKER, VALUED},
    {"-Xlinker", "--linker-options", FLAG_FOR_LINKER, VALUED},
    {"-Wl,", NULL, FLAG_FOR_LINKER, JOINED},
    {"-T", NULL, FLAG_FOR_LINKER, JOINED},
    {"-fuse-ld", NULL, FLAG_FOR_LINKER, VALUED},
    {"-flto", NULL, FLAG_HOST_LTO, BARE},
    {"-Wp,-MD,", NULL, FLAG_BYPRODUCT, JOINED},
    {"-Wp,-MMD,", NULL, FLAG_BYPRODUCT, JOINED},
    {"-Wp,", NULL, FLAG_FOR_TOOL, JOINED},
    {"-L", "--library-path", FLAG_LIBRARY_DIR, JOINED},
    {"-Xcompiler", "--compiler-options", FLAG_FOR_HOST, VALUED},
    {"-optf", "--options-file", FLAG_OPTIONS_FILE, VALUED},
    {"-rdc", "--relocatable-device-code", FLAG_RDC, VALUED},
    {"-dlto", "--dlink-time-opt", FLAG_LTO, BARE},
    {"-lto", "--lto", FLAG_LTO, BARE},
    {"-ccbin", "--compiler-bindir", FLAG_CCBIN, VALUED},
    {"-std", "--std", FLAG_STD, VALUED},
    {"-x", "--x", FLAG_LANGUAGE, JOINED},
    {"-o", "--output-file", FLAG_OUTPUT, VALUED},
    {"-c", "--compile", FLAG_PHASE, BARE},
    {"-dw", "--device-w", FLAG_PHASE, BARE},
    {"-S", NULL, FLAG_PHASE, BARE},
    {"-ptx", "--ptx", FLAG_PHASE, BARE},
    {"-cubin", "--cubin", FLAG_PHASE, BARE},
    {"-fatbin", "--fatbin", FLAG_PHASE, BARE},
    {"-cuda", "--cuda", FLAG_PHASE, BARE},
    {"-ltoir", "--ltoir", FLAG_PHASE, BARE},
    {"-optix-ir", "--optix-ir", FLAG_PHASE, BARE},
    {"-link", "--link", FLAG_PHASE, BARE},
    {"-lib", "--lib", FLAG_PHASE, BARE},
    {"-shared", "--shared", FLAG_PHASE, BARE},
    {"-run", "--run", FLAG_PHASE, BARE},
    {"-fsyntax-only", NULL, FLAG_PHASE, BARE},
    {"-fdevice-syntax-only", "--fdevice-syntax-only", FLAG_PHASE, BARE},
    {"-dc", "--device-c", FLAG_DEVICE_C, BARE},
    {"-E", "--preprocess", FLAG_NO_OBJECT, BARE},
    {"-M", "--generate-dependencies", FLAG_NO_OBJECT, BARE},
    {"-MM", "--generate-nonsystem-dependencies", FLAG_NO_OBJECT, BARE},
    {"-dlink", "--device-link", FLAG_NO_OBJECT, BARE},
    {"-dryrun", "--dryrun", FLAG_NO_OBJECT, BARE},
    {"-clean", "--clean-targets", FLAG_NO_OBJECT, BARE},
    {"-V", "--version", FLAG_NO_OBJECT, BARE},
    {"-h", "--help", FLAG_NO_OBJECT, BARE},
    {"-arch-ls", "--list-gpu-arch", FLAG_NO_OBJECT, BARE},
    {"-code-ls", "--list-gpu-code", FLAG_NO_OBJECT, BARE},
    {"-MD", "--generate-dependencies-with-compile", FLAG_BYPRODUCT, BARE},
    {"-MMD", "--generate-nonsystem-dependencies-with-compile", FLAG_BYPRODUCT, BARE},
    {"-MP", "--generate-dependency-targets", FLAG_BYPRODUCT, BARE},
    {"-MF", "--dependency-output", FLAG_BYPRODUCT, JOINED},
    {"-MT", "--dependency-target-name", FLAG_BYPRODUCT, JOINED},
    {"-MQ", NULL, FLAG_BYPRODUCT, JOINED},
    {"-MJ", NULL, FLAG_BYPRODUCT, JOINED},
    {"-keep", "--keep", FLAG_BYPRODUCT, BARE},
    {"-save-temps", "--save-temps", FLAG_BYPRODUCT, BARE},
    {"-keep-dir", "--keep-dir", FLAG_BYPRODUCT, VALUED},
    {"-odir", "--output-directory", FLAG_BYPRODUCT, VALUED},
    {"-objtemp", "--objdir-as-tempdir", FLAG_BYPRODUCT, BARE},
    {"-time", "--time", FLAG_BYPRODUCT, VALUED},
    {"-fdevice-time-trace", "--fdevice-time-trace", FLAG_BYPRODUCT, VALUED},
    {"-v", "--verbose", FLAG_BYPRODUCT, BARE},
    {"-t", "--threads", FLAG_THREADS, VALUED},
    {"-cudart", "--cudart", FLAG_RUNTIME, VALUED},
    {"-isysroot", "--sysroot", FLAG_SEARCH_ROOT, JOINED},
    {"-Xpreprocessor", NULL, FLAG_SEARCH_ROOT, VALUED},
    {"-iprefix", NULL, FLAG_SEARCH_ROOT, JOINED},
    {"-iwithprefix", NULL, FLAG_SEARCH_ROOT, JOINED},
    {"-nostdinc", "-nostdinc++", FLAG_SEARCH_ROOT, BARE},
    {"-stdlib", "--stdlib", FLAG_SEARCH_ROOT, BARE},
    {"-fplugin", NULL, FLAG_HIDDEN_INPUT, BARE},
    {"-specs", "--specs", FLAG_HIDDEN_INPUT, BARE},
    {"-fprofile-use", NULL, FLAG_HIDDEN_INPUT, BARE},
    {"-fsanitize-ignorelist", NULL, FLAG_HIDDEN_INPUT, BARE},
    {"-apply-controls", "--apply-controls", FLAG_HIDDEN_INPUT, VALUED},
    {"-march=native", "-mcpu=native", FLAG_HIDDEN_INPUT, BARE},
    {"-B", NULL, FLAG_HIDDEN_INPUT, JOINED},
    {"-ldir", "--libdevice-directory", FLAG_HIDDEN_INPUT, VALUED},
    {"-lineinfo", "--generate-line-info", FLAG_OTHER, BARE},
    /* Last, since other names start so. */
    {"-l", "--library", FLAG_LIBRARY, JOINED},
};

/* What follows `name` in `word`, if `word` spells that option. */
static const char *after_name(const char *word, const char *name, gboolean joined)
{
    if (!name || word[1] != name[1] || strncmp(word, name, strlen(name)) != 0)
        return NULL;
    const char *rest = word + strlen(name);
    return !*rest || *rest == '=' || joined ? rest : NULL;
}

static gboolean names_input(const char *word)
{
    static const char *const endings[] = {".cu", ".c", ".cc", ".cpp", ".cxx", ".C", ".o", ".a", ".so", NULL};
    const char *dot = strrchr(word, '.');
    return dot && g_strv_contains(endings, dot);
}

/* Options for other tools take any word. The rest take one that can be nothing else. */
static gboolean unknown_takes(const char *word, const char *next)
{
    if (!next || strchr(word, '='))
        return FALSE;
    return g_str_has_prefix(word, "-X") || (word[1] == '-' && g_str_has_suffix(word, "-options")) ||
           (*next != '-' && *next != '@' && !names_input(next));
}

void flag_copy(GPtrArray *words, char *const *argv, Flag flag)
{
    words_add(words, argv[0], flag.length == 2 ? argv[1] : NULL, NULL);
}

Flag flag_read(char *const *argv)
{
    const char *word = argv[0];
    if (*word == '@')
        return (Flag){FLAG_OPTIONS_FILE, "@", word + 1, 1};
    if (*word != '-')
        return (Flag){FLAG_INPUT, NULL, word, 1};
    for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
        gboolean joined =
            option->form == JOINED || (option->role == FLAG_THREADS && word[1] && g_ascii_isdigit(word[2]));
        const char *rest = after_name(word, option->name, joined);
        if (!rest && !(rest = after_name(word, option->long_name, FALSE)))
            continue;
        if (!*rest && option->form != BARE && argv[1])
            return (Flag){option->role, option->name, argv[1], 2};
        return (Flag){option->role, option->name, rest + (*rest == '='), 1};
    }
    int length = arch_flag_length(argv);
    if (length)
        return (Flag){FLAG_ARCH, NULL, "", argv[1] ? length : 1};
    return unknown_takes(word, argv[1]) ? (Flag){FLAG_OTHER, NULL, argv[1], 2}
                                        : (Flag){FLAG_OTHER, NULL, "", 1};
}

static void add_flags(GArray *flags, char *const *argv)
{
    for (Flag flag; argv && *argv; argv += flag.length) {
        flag = flag_read(argv);
        Flag whole = {flag.role, flag.name, text_intern(*flag.value ? flag.value : *argv), flag.length};
        g_array_append_val(flags, whole);
        gboolean passed_on = flag.role == FLAG_FOR_HOST || flag.role == FLAG_FOR_TOOL;
        g_autoptr(GPtrArray) items =
            passed_on || flag_role_is_path(flag.role) ? flag_split(flag.value) : NULL;
        for (guint i = 0; items && !passed_on && i < items->len; i++)
            if (text_intern(items->pdata[i]) != whole.value)
                g_array_append_val(flags, ((Flag){flag.role, flag.name, text_intern(items->pdata[i]), 1}));
        g_autofree char *line = passed_on ? words_join(" ", items) : NULL;
        g_auto(GStrv) words = line ? flags_parse(line, NULL) : NULL;
        add_flags(flags, words);
    }
}

GArray *flags_read(char *const *argv, char *const *more)
{
    GArray *flags = g_array_new(FALSE, FALSE, sizeof(Flag));
    add_flags(flags, argv);
    add_flags(flags, more);
    return flags;
}

gboolean flag_role_is_path(FlagRole role)
{
    return role == FLAG_INCLUDE_DIR || role == FLAG_PRE_INCLUDE || role == FLAG_LIBRARY_DIR;
}

const char *flags_last(char *const *argv, FlagRole role)
{
    const char *value = NULL;
    for (Flag flag; argv && *argv; argv += flag.length) {
        flag = flag_read(argv);
        if (flag.role == role)
            value = flag.value;
    }
    return value;
}

const char *flags_have(char *const *argv, const char *name)
{
    const char *value = NULL;
    for (Flag flag; *argv; argv += flag.length) {
        flag = flag_read(argv);
        if (g_strcmp0(flag.name, name) == 0)
            value = flag.value;
    }
    return value;
}

gboolean flags_are_relocatable(char *const *argv)
{
    return g_strcmp0(flags_last(argv, FLAG_RDC), "true") == 0 || flags_last(argv, FLAG_LTO);
}

GPtrArray *flag_split(const char *value)
{
    GPtrArray *items = words_new();
    g_autoptr(GString) item = g_string_new(NULL);
    gboolean quoted = FALSE;
    do {
        if (*value == '"') {
            quoted = !quoted;
        } else if (*value == '\\' && value[1] == ',') {
            g_string_append_c(item, *++value);
        } else if (*value && (*value != ',' || quoted)) {
            g_string_append_c(item, *value);
        } else if (item->len) {
            words_add(items, item->str, NULL);
            g_string_truncate(item, 0);
        }
    } while (*value++);
    return items;
}

const char *flag_standard(const char *value)
{
    static const char *const names[][2] = {{"03", "98"}, {"11", "0x"}, {"14", "1y"}, {"17", "1z"},
                                           {"20", "2a"}, {"23", "2b"}, {"26", "2c"}};
    if (g_ascii_strncasecmp(value, "c++", 3) == 0 || g_str_has_prefix(value, "gnu++"))
        value = strchr(value, '+') + 2;
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        if (strcmp(value, names[i][0]) == 0 || strcmp(value, names[i][1]) == 0)
            return names[i][0];
    return NULL;
}

GStrv flags_parse(const char *text, GError **error)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "\r", ' ');
    g_autoptr(GError) failure = NULL;
    GStrv words = NULL;
    if (g_shell_parse_argv(plain, NULL, &words, &failure))
        return words;
    if (failure->code == G_SHELL_ERROR_EMPTY_STRING)
        return g_new0(char *, 1);
    error_set(error, STATUS_INPUT, "a quote is not closed, or a backslash ends the text");
    return NULL;
}

typedef struct {
    const char *folder;
    GPtrArray *words;
    gsize bytes_read;
    guint depth;
} Expanding;

static gboolean expand_words(Expanding *expanding, char *const *argv, GError **error);

static gboolean expand_file(Expanding *expanding, const char *name, GError **error)
{
    if (expanding->depth >= INPUT_DEPTH_LIMIT || expanding->bytes_read > RESPONSE_FILE_LIMIT)
        return error_set(error, STATUS_INPUT, "response files pass the limit of %d levels or %d MiB at %s",
                         INPUT_DEPTH_LIMIT, RESPONSE_FILE_LIMIT >> 20, name);
    g_autofree char *path = input_path(name, expanding->folder);
    g_autoptr(GString) text = input_read(path, "response file", RESPONSE_FILE_LIMIT, error);
    if (!text)
        return FALSE;
    g_auto(GStrv) words = flags_parse(text->str, error);
    if (!words) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    /* A file counts as a block at least, so that many small ones also meet the limit. */
    expanding->bytes_read += MAX(text->len, 4096);
    expanding->depth++;
    gboolean expanded = expand_words(expanding, words, error);
    expanding->depth--;
    return expanded;
}

static gboolean expand_words(Expanding *expanding, char *const *argv, GError **error)
{
    for (Flag flag; *argv; argv += flag.length) {
        flag = flag_read(argv);
        if (flag.role != FLAG_OPTIONS_FILE) {
            flag_copy(expanding->words, argv, flag);
            continue;
        }
        g_autoptr(GPtrArray) names = flag_split(flag.value);
        for (guint i = 0; i < names->len; i++)
            if (!expand_file(expanding, names->pdata[i], error))
                return FALSE;
    }
    return TRUE;
}

GStrv flags_expand(char *const *argv, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    Expanding expanding = {folder, words, 0, 0};
    return expand_words(&expanding, argv, error) ? g_strdupv(words_strv(words)) : NULL;
}
