/* The macOS back end. docs/macos.md says what it enforces, and what it does not. */
#include "jail/jail.h"

#include "base/fd.h"
#include "base/folder.h"
#include "jail/darwin/backend.h"
#include "jail/darwin/denials.h"
#include "jail/darwin/job.h"
#include "jail/darwin/scratch.h"
#include "jail/darwin/tools.h"
#include "jail/darwin/workload.h"
#include "proxy/host_socket.h"

#include <string.h>

enum {
    LOG_ATTEMPTS = 150, /* until the system's log is taken to be too slow */
    LOG_ATTEMPT_MS = 20,
};

struct jail {
    const struct plan *plan;
    int listener;
    char token[33];
    char scratch[PATH_MAX], program[PATH_MAX], profile[PATH_MAX];
    char terminal_names[JAIL_TERMINALS][64];
    dev_t terminals[JAIL_TERMINALS];
    struct workload workload;
    struct job job;
    struct denials denials;
    struct jail_outcome outcome;
};

const struct backend *jail_backend(void)
{
    return &seatbelt_backend;
}

const struct backend *jail_backend_for(const struct config *config)
{
    static const struct backend other = {.unavailable = "on macOS"};
    return config_is(config, OPTION_BACKEND, "native") ? &seatbelt_backend : &other;
}

bool jail_is_possible(struct error *err)
{
    return access(sandbox_tool, X_OK) == 0 || fail_errno(err, "cannot run %s", sandbox_tool);
}

void jail_probe(struct probe_report *report, const struct project *project)
{
    (void)project;
    struct error err;
    bool has_tool = jail_is_possible(&err);
    probe_report_add(report,
                     (struct check){"seatbelt", has_tool, has_tool ? sandbox_tool : err.text,
                                    "no jail can run", "use a macOS that has sandbox-exec"});
    probe_report_add(report, (struct check){"system-log", access(log_tool, X_OK) == 0, log_tool,
                                            "Seatbelt's denials are not recorded",
                                            "use an administrator's account"});
}

/* Any user of this Mac can reach the port, so it takes a token. */
static bool open_port(struct jail *jail, uint16_t *port, struct error *err)
{
    uint8_t random[sizeof jail->token / 2];
    struct endpoint address = {.host = host_from_address(&IP_LOOPBACK_V4)};
    if (getentropy(random, sizeof random) < 0)
        return fail_errno(err, "cannot make a token");
    text_hex(jail->token, random, sizeof random);
    jail->listener = host_listen(&address, NULL, err);
    *port = address.port;
    return jail->listener >= 0;
}

static void note_terminals(struct jail *jail, struct seatbelt_run *run)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        if (ttyname_r(fd, jail->terminal_names[fd], sizeof jail->terminal_names[fd]) == 0 &&
            fstat(fd, &status) == 0) {
            jail->terminals[fd] = status.st_rdev;
            run->terminals[fd] = jail->terminal_names[fd];
        }
    }
}

/* In a file, since every user can read the arguments of a process. */
static bool write_profile(struct jail *jail, const struct seatbelt_run *run, struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    const char *folder = jail->plan->files.project->folder;
    seatbelt_write_profile(jail->plan, run, &text);
    if (text.failed)
        return fail_memory(err);
    return path_make_folders(folder, 0700, err) &&
           ((text_format(jail->profile, sizeof jail->profile, "%s/%s.sb", folder, run->id) &&
             file_create(AT_FDCWD, jail->profile, 0600, buffer_span(&text))) ||
            fail_errno(err, "cannot write the profile in %s", folder));
}

static bool build(struct jail *jail, const char *id, struct error *err)
{
    struct seatbelt_run run = {.id = id, .scratch = jail->scratch, .program = jail->program};
    AUTO_STRINGS struct strings environment = {0};
    note_terminals(jail, &run);
    return (system_own_path(jail->program) ||
            fail_errno(err, "cannot find sandy-net's own program")) &&
           open_port(jail, &run.proxy_port, err) && scratch_make(jail->scratch, jail->plan, err) &&
           write_profile(jail, &run, err) &&
           (scratch_environment(jail->plan, &run, jail->token, &environment) || fail_memory(err)) &&
           workload_start(&jail->workload, jail->profile, jail->program, jail->plan->command,
                          &environment, err);
}

struct jail *jail_create(const struct backend *backend, struct limits limits, struct error *err)
{
    (void)backend, (void)limits; /* the planner refuses other back ends, and limits */
    struct jail *jail = calloc(1, sizeof *jail);
    if (jail)
        jail->listener = -1;
    else
        error_set(err, "out of memory");
    return jail;
}

bool jail_build(struct jail *jail, const struct plan *plan, struct recorder log, struct error *err)
{
    jail->plan = plan;
    jail->denials.violations = (struct violations){.files = &plan->files, .log = log};
    return build(jail, log.run, err);
}

static void find_processes(void *context, const struct client_socket *sockets, size_t count,
                           struct client_process *found)
{
    const struct jail *jail = context;
    struct process owner;
    for (size_t i = 0; i < count; i++)
        if (tools_find_owner(jail->workload.pid, &sockets[i], &owner))
            found[i] = (struct client_process){owner.pid, .exe = strdup(owner.exe)};
}

struct client_network jail_network(struct jail *jail)
{
    return (struct client_network){.context = jail, .find_processes = find_processes};
}

const char *jail_token(const struct jail *jail)
{
    return jail->token;
}

bool jail_await(struct jail *jail, struct proxy *proxy, struct write_notify_handles *handles,
                struct error *err)
{
    *handles = WRITE_NOTIFY_NO_HANDLES;
    bool is_confined = workload_await(&jail->workload, err);
    return is_confined && proxy_serve(proxy, fd_take(&jail->listener), DOOR_PROXY, 0, err);
}

/* `log stream` shows only what happens once it has attached, and does not say when that is. */
static void await_system_log(struct jail *jail, uv_loop_t *loop)
{
    jail->denials.profile = jail->profile;
    denials_start(&jail->denials, loop);
    int attempts = 0;
    while (attempts < LOG_ATTEMPTS && workload_cause_denial(&jail->workload) &&
           denials_still_attaching(&jail->denials, LOG_ATTEMPT_MS))
        attempts++;
    if (attempts == LOG_ATTEMPTS)
        notice("the system's log has not reported a test denial\n  Seatbelt still refuses what it "
               "should, but the record of that may have gaps.");
    unlink(jail->profile);
    uv_update_time(loop); /* --timeout counts from here */
}

bool jail_launch(struct jail *jail, uv_loop_t *loop, struct jail_events events, struct error *err)
{
    await_system_log(jail, loop);
    return job_begin(&jail->job, jail->workload.pid, loop, events, jail->plan->timeout_ms, err) &&
           (workload_release(&jail->workload) || fail_errno(err, "cannot launch the command"));
}

void jail_stop(struct jail *jail)
{
    job_stop(&jail->job);
}

const dev_t *jail_terminals(const struct jail *jail)
{
    return jail->terminals;
}

/* The control server refuses `exec` before this is reached. */
void jail_exec(struct jail *jail, int caller, unsigned number)
{
    (void)jail, (void)caller, (void)number;
}

void jail_end(struct jail *jail)
{
    jail->outcome = job_end(&jail->job);
    workload_finish(&jail->workload);
}

struct jail_outcome jail_finish(struct jail *jail)
{
    struct jail_outcome outcome = jail->outcome;
    denials_finish(&jail->denials);
    fd_close(&jail->listener);
    if (outcome.status && jail->denials.trustd_was_refused && !jail->plan->quiet)
        notice(
            "a program was refused trustd, which verifies certificates on macOS\n  If TLS failed, "
            "give pip `--env PIP_USE_DEPRECATED=legacy-certs`; others need --trustd.");
    if (jail->profile[0])
        unlink(jail->profile);
    if (jail->scratch[0] && !folder_remove_tree(AT_FDCWD, jail->scratch))
        notice("cannot remove %s", jail->scratch);
    return outcome;
}

void jail_free(struct jail *jail)
{
    free(jail);
}
