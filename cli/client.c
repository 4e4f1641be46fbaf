#include "cli/client.h"

#include "base/fd.h"
#include "supervisor/control/socket.h"

#include <poll.h>
#include <string.h>

enum {
    PATIENCE_MS = 10000,
    SHORT_PATIENCE_MS = 500,
};

const char *client_text(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *call_within(int patience_ms, int fd, json_t *request, struct error *err)
{
    bool answers = control_send(fd, request) &&
                   poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, patience_ms) > 0;
    json_auto_t *reply = answers ? control_receive(fd) : NULL;
    if (json_is_true(json_object_get(reply, "ok")))
        return json_incref(reply);
    error_set(err, "%s",
              reply ? client_text(reply, "error")
                    : "the jail does not answer; it may be suspended, or have ended");
    return NULL;
}

json_t *client_call(int fd, json_t *request, struct error *err)
{
    return call_within(PATIENCE_MS, fd, request, err);
}

static bool belongs_to(const struct project *project, json_t *status)
{
    const char *name = client_text(status, "project");
    return !strcmp(name, path_basename(project->folder)) ||
           !strcmp(name, path_basename(project->directory_folder));
}

static json_t *list_within(int patience_ms, const struct project *project, bool only_here)
{
    AUTO_STRINGS struct strings names = {0};
    json_t *jails = json_array();
    bool listed = control_list(project, &names);
    for (size_t i = 0; listed && i < names.count; i++) {
        struct error err;
        AUTO_CLOSE int fd = control_connect(project, names.items[i], &err);
        json_auto_t *status =
            fd < 0 ? NULL : call_within(patience_ms, fd, json_pack("{s:s}", "op", "status"), &err);
        if (fd >= 0 && !status && !only_here && patience_ms == PATIENCE_MS)
            notice("%s: %s", names.items[i], err.text);
        json_object_del(status, "ok");
        if (status && (!only_here || belongs_to(project, status)))
            json_array_append(jails, status);
    }
    return jails;
}

json_t *client_list(const struct project *project, bool only_here)
{
    return list_within(PATIENCE_MS, project, only_here);
}

json_t *client_list_responding(const struct project *project)
{
    return list_within(SHORT_PATIENCE_MS, project, false);
}

int client_connect(const struct invocation *invocation, struct error *err)
{
    const char *name = config_value(&invocation->config, OPTION_JAIL);
    json_auto_t *here = name ? NULL : client_list(&invocation->project, true);
    if (name || json_array_size(here) == 1)
        return control_connect(&invocation->project,
                               name ? name : client_text(json_array_get(here, 0), "name"), err);
    error_set(err, "this project has %zu running jails; name one from `sandy-net ps` with --jail",
              json_array_size(here));
    return -1;
}
