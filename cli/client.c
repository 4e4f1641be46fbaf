#include "cli/client.h"

#include "base/fd.h"
#include "cli/jail_list.h"
#include "cli/suspended.h"
#include "conf/values.h"
#include "supervisor/control/socket.h"

#include <poll.h>
#include <string.h>

enum {
    PATIENCE_MS = 10000
};

const char *client_text(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *read_reply(int fd, bool answers, struct error *err)
{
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
    if (suspended_is_peer(fd)) {
        json_decref(request);
        error_set(err, "the jail is suspended; resume it with `fg`, or with `kill -CONT %d`",
                  system_peer_process(fd));
        return NULL;
    }
    return read_reply(fd,
                      control_send(fd, request) &&
                          poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PATIENCE_MS) > 0,
                      err);
}

json_t *client_call_resuming(int fd, json_t *request, struct error *err)
{
    return read_reply(
        fd, control_send(fd, request) && suspended_resume_until_input(fd, PATIENCE_MS), err);
}

json_t *client_order(const struct project *project, const char *name, json_t *request,
                     struct error *err)
{
    const char *op = client_text(request, "op");
    AUTO_CLOSE int fd = control_connect(project, name, err);
    if (fd < 0)
        return NULL;
    if (!strcmp(op, "stop"))
        return client_call_resuming(fd, json_incref(request), err);
    if (!value_lists("allow,deny", op) || !suspended_is_peer(fd))
        return client_call(fd, json_incref(request), err);
    return suspended_leave_rules(project, name, op, client_text(request, "value"), err)
               ? json_pack("{s:b,s:s}", "ok", true, "remarks",
                           "the jail is suspended; the rules apply once it resumes")
               : NULL;
}

bool client_choose(const struct invocation *invocation, char name[CLIENT_NAME_SIZE],
                   struct error *err)
{
    const char *given = config_value(&invocation->config, OPTION_JAIL);
    json_auto_t *here = given ? NULL : jail_list(&invocation->project, true);
    text_format(name, CLIENT_NAME_SIZE, "%s",
                given ? given : client_text(json_array_get(here, 0), "name"));
    return given || json_array_size(here) == 1 ||
           fail(err, "this project has %zu running jails; name one from `sandy-net ps` with --jail",
                json_array_size(here));
}

int client_connect(const struct invocation *invocation, struct error *err)
{
    char name[CLIENT_NAME_SIZE];
    return client_choose(invocation, name, err) ? control_connect(&invocation->project, name, err)
                                                : -1;
}
