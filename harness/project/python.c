#include "project/python.h"

#include <string.h>

#include "base/carry.h"
#include "base/env.h"
#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"

CARRY(build_script, "harness/project/python/archproof_build.py");
CARRY(start_script, "harness/project/python/sitecustomize.py");

static char *part(const BuildTree *tree, const char *name)
{
    return g_build_filename(tree->copy, PYTHON_FOLDER, name, NULL);
}

static gboolean has_part(const BuildTree *tree, const char *name)
{
    g_autofree char *path = part(tree, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

gboolean python_lay_out(const BuildTree *tree, const char *command, GError **error)
{
    const char *const files[][2] = {
        {"archproof_build.py", build_script}, {"sitecustomize.py", start_script}, {".gitignore", "*\n"}};
    if (!g_str_has_prefix(command, PYTHON_BUILD))
        return TRUE;
    g_autofree char *folder = part(tree, NULL);
    files_remove(folder);
    gboolean written = files_make_folder(folder, error);
    for (gsize i = 0; written && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = part(tree, files[i][0]);
        written = files_write_text(path, files[i][1], error);
    }
    return written;
}

GStrv python_environment(const BuildTree *tree, GStrv env)
{
    if (!has_part(tree, "archproof_build.py"))
        return env;
    g_autofree char *folder = part(tree, NULL), *scripts = part(tree, "bin");
    env = env_join(env, "PYTHONPATH", folder, ":", NULL);
    env = env_join(env, "PATH", scripts, ":", NULL);
    /* It would go into the user's environment. */
    return g_environ_setenv(env, "PYTHONDONTWRITEBYTECODE", "1", TRUE);
}

gboolean python_compiles_later(const BuildTree *tree)
{
    return has_part(tree, "compiles-later");
}

gboolean python_is_unpackaged(const BuildTree *tree)
{
    return has_part(tree, "unpackaged");
}

gboolean python_check_test(const char *command, char *const *env, GError **error)
{
    if (strcmp(command, PYTHON_TEST) != 0)
        return TRUE;
    /* The shell looks on the tests' own PATH. */
    char *argv[] = {"sh", "-c", "command -v python3 && python3 -Bc \"$0\" 2>/dev/null",
                    "import importlib.util as u; raise SystemExit(not u.find_spec('pytest'))", NULL};
    g_autoptr(ChildResult) result = child_run(&(ChildSpec){.argv = argv, .env = env});
    return child_succeeded(result) ||
           error_set(
               error, STATUS_ENVIRONMENT,
               "%s has no pytest; activate the project's environment, install pytest there, or give --test",
               *g_strchomp(result->output) ? result->output : "python3");
}
