#include "environment/devcontainer/file.h"

#include "base/path.h"
#include "conf/document.h"
#include "conf/values.h"

#include <string.h>

const char *const devcontainer_stage_keys[STAGE_COUNT] = {
    "initializeCommand", "onCreateCommand",  "updateContentCommand",
    "postCreateCommand", "postStartCommand", "postAttachCommand",
};

/* The length of the comment at the start of `rest`, or 0. */
static size_t measure_comment(struct span rest)
{
    if (span_starts_nocase(rest, "//"))
        return span_find(rest, "\r\n");
    const char *end =
        span_starts_nocase(rest, "/*") ? memmem(rest.data + 2, rest.length - 2, "*/", 2) : NULL;
    return end ? (size_t)(end - rest.data) + 2 : 0;
}

/* With spaces, so that an error still has the right line and column. */
static void blank_extensions(char *text, size_t length)
{
    char *comma = NULL;
    bool in_string = false;
    for (size_t i = 0; i < length; i++) {
        size_t comment = in_string ? 0 : measure_comment((struct span){text + i, length - i});
        for (char *at = text + i; comment; comment--, at++)
            *at = *at == '\n' ? '\n' : ' ';
        if (strchr(" \t\r\n", text[i]))
            continue;
        if (comma && !in_string && (text[i] == '}' || text[i] == ']'))
            *comma = ' ';
        comma = !in_string && text[i] == ',' ? text + i : NULL;
        in_string ^= text[i] == '"';
        i += in_string && text[i] == '\\';
    }
}

static bool is_plain_command(json_t *command)
{
    for (size_t i = 0; i < json_array_size(command); i++)
        if (!json_is_string(json_array_get(command, i)))
            return false;
    return json_is_string(command) || json_is_array(command) || json_is_null(command);
}

static bool is_variable(json_t *value)
{
    return !json_is_object(value) && !json_is_array(value);
}

static bool has_only(json_t *object, bool (*is_valid)(json_t *))
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!is_valid(json_object_iter_value(at)))
            return false;
    return json_is_object(object);
}

/* A key that is null counts as missing. */
static json_t *member(json_t *file, const char *key)
{
    json_t *value = json_object_get(file, key);
    return json_is_null(value) ? NULL : value;
}

static bool check_types(json_t *file, struct error *err)
{
    static const char *const variable_keys[] = {"containerEnv", "remoteEnv"};
    if (!json_is_object(file))
        return fail(err, "expected an object");
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        json_t *command = member(file, devcontainer_stage_keys[i]);
        if (command && !is_plain_command(command) && !has_only(command, is_plain_command))
            return fail(err, "%s: expected a string, a list of strings, or an object of those",
                        devcontainer_stage_keys[i]);
    }
    for (size_t i = 0; i < COUNT_OF(variable_keys); i++)
        if (member(file, variable_keys[i]) &&
            !has_only(member(file, variable_keys[i]), is_variable))
            return fail(err, "%s: expected an object of strings", variable_keys[i]);
    if (member(file, "image") && !json_is_string(member(file, "image")))
        return fail(err, "image: expected a string");
    return !member(file, "forwardPorts") || json_is_array(member(file, "forwardPorts")) ||
           fail(err, "forwardPorts: expected a list");
}

json_t *devcontainer_parse(const char *name, struct span content, struct error *err)
{
    AUTO_BUFFER struct buffer converted = {0};
    if (content.length > DEVCONTAINER_MOST_BYTES) {
        error_set(err, "%s is larger than 1 MiB", name);
        return NULL;
    }
    if (!document_decode(name, &content, &converted, err))
        return NULL;
    AUTO_FREE char *text = text_new("%.*s", (int)content.length, content.data);
    json_error_t details = {.text = "out of memory"};
    if (text)
        blank_extensions(text, content.length);
    json_auto_t *file = text ? json_loads(text, 0, &details) : NULL;
    if (!file)
        error_set(err, "%s:%d:%d: %s", name, details.line, details.column, details.text);
    return file && (check_types(file, err) || fail_within(err, "%s", name)) ? json_incref(file)
                                                                            : NULL;
}

json_t *devcontainer_read(const char *folder, const char *name, struct error *err)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    return (path_join(path, folder, name) || fail_errno(err, "cannot read %s", name)) &&
                   document_read(path, false, &content, err)
               ? devcontainer_parse(name, buffer_span(&content), err)
               : NULL;
}

unsigned devcontainer_port(json_t *entry)
{
    uint64_t port = (uint64_t)json_integer_value(entry);
    const char *text = json_string_value(entry);
    if (text && (text_starts_with(text, "localhost:") || text_starts_with(text, "127.0.0.1:")))
        text = strchr(text, ':') + 1;
    if (text && !span_to_number(span_of(text), UINT16_MAX, &port))
        return 0;
    return port <= UINT16_MAX ? (unsigned)port : 0;
}

static const char understood_keys[] =
    "$schema,name,image,containerEnv,remoteEnv,forwardPorts,portsAttributes,otherPortsAttributes,"
    "initializeCommand,onCreateCommand,updateContentCommand,postCreateCommand,postStartCommand,"
    "postAttachCommand,waitFor,init,overrideCommand,updateRemoteUserUID,"
    "customizations,settings,extensions"; /* these three are for the editor */

static const struct {
    const char *keys, *instead;
} unsupported[] = {
    {"build,dockerFile,context,dockerComposeFile,service,runServices,features,"
     "overrideFeatureInstallOrder",
     "; sandy-net builds no image, so build one yourself and give --image"},
    {"mounts,workspaceMount", "; give --read or --write for a path that the jail needs"},
    {"runArgs,privileged,capAdd,securityOpt", "; only sandy-net's own options grant anything"},
    {"workspaceFolder", "; the workspace is at the same path as outside"},
    {"remoteUser,containerUser", "; commands run as you, without root"},
    {"appPort", "; use forwardPorts or --publish"},
    {NULL, ""}, /* all others */
};

static bool is_empty(json_t *value)
{
    return json_is_null(value) || json_is_false(value) ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value));
}

static size_t find_group(const char *key)
{
    size_t group = 0;
    while (unsupported[group].keys && !value_lists(unsupported[group].keys, key))
        group++;
    return group;
}

static bool list_foreign_ports(json_t *ports, struct strings *lines)
{
    char names[256] = "";
    for (size_t i = 0; i < json_array_size(ports); i++) {
        json_t *entry = json_array_get(ports, i);
        AUTO_FREE char *text = devcontainer_port(entry) ? NULL : json_dumps(entry, JSON_ENCODE_ANY);
        if (text)
            text_append(names, sizeof names, " %s", text);
    }
    return !names[0] ||
           strings_adopt(lines,
                         text_new("forwardPorts%s; only the jail's own ports can be", names));
}

bool devcontainer_list_unsupported(json_t *file, struct strings *lines)
{
    char names[COUNT_OF(unsupported)][256] = {""};
    for (void *at = json_object_iter(file); at; at = json_object_iter_next(file, at)) {
        const char *key = json_object_iter_key(at);
        char *list = names[find_group(key)];
        if (!value_lists(understood_keys, key) && !is_empty(json_object_iter_value(at)))
            text_append(list, sizeof names[0], "%s%s", list[0] ? ", " : "", key);
    }
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (names[i][0] &&
            !strings_adopt(lines, text_new("%s%s", names[i], unsupported[i].instead)))
            return false;
    return list_foreign_ports(member(file, "forwardPorts"), lines);
}
