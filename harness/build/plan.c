#include "build/plan.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

static const char *const intermediates[] = {
    PLAN_HOST_TEXT, PLAN_MODULE_ID, PLAN_HOST_CODE, PLAN_DEVICE_TEXT,   PLAN_STUB,        PLAN_PTX,
    PLAN_CUBIN,     PLAN_FATBIN,    "unit.fatbin",  "unit.cudafe1.gpu", "unit.cudafe1.c",
};

static void arch_free(gpointer data)
{
    PlanArch *arch = data;
    g_strfreev(arch->preprocess);
    g_strfreev(arch->cicc);
    g_strfreev(arch->ptxas);
    g_strfreev(arch->check);
    g_free(arch);
}

void plan_free(Plan *plan)
{
    g_strfreev(plan->env);
    g_strfreev(plan->preprocess);
    g_strfreev(plan->cudafe);
    g_ptr_array_unref(plan->archs);
    g_strfreev(plan->fatbinary);
    g_strfreev(plan->compile);
    g_free(plan);
}

const PlanArch *plan_find(const Plan *plan, Target target)
{
    for (guint i = 0; i < plan->archs->len; i++) {
        const PlanArch *arch = plan->archs->pdata[i];
        if (target_compare(arch->target, target_as_ptx(target)) == 0)
            return arch;
    }
    return NULL;
}

/* nvcc gives each line to a shell, so one that a shell would do more with than split cannot be replayed. */
static gboolean is_only_words(const char *line)
{
    char quote = 0;
    for (; *line; line++) {
        if (*line == '\\' && quote != '\'' && line[1])
            line++;
        else if (quote ? *line == quote : *line == '"' || *line == '\'')
            quote = quote ? '\0' : *line;
        else if (strchr(!quote ? "$`;&|<>()*?[{~#" : quote == '"' ? "$`" : "", *line))
            return FALSE;
    }
    return TRUE;
}

static GStrv split_command(const char *line, char **env)
{
    static const char cicc[] = "\"$CICC_PATH/cicc\"";
    const char *cicc_folder = g_str_has_prefix(line, cicc) ? g_environ_getenv(env, "CICC_PATH") : NULL;
    g_autofree char *plain = cicc_folder ? g_strconcat("cicc", line + strlen(cicc), NULL) : g_strdup(line);
    GStrv argv = NULL;
    if (!is_only_words(plain) || !g_shell_parse_argv(plain, NULL, &argv, NULL))
        return NULL;
    if (cicc_folder) {
        g_free(argv[0]);
        argv[0] = g_build_filename(cicc_folder, "cicc", NULL);
    }
    return argv;
}

static GStrv read_command(char *line, char **env)
{
    if (g_str_has_prefix(line, PLAN_DEPENDENCIES " > "))
        return g_strdupv((char *[]){PLAN_DEPENDENCIES, NULL});
    /* Under --threads, nvcc collects what each step prints in files. */
    if (fnmatch("* > */tmpxft_*_stdout 2>*/tmpxft_*_stderr", line, 0) == 0)
        *g_strrstr(line, " > ") = '\0';
    return split_command(line, env);
}

void dry_run_free(DryRun *run)
{
    g_strfreev(run->env);
    g_ptr_array_unref(run->commands);
    g_string_free(run->said, TRUE);
    g_free(run);
}

DryRun *dry_run_parse(const char *text, char *const *env)
{
    g_autoptr(DryRun) run = g_new(DryRun, 1);
    *run = (DryRun){g_strdupv((char **)env), g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
                    g_string_new(NULL)};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **each = lines; *each && (**each || each[1]); each++) {
        if (!g_str_has_prefix(*each, "#$ ")) {
            if (run->commands->len)
                return NULL;
            g_string_append_printf(run->said, "%s\n", *each);
            continue;
        }
        char *line = *each + strlen("#$ ");
        size_t name = strspn(line, G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (name && line[name] == '=') {
            line[name] = '\0';
            run->env = g_environ_setenv(run->env, line, line + name + 1, TRUE);
            continue;
        }
        GStrv argv = read_command(line, run->env);
        if (!argv)
            return NULL;
        g_ptr_array_add(run->commands, argv);
    }
    return run->commands->len ? g_steal_pointer(&run) : NULL;
}

static GStrv rename_intermediates(GStrv argv)
{
    for (char **word = argv + 1; *word; word++) {
        const char *equals = **word == '-' ? strchr(*word, '=') : NULL;
        int kept = equals ? (int)(equals + 1 - *word) : 0;
        for (gsize i = 0; i < G_N_ELEMENTS(intermediates) && !strchr(*word, '/'); i++) {
            if (g_str_has_suffix(*word, strchr(intermediates[i], '.'))) {
                g_autofree char *old = *word;
                *word = g_strdup_printf("%.*s%s", kept, old, intermediates[i]);
            }
        }
    }
    return argv;
}

static GStrv drop_last(GStrv argv, guint count)
{
    for (guint length = g_strv_length(argv); count > 0; count--)
        g_clear_pointer(&argv[--length], g_free);
    return argv;
}

static GStrv drop_images(GStrv argv)
{
    char **kept = argv;
    for (char **word = argv; *word; word++) {
        if (g_str_has_prefix(*word, "--image3="))
            g_free(*word);
        else
            *kept++ = *word;
    }
    *kept = NULL;
    return argv;
}

static const char *value_of(GStrv argv, const char *option)
{
    for (; *argv; argv++)
        if (strcmp(*argv, option) == 0)
            return argv[1] ? argv[1] : "";
    return "";
}

/* Takes `*argv` into the plan if it is a step that may come next. */
static void add_step(Plan *plan, GStrv *argv)
{
    guint length = g_strv_length(*argv);
    g_autofree char *tool = g_path_get_basename((*argv)[0]);
    gboolean has_output = length > 3 && strcmp((*argv)[length - 2], "-o") == 0;
    const char *input = has_output ? (*argv)[length - 3] : "",
               *output = has_output ? (*argv)[length - 1] : "";
    PlanArch *arch = plan->archs->len ? plan->archs->pdata[plan->archs->len - 1] : NULL;
    gboolean arch_is_open = arch && arch->cicc && !plan->fatbinary;

    if (!plan->preprocess && g_str_has_suffix(output, ".cpp4.ii")) {
        plan->preprocess = drop_last(g_steal_pointer(argv), 2);
    } else if (plan->preprocess && !plan->cudafe && !strcmp(tool, "cudafe++") &&
               text_list_has(*argv, "--gen_module_id_file")) {
        plan->cudafe = rename_intermediates(g_steal_pointer(argv));
    } else if (plan->cudafe && (!arch || arch_is_open) && g_str_has_suffix(output, ".cpp1.ii")) {
        arch = g_new0(PlanArch, 1);
        arch->preprocess = drop_last(g_steal_pointer(argv), 2);
        g_ptr_array_add(plan->archs, arch);
    } else if (arch && !arch->cicc && !strcmp(tool, "cicc") && g_str_has_suffix(output, ".ptx") &&
               target_parse(value_of(*argv, "-arch"), &arch->target)) {
        arch->cicc = rename_intermediates(g_steal_pointer(argv));
    } else if (arch_is_open && !strcmp(tool, "ptxas") && !arch->ptxas && !arch->check) {
        *(has_output ? &arch->ptxas : &arch->check) = rename_intermediates(g_steal_pointer(argv));
    } else if (arch_is_open && !strcmp(tool, "fatbinary")) {
        plan->fatbinary = rename_intermediates(drop_images(g_steal_pointer(argv)));
    } else if (plan->fatbinary && !plan->compile && g_str_has_suffix(input, ".cudafe1.cpp")) {
        plan->compile = drop_last(g_steal_pointer(argv), 3);
    }
}

Plan *plan_parse(const char *text, char *const *env)
{
    g_autoptr(DryRun) run = dry_run_parse(text, env);
    if (!run)
        return NULL;
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->env = g_steal_pointer(&run->env);
    plan->archs = g_ptr_array_new_with_free_func(arch_free);
    for (guint i = 0; i < run->commands->len; i++) {
        g_auto(GStrv) argv = g_steal_pointer(&run->commands->pdata[i]);
        add_step(plan, &argv);
        if (argv)
            return NULL;
    }
    return plan->compile ? g_steal_pointer(&plan) : NULL;
}
