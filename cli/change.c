/* The commands that make one change to a running jail. */
#include "cli/client.h"

#include "base/fd.h"

#include <poll.h>

static bool request(int fd, const char *op, const char *value, struct error *err)
{
    json_auto_t *reply =
        fd < 0 ? NULL : client_call(fd, json_pack("{s:s,s:s*}", "op", op, "value", value), err);
    if (client_text(reply, "remarks")[0])
        notice("%s", client_text(reply, "remarks"));
    return reply;
}

/* All the words go in one request, so that a bad one keeps the others out too. */
static int change(const struct invocation *invocation, const char *op)
{
    struct error err;
    AUTO_BUFFER struct buffer words = {0};
    for (char **word = invocation->rest; *word; word++)
        buffer_format(&words, "%s%s", word == invocation->rest ? "" : " ", *word);
    buffer_add_u8(&words, '\0');
    if (!invocation->rest[0] || words.failed)
        return command_status(fail(&err, "see sandy-net %s --help", op), &err);
    AUTO_CLOSE int fd = client_connect(invocation, &err);
    return command_status(request(fd, op, buffer_span(&words).data, &err), &err);
}

static int allow(const struct invocation *invocation)
{
    return change(invocation, "allow");
}

static int deny(const struct invocation *invocation)
{
    return change(invocation, "deny");
}

static int publish(const struct invocation *invocation)
{
    return change(invocation, "publish");
}

static int host_port(const struct invocation *invocation)
{
    return change(invocation, "host-port");
}

static int connect_without_words(const struct invocation *invocation, struct error *err)
{
    if (!invocation->rest[0])
        return client_connect(invocation, err);
    error_set(err, "unexpected '%s'; name a jail with --jail", invocation->rest[0]);
    return -1;
}

static int reload(const struct invocation *invocation)
{
    struct error err;
    AUTO_CLOSE int fd = connect_without_words(invocation, &err);
    return command_status(
        request(fd, "reload", config_value(&invocation->config, OPTION_UPSTREAM_PROXY), &err),
        &err);
}

static int stop(const struct invocation *invocation)
{
    struct error err;
    AUTO_CLOSE int fd = connect_without_words(invocation, &err);
    bool stopped = request(fd, "stop", NULL, &err);
    if (stopped) /* the connection closes when the jail is gone */
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
    return command_status(stopped, &err);
}

const struct command command_allow = {"allow", "allow more hosts in a running jail",
                                      "Usage: sandy-net allow [OPTIONS] RULE...\n", .run = allow};
const struct command command_deny = {"deny",
                                     "deny hosts in a running jail, and cut their connections",
                                     "Usage: sandy-net deny [OPTIONS] RULE...\n", .run = deny};
const struct command command_publish = {"publish", "show a running jail's port on the host",
                                        "Usage: sandy-net publish [OPTIONS] N[:JAILPORT]\n",
                                        .run = publish};
const struct command command_host_port = {"host-port", "show a port of the host in a running jail",
                                          "Usage: sandy-net host-port [OPTIONS] N\n",
                                          .run = host_port};
const struct command command_reload = {"reload", "make a running jail read its settings again",
                                       "Usage: sandy-net reload [OPTIONS]\n", .run = reload};
const struct command command_stop = {"stop", "end a running jail: TERM, then KILL after 2 s",
                                     "Usage: sandy-net stop [OPTIONS]\n", .run = stop};
