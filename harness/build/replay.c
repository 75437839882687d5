#include "build/replay.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "build/dependencies.h"
#include "build/plan.h"
#include "cuda/flags.h"

#define CACHED_TOOLS "?(*/)@(cudafe++|cicc|ptxas)"
/* The endings of the files that those read and make. */
#define ENDINGS ".@(cpp[14].ii|module_id|cudafe1.@(cpp|stub.c|c|gpu)|ptx|ltoir|cubin)"
/* cicc's options that put line numbers into its code, and the one that copies lines from the sources. */
#define SHOWS_LINES "-@(g|*line*|*debug*|*sanitize*)"
#define SHOWS_SOURCE "-show-src"

/* nvcc's exit status under --threads. Otherwise it is the failed step's. */
enum { THREADS_FAILED = 255 };

typedef enum {
    COMMAND_PREPROCESS,
    COMMAND_CACHED,
    COMMAND_DEPENDENCIES,
    COMMAND_GATHERING, /* it reads files that it does not name, or makes the call's output */
} ReplayStepKind;

typedef struct Replay Replay;

typedef struct {
    Replay *replay;
    GStrv argv;
    ReplayStepKind kind;
    gboolean started, ended;
    const char *home; /* where a cached tool writes, under names that are the same in every call */
    StepResult result;
} ReplayStep;

struct Replay {
    Job *job;
    Step call;
    const char *name;
    StepDone done;
    gpointer data;
    guint threads, running;
    DryRun *run;
    double plan_seconds;
    ReplayStep *commands;
    guint count;        /* it ends with the first that has failed */
    GHashTable *makers; /* each kept file's path to its ReplayStep, which is the first to name it */
    const char *stub;   /* the path of the one stub that is compiled, or NULL */
    gboolean unsure;    /* only the real nvcc can say how the call ends */
    gboolean over;
};

static gboolean matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static ReplayStep *maker_of(const Replay *replay, const char *word)
{
    return g_hash_table_lookup(replay->makers, word);
}

/* What is left of a kept file's name without the source's and the archs, or NULL if it is of no known kind.
 */
static const char *ending_of(const char *path)
{
    const char *dot = strrchr(path, '/');
    while ((dot = strchr(dot + 1, '.')) && !matches(ENDINGS, dot))
        ;
    return dot;
}

static gboolean is_stub(const char *path)
{
    return g_str_has_suffix(path, ".stub.c");
}

/* Whether a tool's file is of any use. cicc is told of some that it does not write. */
static gboolean is_wanted(const ReplayStep *maker, const char *path)
{
    const Replay *replay = maker->replay;
    if (is_stub(path))
        return replay->stub != NULL;
    gboolean wanted = matches("*.@(ptx|cubin|ltoir)", path);
    for (guint i = (guint)(maker - replay->commands) + 1; i < replay->run->commands->len; i++)
        wanted |= g_strv_contains(replay->run->commands->pdata[i], path);
    return wanted;
}

/* The name of the stub has the highest arch in it, and cudafe++ writes that name into its code. */
static void rename_stub(Replay *replay, GStrv argv)
{
    for (; *argv; argv++) {
        if (strcmp(*argv, "--stub_file_name") == 0 && argv[1] && !strchr(argv[1], '/')) {
            replay->unsure |= replay->stub != NULL;
            replay->stub = job_path(replay->job, replay->call.home, argv[1]);
            g_free(argv[1]);
            argv[1] = g_strdup(PLAN_STUB);
        }
    }
}

/* As cicc does under -ptx, before ptxas checks that file. */
static gboolean writes_elsewhere(const Replay *replay, GStrv argv)
{
    for (; *argv; argv++)
        if (matches("-o?(lto)", *argv) && argv[1] && !files_is_inside(argv[1], replay->call.home))
            return TRUE;
    return FALSE;
}

static void read_command(Replay *replay, ReplayStep *command, gboolean last)
{
    GStrv argv = command->argv;
    guint length = g_strv_length(argv);
    gboolean preprocesses =
        length > 3 && matches("*.cpp[14].ii", argv[length - 1]) && strcmp(argv[length - 2], "-o") == 0;
    gboolean follows = command > replay->commands && command[-1].kind == COMMAND_GATHERING;
    if (strcmp(*argv, PLAN_DEPENDENCIES) == 0)
        command->kind = COMMAND_DEPENDENCIES;
    else if (last || matches("?(*/)fatbinary", *argv) ||
             (matches(CACHED_TOOLS, *argv) && (follows || writes_elsewhere(replay, argv))))
        command->kind = COMMAND_GATHERING;
    else if (preprocesses || matches(CACHED_TOOLS, *argv))
        command->kind = preprocesses ? COMMAND_PREPROCESS : COMMAND_CACHED;
    else
        replay->unsure = TRUE;
    if (command->kind == COMMAND_CACHED)
        rename_stub(replay, argv);
    for (char **word = argv; *word && command->kind != COMMAND_GATHERING; word++) {
        gboolean kept = files_is_inside(*word, replay->call.home);
        replay->unsure |=
            kept ? !ending_of(*word) : strstr(*word, replay->call.home) || strcmp(*word, SHOWS_SOURCE) == 0;
        if (kept && !maker_of(replay, *word))
            g_hash_table_insert(replay->makers, *word, command);
    }
}

static void advance(Replay *replay);

static void ended(const StepResult *result, gpointer data)
{
    ReplayStep *command = data;
    Replay *replay = command->replay;
    command->result = *result;
    command->result.output = job_own(replay->job, g_strdup(result->output), g_free);
    command->ended = TRUE;
    replay->running--;
    /* nvcc has words of its own for a tool that crashes. */
    replay->unsure |= result->doubtful && result->status != STEP_TIMED_OUT;
    if (!result->ok)
        replay->count = MIN(replay->count, (guint)(command - replay->commands) + 1);
    advance(replay);
}

static const char *own_name(const char *path)
{
    g_autofree char *name = g_strconcat("unit", ending_of(path), NULL);
    return text_intern(name);
}

/* Puts the tool's files where nvcc has them. */
static void tool_ended(const StepResult *result, gpointer data)
{
    ReplayStep *command = data;
    Replay *replay = command->replay;
    Job *job = replay->job;
    for (char **word = command->argv; *word && result->ok; word++) {
        gboolean compiled = g_strcmp0(*word, replay->stub) == 0;
        if (maker_of(replay, *word) != command || !is_wanted(command, *word) || (is_stub(*word) && !compiled))
            continue;
        const char *path = compiled ? job_path(job, replay->call.home, PLAN_STUB) : *word;
        if (rename(job_path(job, command->home, own_name(*word)), path) != 0)
            pool_fail(job->context->pool, g_error_new(ARCHPROOF_ERROR, STATUS_ENVIRONMENT,
                                                      "cannot make %s: %s", path, g_strerror(errno)));
    }
    files_remove(command->home);
    ended(result, command);
}

/* An edit that adds a line moves all that follows, in every pass. PTX shows that only if it is asked to, but
 * cudafe++'s code and a stub always do. */
static gboolean hides_lines(const ReplayStep *command)
{
    gboolean hides = matches("?(*/)cicc", *command->argv);
    for (char **word = command->argv; *word; word++)
        hides &= !matches(SHOWS_LINES, *word) && !g_str_has_suffix(*word, ".ltoir") &&
                 g_strcmp0(*word, command->replay->stub) != 0;
    return hides;
}

/* FALSE if there is no such key. A pass is known by its preprocessed text, so the list of archs counts only
 * where the code uses it. */
static gboolean find_key(const ReplayStep *command, gboolean with_lines, Digest *key)
{
    const Replay *replay = command->replay;
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, with_lines ? "replay" : "replay without lines",
              replay->job->unit->toolchain->toolkit->identity.hex);
    /* Line tables have relative names resolved. */
    hash_text(hash, "folder", replay->call.child.folder);
    gboolean found = TRUE;
    for (char **word = command->argv; *word; word++) {
        const ReplayStep *maker = maker_of(replay, *word);
        hash_text(hash, maker ? "file" : "word", maker ? ending_of(*word) : *word);
        if (maker == command && is_wanted(command, *word))
            hash_text(hash, "stored", NULL);
        /* It is random for a file with no external symbol, and no two objects in a link may share it. */
        if (maker == command && g_str_has_suffix(*word, ".module_id"))
            hash_text(hash, "call", replay->name);
        if (maker && maker->kind == COMMAND_PREPROCESS && !with_lines)
            found &= inputs_hash_code(replay->job->inputs, hash, *word);
        else if (maker && maker != command)
            found &= hash_file(hash, "input", *word);
    }
    *key = hash_digest(hash);
    return found;
}

static void run_tool(ReplayStep *command, Step step)
{
    Replay *replay = command->replay;
    Job *job = replay->job;
    g_autoptr(GPtrArray) argv = words_new();
    GPtrArray *outputs = job_own(job, words_new(), (GDestroyNotify)g_ptr_array_unref);
    step.home = command->home = job_make_folder(job);
    for (char **word = command->argv; *word; word++) {
        const ReplayStep *maker = maker_of(replay, *word);
        gboolean makes = maker == command;
        words_add(argv, makes ? job_path(job, step.home, own_name(*word)) : *word, NULL);
        if (makes && is_wanted(command, *word))
            words_add(outputs, own_name(*word), NULL);
        if (maker && maker->kind == COMMAND_PREPROCESS)
            step.text = *word;
    }
    Digest key, lineless_key;
    step.child.argv = words_strv(argv);
    step.outputs = (const char *const *)words_strv(outputs);
    step.key = find_key(command, TRUE, &key) ? &key : NULL;
    step.lineless_key =
        step.text && hides_lines(command) && find_key(command, FALSE, &lineless_key) ? &lineless_key : NULL;
    job_step(job, step, tool_ended, command);
}

static void list_dependencies(ReplayStep *command)
{
    Replay *replay = command->replay;
    const LiveCall *live = job_live_call(replay->job);
    g_autoptr(GPtrArray) texts = words_new();
    const char *source = NULL;
    for (const ReplayStep *earlier = replay->commands; earlier < command; earlier++) {
        char *const *end = earlier->argv + g_strv_length(earlier->argv);
        if (earlier->kind == COMMAND_PREPROCESS) {
            source = end[-3];
            words_add(texts, end[-1], NULL);
        }
    }
    replay->unsure |= !live || !source || !dependencies_write(live, source, words_strv(texts));
    ended(&(StepResult){.ok = TRUE, .output = ""}, command);
}

static void start(ReplayStep *command)
{
    Replay *replay = command->replay;
    gboolean last = (guint)(command - replay->commands) + 1 == replay->run->commands->len;
    Step step = {
        .child = {.argv = command->argv, .env = replay->run->env, .folder = replay->call.child.folder},
        .home = replay->call.home,
        .outputs = last ? replay->call.outputs : NULL};
    command->started = TRUE;
    replay->running++;
    if (command->kind == COMMAND_DEPENDENCIES)
        list_dependencies(command);
    else if (command->kind == COMMAND_CACHED)
        run_tool(command, step);
    else
        job_step(replay->job, step, ended, command);
}

static gboolean is_ready(const ReplayStep *command)
{
    gboolean ready = !command->started;
    for (char **word = command->argv; *word && ready; word++) {
        const ReplayStep *maker = maker_of(command->replay, *word);
        ready = !maker || maker == command || maker->ended;
    }
    for (const ReplayStep *earlier = command->replay->commands; earlier < command; earlier++)
        ready &= earlier->ended || command->kind == COMMAND_PREPROCESS || command->kind == COMMAND_CACHED;
    return ready;
}

/* The call prints what its steps do, in nvcc's order, up to the first that fails. */
static void finish(Replay *replay)
{
    replay->over = TRUE;
    if (replay->unsure) {
        job_step(replay->job, replay->call, replay->done, replay->data);
        return;
    }
    StepResult result = replay->commands[replay->count - 1].result;
    result.cpu_seconds = replay->plan_seconds;
    for (guint i = 0; i < replay->count; i++) {
        g_string_append(replay->run->said, replay->commands[i].result.output);
        result.cpu_seconds += replay->commands[i].result.cpu_seconds;
    }
    result.output = replay->run->said->str;
    result.status = !result.ok && replay->threads > 1 ? THREADS_FAILED : result.status;
    replay->done(&result, replay->data);
}

/* A step that the cache answers comes back here at once. */
static void advance(Replay *replay)
{
    for (guint i = 0; i < replay->count && !replay->unsure && replay->running < replay->threads; i++)
        if (is_ready(&replay->commands[i]))
            start(&replay->commands[i]);
    if (!replay->running && !replay->over)
        finish(replay);
}

static void planned(const StepResult *result, gpointer data)
{
    Replay *replay = data;
    Job *job = replay->job;
    char *const *env = replay->call.child.env ?: job->context->env;
    replay->run =
        job_own(job, result->ok ? dry_run_parse(result->output, env) : NULL, (GDestroyNotify)dry_run_free);
    replay->plan_seconds = result->cpu_seconds;
    replay->unsure = !replay->run;
    replay->count = replay->run ? replay->run->commands->len : 0;
    replay->commands = job_own(job, g_new(ReplayStep, replay->count), g_free);
    for (guint i = 0; i < replay->count; i++) {
        replay->commands[i] = (ReplayStep){.replay = replay, .argv = replay->run->commands->pdata[i]};
        read_command(replay, &replay->commands[i], i + 1 == replay->count);
    }
    replay->unsure |= replay->stub && !maker_of(replay, replay->stub);
    advance(replay);
}

/* Before CUDA 12.9, a dry run fails under --threads. Given twice, that draws a warning, and so it stays. */
static GPtrArray *dry_command(char *const *call)
{
    guint threads = 0;
    for (char *const *word = call + 1; *word; word += flag_read(word).length)
        threads += flag_read(word).role == FLAG_THREADS;
    GPtrArray *argv = words_new();
    words_add(argv, *call, "--dryrun", NULL);
    for (char *const *word = call + 1; *word; word += flag_read(word).length) {
        if (flag_read(word).role != FLAG_THREADS || threads > 1)
            flag_copy(argv, word, flag_read(word));
    }
    return argv;
}

void replay_call(Job *job, Step call, const char *name, StepDone done, gpointer data)
{
    const LiveCall *live = job_live_call(job);
    if (!job->context->cache || job->inputs->not_cached || !matches("?(*/)nvcc", *call.child.argv) ||
        (live && (live->keeps_own || live->temporary_folder || !live->threads))) {
        job_step(job, call, done, data);
        return;
    }
    Replay *replay = job_own(job, g_new(Replay, 1), g_free);
    *replay = (Replay){job,
                       call,
                       text_intern(name),
                       done,
                       data,
                       .threads = live ? live->threads : 1,
                       .makers = job_own(job, g_hash_table_new(g_str_hash, g_str_equal),
                                         (GDestroyNotify)g_hash_table_unref)};
    replay->call.child.argv = job_own(job, g_strdupv((char **)call.child.argv), (GDestroyNotify)g_strfreev);
    g_autoptr(GPtrArray) argv = dry_command(call.child.argv);
    call.child.argv = words_strv(argv);
    call.outputs = NULL;
    job_step(job, call, planned, replay);
}
