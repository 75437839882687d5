#include "project/retest.h"

#include "base/env.h"
#include "base/files.h"
#include "suites/fixtures.h"

static gboolean write_text(const char *folder, const char *name, const char *text, int mode)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return files_make_folder(folder, NULL) && files_write(path, text, strlen(text), mode, NULL);
}

/* CTest has no variable for it, and of two -R takes the last. */
static gboolean write_ctest(GPtrArray *names, const char *folder)
{
    g_autoptr(GPtrArray) patterns = words_new();
    for (char **name = words_strv(names); *name; name++)
        g_ptr_array_add(patterns, g_regex_escape_string(*name, -1));
    g_autofree char *ctest = g_find_program_in_path("ctest"), *any = words_join("|", patterns),
                    *pattern = g_strdup_printf("^(%s)$", any);
    g_autofree char *program = g_shell_quote(ctest ?: ""), *quoted = g_shell_quote(pattern);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s \"$@\" -R %s\n", program, quoted);
    return ctest && write_text(folder, "ctest", script, 0777);
}

static gboolean is_googletests(const Trace *trace, const char *name)
{
    for (guint i = 0; i < trace->records->len; i++) {
        const TraceRecord *record = trace->records->pdata[i];
        if (record->runner == RUNNER_GOOGLETEST && strcmp(record->test, name) == 0)
            return TRUE;
    }
    return FALSE;
}

GStrv retest_environment(const GPtrArray *tests, const Trace *trace, char *const *earlier_env,
                         const char *folder, GStrv env)
{
    g_autoptr(GPtrArray) names = words_new();
    guint of_ctest = 0, done, total;
    for (guint i = 0; i < tests->len; i++) {
        const SuiteOrigin *origin = &((const SuiteTest *)tests->pdata[i])->origin;
        gboolean classed = origin->class && *origin->class && origin->class != origin->name;
        if (origin->name)
            words_printf(names, "%s%s%s", classed ? origin->class : "", classed ? "." : "", origin->name);
        of_ctest += origin->name && origin->class == origin->name;
    }
    g_autofree char *filter = words_join(":", names), *lines = words_join("\n", names),
                    *list = g_build_filename(folder, "tests", NULL);
    if (of_ctest == tests->len && write_ctest(names, folder))
        return env_join(env, "PATH", folder, ":", NULL);
    if (!of_ctest && names->len == tests->len) {
        if (fixtures_count_tests(earlier_env, &done, &total) && write_text(folder, "tests", lines, 0666))
            return g_environ_setenv(env, FIXTURES_ONLY_VARIABLE, list, TRUE);
        if (is_googletests(trace, names->pdata[0]) && strlen(filter) < G_MAXUINT16)
            return g_environ_setenv(env, "GTEST_FILTER", filter, TRUE);
    }
    g_strfreev(env);
    return NULL;
}
