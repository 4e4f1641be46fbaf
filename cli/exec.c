#include "cli/commands.h"

#include "base/base64.h"
#include "base/fd.h"
#include "cli/client.h"
#include "jail/jail.h"

#include <string.h>

/* The jail remembers them, so that `ask` can refuse to use one. */
static json_t *own_terminals(void)
{
    json_t *devices = json_array();
    struct stat status;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd) && fstat(fd, &status) == 0)
            json_array_append_new(devices, json_integer((json_int_t)status.st_rdev));
    return devices;
}

static bool replace_secrets_in_word(int fd, char *word, struct error *err)
{
    AUTO_BUFFER struct buffer encoded = {.limit = 120 * 1024};
    AUTO_BUFFER struct buffer replaced = {0};
    base64_encode(span_of(word), &encoded);
    if (encoded.failed)
        return fail(err, "an argument is too long to be searched for the jail's secrets");
    json_auto_t *reply = client_call(fd,
                                     json_pack("{s:s,s:s%}", "op", "disguise", "value",
                                               buffer_span(&encoded).data, buffer_length(&encoded)),
                                     err);
    if (!reply)
        return false;
    if (!base64_decode(span_of(client_text(reply, "value")), &replaced) ||
        buffer_length(&replaced) != strlen(word))
        return fail(err, "the jail has not searched the arguments for its secrets");
    memcpy(word, buffer_span(&replaced).data, buffer_length(&replaced));
    return true;
}

static bool replace_secrets(int fd, const struct strings *command, struct error *err)
{
    json_auto_t *status = client_call(fd, json_pack("{s:s}", "op", "status"), err);
    for (size_t i = 0; json_integer_value(json_object_get(status, "secrets")) && i < command->count;
         i++)
        if (!replace_secrets_in_word(fd, command->items[i], err))
            return false;
    return status;
}

static int exec(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings command = {0};
    struct error err = {.text = "out of memory"};
    AUTO_CLOSE int fd =
        invocation_command(invocation, &command) ? client_connect(invocation, &err) : -1;
    char name[256];
    json_auto_t *reply =
        fd < 0 || !replace_secrets(fd, &command, &err)
            ? NULL
            : client_call(fd,
                          json_pack("{s:s,s:o,s:s}", "op", "exec", "terminals", own_terminals(),
                                    "value",
                                    text_escape(name, sizeof name, command.items[0],
                                                strlen(command.items[0]))),
                          &err);
    int status;
    return reply && jail_exec_command(fd, invocation->project.directory, command.items, &status,
                                      &err)
               ? status
               : command_status(false, &err);
}

const struct command command_exec = {
    .name = "exec",
    .summary = "run a command in a running jail",
    .usage = "Usage: sandy-net exec [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
             "       sandy-net exec [OPTIONS] -c STRING\n"
             "\n"
             "The command gets the jail's confinement and environment, and your streams.\n",
    .takes_command = true,
    .run = exec,
};
