#include "cli/jail_list.h"

#include "base/fd.h"
#include "supervisor/control/saved_status.h"
#include "supervisor/control/socket.h"

#include <poll.h>
#include <string.h>

enum {
    PATIENCE_MS = 1000, /* for all together, such as those in a frozen cgroup */
    PATIENCE_WITHOUT_SAVED_MS = 10000,
};

struct inquiry {
    const char *name;
    json_t *saved;
    int fd; /* on which the answer is awaited, or -1 */
    bool is_suspended;
};

static bool belongs_to(const struct project *project, json_t *status)
{
    const char *name = json_string_value(json_object_get(status, "project"));
    return name && (!strcmp(name, path_basename(project->folder)) ||
                    !strcmp(name, path_basename(project->directory_folder)));
}

/* A suspended jail is not connected to, since it accepts nothing and its queue would fill up. */
static struct inquiry inquire(const struct project *project, const char *name, bool only_here)
{
    struct inquiry inquiry = {name, saved_status_read(project, name), -1, false};
    pid_t pid = (pid_t)json_integer_value(json_object_get(inquiry.saved, "pid"));
    if (only_here && inquiry.saved && !belongs_to(project, inquiry.saved))
        return inquiry;
    if ((inquiry.is_suspended = system_process_is_stopped(pid)))
        return inquiry;
    inquiry.fd = control_connect(project, name, &(struct error){0});
    inquiry.is_suspended = system_process_is_stopped(system_peer_process(inquiry.fd));
    if (inquiry.is_suspended || !control_send(inquiry.fd, json_pack("{s:s}", "op", "status")))
        fd_close(&inquiry.fd);
    return inquiry;
}

/* A jail of release 0.2.0 saves nothing. */
static json_t *last_known(const struct inquiry *inquiry)
{
    return inquiry->saved ? json_incref(inquiry->saved)
                          : json_pack("{s:s,s:s,s:s,s:s,s:[]}", "name", inquiry->name, "run", "",
                                      "command", "", "workspace", "", "questions");
}

static json_t *conclude(const struct inquiry *inquiry, int64_t began)
{
    int64_t left =
        began + (inquiry->saved ? PATIENCE_MS : PATIENCE_WITHOUT_SAVED_MS) - time_monotonic_ms();
    struct pollfd watched = {.fd = inquiry->fd, .events = POLLIN};
    if (inquiry->fd < 0 && !inquiry->is_suspended)
        return NULL;
    bool answers = inquiry->fd >= 0 && poll(&watched, 1, (int)LARGER(left, 0)) > 0;
    json_auto_t *status = answers ? control_receive(inquiry->fd) : last_known(inquiry);
    if (answers && !json_is_true(json_object_get(status, "ok")))
        return NULL;
    json_object_del(status, "ok");
    json_object_set_new(status, "state",
                        json_string(answers                 ? "running"
                                    : inquiry->is_suspended ? "suspended"
                                                            : "unresponsive"));
    return json_incref(status);
}

static json_t *list_named(const struct project *project, const struct strings *names,
                          bool only_here)
{
    json_t *jails = json_array();
    struct inquiry *inquiries = calloc(names->count + 1, sizeof *inquiries);
    for (size_t i = 0; inquiries && i < names->count; i++)
        inquiries[i] = inquire(project, names->items[i], only_here);
    int64_t began = time_monotonic_ms();
    for (size_t i = 0; inquiries && i < names->count; i++) {
        json_auto_t *status = conclude(&inquiries[i], began);
        if (status && (!only_here || belongs_to(project, status)))
            json_array_append(jails, status);
        json_decref(inquiries[i].saved);
        fd_close(&inquiries[i].fd);
    }
    free(inquiries);
    return jails;
}

json_t *jail_list(const struct project *project, bool only_here)
{
    AUTO_STRINGS struct strings names = {0};
    return control_list(project, &names) ? list_named(project, &names, only_here) : json_array();
}

json_t *jail_list_find(const struct project *project, const char *name)
{
    char *items[] = {(char *)name, NULL};
    json_auto_t *jails = list_named(project, &(struct strings){items, 1}, false);
    return json_incref(json_array_get(jails, 0));
}
