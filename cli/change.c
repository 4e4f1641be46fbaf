#include "cli/change.h"

#include "cli/client.h"

static bool report(json_t *reply)
{
    if (client_text(reply, "remarks")[0])
        notice("%s", client_text(reply, "remarks"));
    return reply;
}

bool change_request(int fd, const char *op, const char *value, struct error *err)
{
    json_auto_t *reply =
        fd < 0 ? NULL : client_call(fd, json_pack("{s:s,s:s*}", "op", op, "value", value), err);
    return report(reply);
}

int change_with_words(const struct invocation *invocation, const char *op)
{
    struct error err;
    AUTO_BUFFER struct buffer words = {0};
    for (char **word = invocation->rest; *word; word++)
        buffer_format(&words, "%s%s", word == invocation->rest ? "" : " ", *word);
    buffer_add_u8(&words, '\0');
    if (!invocation->rest[0] || words.failed)
        return command_status(fail(&err, "see sandy-net %s --help", op), &err);
    char name[CLIENT_NAME_SIZE];
    json_auto_t *request = json_pack("{s:s,s:s}", "op", op, "value", buffer_span(&words).data);
    json_auto_t *reply = client_choose(invocation, name, &err)
                             ? client_order(&invocation->project, name, request, &err)
                             : NULL;
    return command_status(report(reply), &err);
}

int change_connect(const struct invocation *invocation, struct error *err)
{
    if (!invocation->rest[0])
        return client_connect(invocation, err);
    error_set(err, "unexpected '%s'; name a jail with --jail", invocation->rest[0]);
    return -1;
}
