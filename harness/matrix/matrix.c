#include "matrix/matrix.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "cuda/flags.h"
#include "matrix/config.h"
#include "matrix/product.h"

Values *values_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Value));
}

void values_add(Values *values, const char *text, const char *where)
{
    Value value = {text_intern(text), text_intern(where)};
    g_array_append_val(values, value);
}

gboolean value_blame(const Value *value, GError **error)
{
    if (value->where)
        g_prefix_error(error, "%s: ", value->where);
    return FALSE;
}

static void values_free(gpointer values)
{
    if (values)
        g_array_unref(values);
}

static void clause_free(gpointer data)
{
    Clause *clause = data;
    FOR_EACH_AXIS (axis, AXES_ALL)
        values_free(clause->axes[axis]);
    g_free(clause);
}

/* A toolkit, CUB or compiler that is named by a path becomes absolute. */
static char *part_spec(Axis axis, const char *text, const char *folder)
{
    if (g_ascii_strcasecmp(text, "all") == 0 || g_ascii_strcasecmp(text, "bundled") == 0)
        return g_ascii_strdown(text, -1);
    if (g_str_has_prefix(text, "~/"))
        return input_path(text + 2, g_get_home_dir());
    g_autofree char *path = input_path(text, folder);
    gboolean version = !text[strspn(text, G_CSET_DIGITS ".")];
    gboolean folder_name = axis != AXIS_HOST_CXX && !version && g_file_test(path, G_FILE_TEST_IS_DIR);
    return g_strdup(strchr(text, '/') || folder_name ? path : text);
}

static gboolean add_product(Values *values, Value typed, GError **error)
{
    const GpuProduct *product = product_find(typed.text);
    g_autofree char *nearest = product ? NULL : product_nearest(typed.text);
    if (!product)
        return error_set(error, STATUS_INPUT, "%s: unknown product `%s`; the nearest are %s", typed.where,
                         typed.text, nearest);
    values_add(values, product->name, typed.where);
    return TRUE;
}

static gboolean add_one(Values *values, Axis axis, Value typed, const char *folder, GError **error)
{
    if (axis == AXIS_PRODUCT && !strpbrk(typed.text, "*?["))
        return add_product(values, typed, error);
    g_autofree char *spec = NULL;
    const char *text = typed.text;
    if (axis == AXIS_TOOLKIT || axis == AXIS_CUB || axis == AXIS_HOST_CXX ||
        (axis == AXIS_DRIVER && strcmp(text, "system") != 0))
        text = spec = part_spec(axis, text, folder);
    else if (axis == AXIS_STD && strcmp(text, "default") != 0 && !(text = flag_standard(text)))
        return error_set(error, STATUS_INPUT, "%s: `%s` is no C++ standard; write 11, 14, 17, 20 or default",
                         typed.where, typed.text);
    values_add(values, text, typed.where);
    return TRUE;
}

gboolean clause_add(Clause *clause, Axis axis, Value typed, const char *folder, GError **error)
{
    if (!*typed.text && axis != AXIS_FLAGS)
        return error_set(error, STATUS_INPUT, "%s: the value is empty", typed.where);
    if (!clause->axes[axis])
        clause->axes[axis] = values_new();
    gboolean numbered = axis == AXIS_TOOLKIT || axis == AXIS_CUB || axis == AXIS_STD || axis == AXIS_AS ||
                        axis == AXIS_DRIVER;
    if (!numbered || !g_ascii_isdigit(*typed.text) || typed.text[strspn(typed.text, G_CSET_DIGITS ".,; ")])
        return add_one(clause->axes[axis], axis, typed, folder, error);
    g_auto(GStrv) versions = g_strsplit_set(typed.text, ",; ", -1);
    for (char **version = versions; *version; version++)
        if (**version && !add_one(clause->axes[axis], axis, (Value){*version, typed.where}, folder, error))
            return FALSE;
    return TRUE;
}

static gboolean override_axis(Matrix *matrix, Axis axis, char *const *texts, const char *option,
                              const char *folder, GError **error)
{
    if (!texts)
        return TRUE;
    matrix->overridden[axis] = TRUE;
    values_free(g_steal_pointer(&matrix->base->axes[axis]));
    for (; *texts; texts++)
        if (!clause_add(matrix->base, axis, (Value){*texts, option}, folder, error))
            return FALSE;
    return TRUE;
}

static gboolean override_axes(Matrix *matrix, const SelectionOptions *wanted, const char *here,
                              GError **error)
{
    g_autofree char *flags = wanted->flags ? text_command(wanted->flags) : NULL;
    if (flags)
        matrix->flags_folder = here;
    return override_axis(matrix, AXIS_TOOLKIT, wanted->toolkits, "--toolkit", here, error) &&
           override_axis(matrix, AXIS_CUB, wanted->cubs, "--cub", here, error) &&
           override_axis(matrix, AXIS_HOST_CXX, wanted->host_cxxs, "--host-cxx", here, error) &&
           override_axis(matrix, AXIS_STD, wanted->stds, "--std", here, error) &&
           override_axis(matrix, AXIS_CONFIG, wanted->configs, "--config", here, error) &&
           override_axis(matrix, AXIS_TARGET, wanted->archs, "--arch", here, error) &&
           override_axis(matrix, AXIS_AS, wanted->as, "--as", here, error) &&
           override_axis(matrix, AXIS_DRIVER, wanted->drivers, "--driver", here, error) &&
           override_axis(matrix, AXIS_FLAGS, flags ? (char *[]){flags, NULL} : NULL, "after --", here, error);
}

gboolean matrix_has_project(const Matrix *matrix)
{
    return matrix->project.text || matrix->common.test.text || matrix->common.bench.text;
}

static gboolean names_files(const Matrix *matrix)
{
    return matrix->sources->len || matrix->linked->len || matrix->databases->len;
}

gboolean matrix_has_sources(const Matrix *matrix)
{
    return names_files(matrix) || matrix->base->axes[AXIS_KERNEL];
}

/* Files on the command line take the place of whatever the matrix file would build. */
static void override_files(Matrix *matrix, const SelectionOptions *wanted, const GPtrArray *files,
                           const char *project, const char *here)
{
    if (!files->len && !wanted->databases && !project)
        return;
    matrix->project = (Value){text_intern(project), NULL};
    if (!project) {
        matrix->common = (Config){0};
        matrix->force_arch = (Value){0};
        g_ptr_array_set_size(matrix->configs, 0);
        g_array_set_size(matrix->presets, 0);
        g_array_set_size(matrix->copies, 0);
    }
    values_free(g_steal_pointer(&matrix->base->axes[AXIS_KERNEL]));
    g_array_set_size(matrix->sources, 0);
    g_ptr_array_set_size(matrix->linked, 0);
    g_array_set_size(matrix->databases, 0);
    matrix->folder = here;
    matrix->files_overridden = TRUE;
    Values *sources = wanted->link ? values_new() : matrix->sources;
    if (wanted->link)
        g_ptr_array_add(matrix->linked, sources);
    for (guint i = 0; i < files->len; i++)
        values_add(sources, files->pdata[i], NULL);
    for (char **database = wanted->databases; database && *database; database++)
        values_add(matrix->databases, *database, NULL);
}

static void select_kernels(Matrix *matrix, char *const *globs)
{
    for (; globs && *globs; globs++) {
        if (!matrix->selected)
            matrix->selected = values_new();
        values_add(matrix->selected, *globs, "--kernel");
    }
    Values **kernels = &matrix->base->axes[AXIS_KERNEL];
    if (*kernels ? matrix->selected != NULL : !names_files(matrix) && !matrix_has_project(matrix)) {
        values_free(*kernels);
        *kernels = values_new();
        values_add(*kernels, "*", NULL);
    }
}

static gboolean check_matrix_input(const char *input, const char *earlier, GError **error)
{
    static const char *const endings[] = {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cuh", NULL};
    const char *dot = strrchr(input, '.');
    if (g_str_has_suffix(input, "compile_commands.json"))
        return error_set(error, STATUS_INPUT, "%s is a compile database; name it as `-p %s`", input, input);
    if (dot && g_strv_contains(endings, dot))
        return error_set(error, STATUS_INPUT,
                         "%s is no .cu file; other sources are built through -p, or with --link", input);
    if (!g_file_test(input, G_FILE_TEST_EXISTS))
        return error_set(error, STATUS_INPUT, "%s: no such file%s", input,
                         dot ? "" : "; corpus kernels are selected with --kernel");
    return !earlier || error_set(error, STATUS_INPUT, "a run has one matrix file, but %s and %s were named",
                                 earlier, input);
}

static const char *const project_files[] = {PROJECT_FILE, "archproof.yml", NULL};

/* A link that leads nowhere counts, so that it gets an error. */
const char *matrix_find_project_file(const char *folder)
{
    for (const char *const *name = project_files; *name; name++) {
        g_autofree char *path = g_build_filename(strcmp(folder, ".") == 0 ? "" : folder, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            return text_intern(path);
    }
    return NULL;
}

/* What is typed as input. */
typedef struct {
    GPtrArray *files;
    const char *project, *matrix_file;
} NamedInputs;

static gboolean sort_inputs(NamedInputs *inputs, const SelectionOptions *wanted, GError **error)
{
    for (char **input = wanted->inputs; input && *input; input++) {
        gboolean folder = g_file_test(*input, G_FILE_TEST_IS_DIR);
        if (folder && inputs->project)
            return error_set(error, STATUS_INPUT, "a run has one project, but %s and %s were named",
                             inputs->project, *input);
        if (folder)
            inputs->project = *input;
        else if (input_is_cuda(*input) || (wanted->link && input_is_host_source(*input)))
            g_ptr_array_add(inputs->files, *input);
        else if (check_matrix_input(*input, inputs->matrix_file, error))
            inputs->matrix_file = *input;
        else
            return FALSE;
    }
    return !wanted->link || inputs->files->len ||
           error_set(error, STATUS_INPUT,
                     "--link joins the .cu files on the command line, but there are none");
}

/* A folder with a file of its own stands for that file. With no input, --kernel names the corpus. */
static gboolean read_inputs(Matrix *matrix, NamedInputs *inputs, const SelectionOptions *wanted,
                            GError **error)
{
    gboolean has_files = inputs->files->len || wanted->databases;
    g_autofree char *named = inputs->matrix_file ? files_resolve(inputs->matrix_file) : NULL;
    matrix->named = text_intern(named);
    if (!inputs->matrix_file && (inputs->project || (!has_files && !wanted->kernels)))
        inputs->matrix_file = matrix->found = matrix_find_project_file(inputs->project ?: ".");
    if (matrix->found && !has_files)
        inputs->project = NULL;
    if (!inputs->matrix_file && (has_files || inputs->project || wanted->test || wanted->bench))
        return TRUE;
    g_autofree char *quick = files_resource("matrices/quick.yaml");
    return matrix_read_file(matrix, inputs->matrix_file ?: quick, error);
}

/* A project's file means that project, unless it is only about other things to build. */
static void imply_project(Matrix *matrix, const char *path)
{
    g_autofree char *name = g_path_get_basename(path ?: "");
    if (!matrix->files_overridden && !matrix->project.text && g_strv_contains(project_files, name) &&
        (!matrix_has_sources(matrix) || matrix_has_project(matrix) || matrix->common.build.text ||
         configs_need_folder(matrix)))
        matrix->project.text = ".";
}

static gboolean check_project(const Matrix *matrix, GError **error)
{
    const Config *common = &matrix->common;
    if (matrix->project.text)
        return TRUE;
    if (matrix->copies->len)
        return error_set(error, STATUS_INPUT, "%s: only a project's folder is copied",
                         values_at(matrix->copies, 0)->where);
    if (common->build.text)
        return error_set(error, STATUS_INPUT,
                         "%s: a build command needs a project's folder, as in `archproof run . --build make`",
                         common->build.where);
    const char *where = configs_need_folder(matrix);
    if (where)
        return error_set(error, STATUS_INPUT, "%s: this is for a project's folder, as in `archproof run .`%s",
                         where, where == matrix->defines.where ? "; nvcc's flags go after --" : "");
    return !matrix_has_project(matrix) || !names_files(matrix) ||
           error_set(error, STATUS_INPUT,
                     "%s: a %s command is for a project's folder, or for no input at all",
                     common->test.where ?: common->bench.where, common->test.text ? "test" : "bench");
}

static gboolean set_project(Matrix *matrix, const NamedInputs *inputs, const SelectionOptions *wanted,
                            GError **error)
{
    matrix->skip_statuses = wanted->skip_statuses ?: matrix->skip_statuses;
    if (wanted->copies)
        g_array_set_size(matrix->copies, 0);
    for (char **glob = wanted->copies; glob && *glob; glob++)
        values_add(matrix->copies, *glob, "--copy");
    if (!configs_override(matrix, wanted, error))
        return FALSE;
    imply_project(matrix, inputs->matrix_file);
    return check_project(matrix, error) && configs_select(matrix, error);
}

Matrix *matrix_new(const SelectionOptions *wanted, GError **error)
{
    g_autofree char *current = files_resolve(".");
    const char *here = text_intern(current);
    g_autoptr(Matrix) matrix = g_new(Matrix, 1);
    *matrix = (Matrix){
        .folder = here,
        .flags_folder = here,
        .base = g_new0(Clause, 1),
        .sources = values_new(),
        .linked = g_ptr_array_new_with_free_func(values_free),
        .databases = values_new(),
        .drop_flags = values_new(),
        .copies = values_new(),
        .configs = g_ptr_array_new_with_free_func(g_free),
        .presets = values_new(),
        .includes = g_ptr_array_new_with_free_func(clause_free),
        .excludes = g_ptr_array_new_with_free_func(clause_free),
        .expects = g_ptr_array_new_with_free_func(clause_free),
    };
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    NamedInputs inputs = {.files = files};
    if (!sort_inputs(&inputs, wanted, error) || !read_inputs(matrix, &inputs, wanted, error) ||
        !override_axes(matrix, wanted, here, error))
        return NULL;
    override_files(matrix, wanted, files, inputs.project, here);
    if (!set_project(matrix, &inputs, wanted, error))
        return NULL;
    select_kernels(matrix, wanted->kernels);
    for (char **glob = wanted->drop_flags; glob && *glob; glob++)
        values_add(matrix->drop_flags, *glob, "--drop-flag");
    if (matrix->drop_flags->len && !matrix->databases->len) {
        error_set(error, STATUS_INPUT, "%s: flags are dropped from a compile database, but none was named",
                  values_at(matrix->drop_flags, 0)->where);
        return NULL;
    }
    return g_steal_pointer(&matrix);
}

void matrix_free(Matrix *matrix)
{
    clause_free(matrix->base);
    values_free(matrix->selected);
    values_free(matrix->sources);
    g_ptr_array_unref(matrix->linked);
    values_free(matrix->databases);
    values_free(matrix->drop_flags);
    values_free(matrix->copies);
    g_ptr_array_unref(matrix->configs);
    values_free(matrix->presets);
    g_ptr_array_unref(matrix->includes);
    g_ptr_array_unref(matrix->excludes);
    g_ptr_array_unref(matrix->expects);
    g_free(matrix);
}
