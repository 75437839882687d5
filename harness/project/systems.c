#include "project/systems.h"

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "project/presets.h"
#include "project/python.h"
#include "project/survey.h"

#define MESON_BUILD "meson setup build && meson compile -C build"
#define MESON_TEST                                                                                           \
    "meson test -C build --no-rebuild --print-errorlogs; s=$?; "                                             \
    "cp build/meson-logs/testlog.junit.xml \"$ARCHPROOF_JUNIT\"; exit $s"
/* The user's settings may name one folder for all that Cargo builds. */
#define CARGO_BUILD "cargo build --target-dir target && cargo test --target-dir target --no-run"
#define CARGO_TEST "cargo test --target-dir target --no-fail-fast"

#define PYTEST_FILES "@(test_*|*_test).py"
#define NATIVE_SOURCES "*.@(cu|c|cc|cpp|cxx|f90|cuf)"
/* What shows that a Python project's packaging compiles something. */
#define COMPILING_SETUP "(?i)ext_modules|Extension\\b|cmake|skbuild|nvcc|build_ext"
#define COMPILING_PYPROJECT                                                                                  \
    "^\\s*build-backend\\s*=\\s*[\"'](?!setuptools\\.|hatchling|flit|poetry|pdm|uv_build)|ext-modules|"      \
    "cmdclass|"                                                                                              \
    "hooks\\.(?!vcs|version)|tool\\.poetry\\.build|^\\s*build\\s*=\\s*[\"']\\S+\\.py|run-setuptools"
/* What shows that a Makefile may compile, or have another do it. */
#define COMPILING_MAKEFILE                                                                                   \
    "(?i)nvcc|\\$[({](CC|CXX|MAKE)\\b|\\b(gcc|cc|make)\\s|\\+\\+|cmake|^-?include|\\.(o|so|sh)\\b"

typedef enum { SYSTEM_CMAKE, SYSTEM_MAKE, SYSTEM_OTHER } Family;

/* The first whose file is there decides, unless it gives way to Python. One with an example is too varied in
 * use to be run unasked. */
typedef struct {
    const char *file;
    Family family;
    const char *build, *test, *example;
} System;

static const System systems[] = {
    {"CMakeLists.txt", SYSTEM_CMAKE, .build = "cmake -S . -B build && cmake --build build"},
    {"GNUmakefile", SYSTEM_MAKE, .build = "make"},
    {"makefile", SYSTEM_MAKE, .build = "make"},
    {"Makefile", SYSTEM_MAKE, .build = "make"},
    {"meson.build", SYSTEM_OTHER, .build = MESON_BUILD},
    {"Cargo.toml", SYSTEM_OTHER, .build = CARGO_BUILD, .test = CARGO_TEST},
    {"configure", SYSTEM_OTHER, .example = "--build './configure && make' --test 'make check'"},
    {"build.sh", SYSTEM_OTHER, .example = "--build './build.sh'"},
    {"", SYSTEM_OTHER, .example = "--build 'nvcc $NVCC_GENCODE *.cu -o app' --test './app'"},
};

typedef struct {
    gboolean packaged, compiles, has_tests;
    gboolean asked, spurned; /* --test runs Python, or runs something else */
} Python;

static Python look_for_python(const Project *project, const Snapshot *snapshot)
{
    const char *folder = project->folder, *test = project->test ?: "";
    gboolean asked = strstr(test, "pytest") || strstr(test, "python");
    return (Python){.packaged =
                        files_exist_in(folder, "setup.py") || files_exist_in(folder, "pyproject.toml"),
                    .compiles = survey_file_says(folder, "setup.py", COMPILING_SETUP) ||
                                survey_file_says(folder, "pyproject.toml", COMPILING_PYPROJECT),
                    .has_tests = survey_finds(snapshot, folder, PYTEST_FILES, NULL) ||
                                 survey_finds(snapshot, folder,
                                              "@(pytest.ini|pytest.toml|pyproject.toml|setup.cfg|tox.ini)",
                                              "^\\s*(python_files|testpaths)\\s*="),
                    .asked = asked,
                    .spurned = *test && !asked};
}

/* A Makefile beside Python is often only for docs or lint, and a CMakeLists.txt only for the packaging to
 * run. */
static gboolean gives_way(const System *system, const Python *python, const char *folder,
                          const Snapshot *snapshot)
{
    if (!system->build)
        return python->packaged ? python->compiles || !*system->file ||
                                      !survey_finds(snapshot, folder, NATIVE_SOURCES, NULL)
                                : !*system->file && python->has_tests;
    if (python->spurned || !(python->packaged || python->has_tests))
        return FALSE;
    if (system->family == SYSTEM_MAKE)
        return python->compiles ? python->asked || !survey_file_says(folder, system->file, "(?i)nvcc")
                                : !survey_file_says(folder, system->file, "(?i)nvcc") &&
                                      (!survey_finds(snapshot, folder, NATIVE_SOURCES, NULL) ||
                                       !survey_file_says(folder, system->file, COMPILING_MAKEFILE));
    return python->compiles &&
           (python->asked || (python->has_tests &&
                              (system->family != SYSTEM_CMAKE ||
                               !survey_file_says(folder, system->file,
                                                 "(?i)^[^#\\n]*(enable_testing|include\\s*\\(\\s*CTest)"))));
}

static gboolean suggest(const System *system, const char *folder, GError **error)
{
    g_autofree char *here = files_resolve("."), *name = input_name(folder, here);
    g_autofree char *quoted = text_command((char *[]){strcmp(folder, here) == 0 ? "." : name, NULL});
    return error_set(error, STATUS_INPUT,
                     "%s is no CMake, Make, Meson, Cargo or Python project, so say how it is built, as in:\n "
                     " archproof run %s %s",
                     folder, quoted, system->example);
}

static gboolean choose_cmake(const Project *project, Commands *commands, GError **error)
{
    PresetPlan plan = {0};
    if (project->preset && !presets_plan(project->folder, project->preset, &plan, error))
        return FALSE;
    g_autofree char *configure =
        text_command(plan.configure ? (char *[]){"--preset", (char *)plan.configure, NULL}
                                    : (char *[]){"-S", ".", "-B", "build", NULL});
    g_autofree char *build =
        g_strdup_printf("cmake %s%s%s && cmake --build %s", configure, project->cmake ? " " : "",
                        project->cmake ?: "", plan.configure ? "--preset " PRESETS_OWN : "build");
    g_autofree char *note =
        plan.moved
            ? g_strdup_printf("the preset %s builds in build/, since its own folder may be outside the copy",
                              project->preset)
            : NULL;
    *commands = (Commands){text_intern(build), NULL, text_intern(note), plan.user_file};
    return TRUE;
}

gboolean systems_choose(const Project *project, const Snapshot *snapshot, Commands *commands, GError **error)
{
    *commands = (Commands){.build = project->build};
    if (project->build || project->preset)
        return project->build || choose_cmake(project, commands, error);
    const System *system = systems;
    while (*system->file && !files_exist_in(project->folder, system->file))
        system++;
    Python python = look_for_python(project, snapshot);
    if (gives_way(system, &python, project->folder, snapshot)) {
        *commands = (Commands){
            python.compiles ? PYTHON_BUILD : PYTHON_BUILD_PURE, python.has_tests ? PYTHON_TEST : NULL,
            system->build ? "building this as a Python project; --build chooses another way" : NULL, NULL};
        return !project->cmake ||
               error_set(
                   error, STATUS_INPUT,
                   "-D and `cmake` go to the default CMake build, but %s is built as a Python project; give "
                   "its packaging `%s` through `env`, as in CMAKE_ARGS",
                   project->folder, project->cmake);
    }
    *commands = (Commands){.build = system->build, .test = system->test};
    if (project->cmake && !choose_cmake(project, commands, error))
        return FALSE;
    if (python.packaged && python.has_tests && !project->test)
        commands->note = "the project also has Python tests, which `--test pytest` runs";
    return system->build || suggest(system, project->folder, error);
}

/* As `regex_capture`, in a file. */
static char *find_in_file(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? regex_capture(text, pattern) : NULL;
}

/* Whether CMake configured the project itself there, and not a dependency: its folder, or one within it that
 * the build command names. */
static gboolean is_own_build(const char *tree, const char *folder, const char *build)
{
    g_autofree char *home =
        find_in_file(folder, "CMakeCache.txt", "(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)$");
    if (!home || !files_is_inside(home, tree))
        return FALSE;
    return strcmp(home, tree) == 0 || strstr(build, home + strlen(tree) + 1);
}

/* Under Ninja Multi-Config, CTest runs nothing until it is told which configuration was built. */
static char *ctest_command(const char *tree, const char *folder, const Commands *commands)
{
    g_autofree char *path = g_build_filename(tree, folder, NULL);
    g_autofree char *built = files_exist_in(path, "CMakeFiles/common.ninja")
                                 ? find_in_file(path, ".ninja_log", "\\.dir/([\\w-]+)/\\S+\\.o\\t")
                                 : NULL;
    g_autofree char *enter = text_command((char *[]){"cd", (char *)folder, NULL});
    return g_strdup_printf(
        "%s%s%s%s --output-on-failure --output-junit \"$ARCHPROOF_JUNIT\"", commands->presets ? "" : enter,
        commands->presets ? "ctest --preset " PRESETS_OWN : " && ctest", built ? " -C " : "", built ?: "");
}

static char *find_ctest(const char *tree, const Commands *commands)
{
    guint deepest = commands->presets ? 6 : 3; /* out/build/NAME */
    g_autoptr(GPtrArray) folders = words_new();
    words_add(folders, ".", NULL);
    /* The nearest comes first. */
    for (guint i = 0, depth = 0, next_level = 1; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        depth += i == next_level;
        next_level = i == next_level ? folders->len : next_level;
        g_autofree char *path = g_build_filename(tree, folder, NULL);
        if (files_exist_in(path, "CTestTestfile.cmake") && is_own_build(tree, path, commands->build))
            return ctest_command(tree, folder, commands);
        g_autoptr(GPtrArray) names = depth < deepest ? files_list(path) : words_new();
        for (guint j = 0; j < names->len; j++)
            words_printf(folders, "%s/%s", folder, (char *)names->pdata[j]);
    }
    return NULL;
}

char *systems_test_command(const char *tree, const Commands *commands)
{
    if (commands->test || g_str_has_prefix(commands->build, PYTHON_BUILD))
        return g_strdup(commands->test);
    if (strcmp(commands->build, MESON_BUILD) == 0)
        return survey_file_says(tree, "build/meson-info/intro-tests.json", "\\{") ? g_strdup(MESON_TEST)
                                                                                  : NULL;
    return find_ctest(tree, commands);
}
