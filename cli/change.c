#include "cli/change.h"

#include "base/fd.h"
#include "cli/client.h"

bool change_request(int fd, const char *op, const char *value, struct error *err)
{
    json_auto_t *reply =
        fd < 0 ? NULL : client_call(fd, json_pack("{s:s,s:s*}", "op", op, "value", value), err);
    if (client_text(reply, "remarks")[0])
        notice("%s", client_text(reply, "remarks"));
    return reply;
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
    AUTO_CLOSE int fd = client_connect(invocation, &err);
    return command_status(change_request(fd, op, buffer_span(&words).data, &err), &err);
}

int change_connect(const struct invocation *invocation, struct error *err)
{
    if (!invocation->rest[0])
        return client_connect(invocation, err);
    error_set(err, "unexpected '%s'; name a jail with --jail", invocation->rest[0]);
    return -1;
}
