#include "jail/container/engine.h"

#include "base/fd.h"

#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    ANSWER_SECONDS = 60,
    MOST_SHOWN = 600, /* bytes of what a client printed */
};

static int spawn(pid_t *pid, char *const *words, char *const *variables, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    int error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    error = error ? error : posix_spawn(pid, words[0], &actions, &attributes, words, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool engine_start(const struct engine *engine, const char *const *words,
                  struct engine_client *client, struct error *err)
{
    const struct container_orders *orders = engine->orders;
    AUTO_STRINGS struct strings all = {0};
    if (!strings_add(&all, orders->engine) || !strings_add_all(&all, words))
        return fail_memory(err);
    AUTO_CLOSE int output = system_memory_file("engine");
    if (output < 0 || (errno = spawn(&client->pid, all.items, orders->environment.items, output)))
        return fail_errno(err, "cannot run %s", orders->engine);
    if ((client->ended = (int)syscall(SYS_pidfd_open, client->pid, 0)) < 0) {
        error_set_errno(err, "cannot wait for %s", orders->engine);
        kill(-client->pid, SIGKILL);
        return false;
    }
    client->output = fd_take(&output);
    return true;
}

bool engine_finish(struct engine_client *client, int seconds, int cancel, struct buffer *output)
{
    struct pollfd watched[] = {{.fd = client->ended, .events = POLLIN},
                               {.fd = cancel, .events = POLLIN}};
    while (poll(watched, COUNT_OF(watched), 1000 * seconds) < 0 && errno == EINTR)
        continue;
    if (!watched[0].revents)
        kill(-client->pid, SIGKILL);
    int status = -1;
    waitpid(client->pid, &status, 0);
    if (lseek(client->output, 0, SEEK_SET) == 0)
        (void)!fd_read_all(client->output, output);
    if (!watched[0].revents)
        buffer_format(output, "\nno answer within %d seconds", seconds);
    fd_close(&client->ended);
    fd_close(&client->output);
    client->pid = 0;
    return status == 0;
}

static bool ask(const struct engine *engine, const char *const *words, int cancel,
                struct buffer *output)
{
    struct engine_client client;
    struct error err;
    if (engine_start(engine, words, &client, &err))
        return engine_finish(&client, ANSWER_SECONDS, cancel, output);
    buffer_add_text(output, err.text);
    return false;
}

/* The cause comes last. `docker info` prints its JSON even when it fails. */
static void quote_client(struct span printed, struct error *err)
{
    struct span line;
    char lines[MOST_SHOWN + 1] = "";
    while (span_next_word(&printed, "\r\n", &line)) {
        line = span_trim(line);
        if (!line.length || line.data[0] == '{')
            continue;
        if (strlen(lines) + line.length + strlen("\n  ") > MOST_SHOWN)
            lines[0] = '\0';
        text_append(lines, sizeof lines, "%s%.*s", lines[0] ? "\n  " : "", (int)line.length,
                    line.data);
    }
    if (lines[0])
        error_advise(err, "%s", lines);
}

/* Warnings may come before and after it. */
static json_t *find_json(struct span printed)
{
    while (printed.length && printed.data[0] != '{')
        printed = span_from(printed, span_find(printed, "\n") + 1);
    return json_loadb(printed.data, printed.length, JSON_DISABLE_EOF_CHECK, NULL);
}

static bool lists_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *value = json_string_value(json_array_get(array, i));
        if (value && !strcmp(value, text))
            return true;
    }
    return false;
}

/* Returns what the engine says of itself. An old Docker client exits with 0 without a daemon. */
static json_t *ask_for_info(const struct engine *engine, int cancel, struct error *err)
{
    AUTO_BUFFER struct buffer output = {0};
    bool has_answered =
        ask(engine, (const char *[]){"info", "--format", "{{json .}}", NULL}, cancel, &output);
    json_auto_t *info = find_json(buffer_span(&output));
    const char *complaint =
        json_string_value(json_array_get(json_object_get(info, "ServerErrors"), 0));
    if (has_answered && info && !complaint)
        return json_incref(info);
    error_set(err, "--backend %s: the engine does not answer", engine->orders->backend);
    quote_client(complaint ? span_of(complaint) : buffer_span(&output), err);
    error_advise(err, "`%s info` must work for this user.", engine->orders->backend);
    return NULL;
}

/* `docker` may be podman under that name, or lead to a daemon that runs without root. */
bool engine_identify(struct engine *engine, int cancel, struct error *err)
{
    engine->is_podman = !strcmp(engine->orders->backend, "podman");
    engine->is_rootless = geteuid() != 0;
    if (engine->is_podman)
        return true;
    json_auto_t *info = ask_for_info(engine, cancel, err);
    engine->is_podman = json_object_get(info, "host");
    if (!engine->is_podman)
        engine->is_rootless = lists_text(json_object_get(info, "SecurityOptions"), "name=rootless");
    return info;
}

void engine_explain_failure(const struct engine *engine, struct span printed, int cancel,
                            struct error *err)
{
    const struct container_orders *orders = engine->orders;
    AUTO_BUFFER struct buffer unused = {0};
    if (ask(engine, (const char *[]){"image", "inspect", orders->image, NULL}, cancel, &unused)) {
        error_set(err, "%s could not start a container of %s", orders->backend, orders->image);
        quote_client(printed, err);
        return;
    }
    json_auto_t *info = ask_for_info(engine, cancel, err);
    if (!info)
        return;
    error_set(err, "--image %s: %s has no such image, and sandy-net pulls none", orders->image,
              orders->backend);
    error_advise(err, "Build it, or fetch it with: %s pull %s", orders->backend, orders->image);
}

/* Podman would first send TERM, which process 1 ignores, and wait ten seconds. */
void engine_remove_container(const struct engine *engine, const char *name)
{
    AUTO_BUFFER struct buffer unused = {0};
    if (engine->is_podman)
        ask(engine, (const char *[]){"kill", name, NULL}, -1, &unused);
    ask(engine, (const char *[]){"rm", "--force", "--volumes", name, NULL}, -1, &unused);
}
