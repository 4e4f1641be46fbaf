#include "cli/enter/container.h"

#include "base/atomic_file.h"
#include "base/fd.h"
#include "base/ip.h"
#include "cli/confirm.h"
#include "conf/values.h"
#include "environment/devcontainer/expand.h"
#include "environment/devcontainer/file.h"

#include <string.h>

enum {
    MOST_PORTS = 100
};

struct container {
    struct entry *entry;
    const struct detected *detected;
    json_t *file;
};

static bool is_stored(const char *path, const char *text)
{
    AUTO_BUFFER struct buffer stored = {.limit = 2 * DEVCONTAINER_MOST_BYTES};
    return file_read(AT_FDCWD, path, &stored) && span_equals(buffer_span(&stored), text);
}

static bool store(const char *path, const char *text, struct error *err)
{
    return is_stored(path, text) || atomic_file_write_path(path, 0600, span_of(text)) ||
           fail_errno(err, "cannot write %s", path);
}

/* The last good one is this side's own copy, and not the one in the jail's cache. */
static json_t *read_file(const struct entry *entry, const struct detected *detected,
                         struct error *err)
{
    json_auto_t *file = devcontainer_read(detected->folder, detected->file, err);
    AUTO_FREE char *text = file ? json_dumps(file, JSON_COMPACT) : NULL;
    char path[PATH_MAX];
    if (!path_join(path, entry->folder, "devcontainer.json"))
        return json_incref(file);
    if (file)
        return !text || store(path, text, err) ? json_incref(file) : NULL;
    json_t *last = devcontainer_read(entry->folder, "devcontainer.json", &(struct error){0});
    if (last)
        notice("%s\n  The jail starts with the image and ports of the last good one.", err->text);
    return last;
}

static bool name_unsupported(const struct container *container, struct error *err)
{
    AUTO_STRINGS struct strings lines = {0};
    if (!devcontainer_list_unsupported(container->file, &lines))
        return fail_memory(err);
    for (size_t i = 0; i < lines.count; i++)
        notice("%s: not applied: %s", path_basename(container->detected->file), lines.items[i]);
    return true;
}

static const char *choose_engine(const struct config *settings)
{
    char path[PATH_MAX];
    return settings->settings[OPTION_BACKEND].count ? config_value(settings, OPTION_BACKEND)
           : path_find_program("podman", path)      ? "podman"
           : path_find_program("docker", path)      ? "docker"
                                                    : NULL;
}

/* The engine never pulls, so the file can choose only among images that the user has fetched. */
static bool give_image(const struct container *container, struct error *err)
{
    struct entry *entry = container->entry;
    const char *source = container->detected->file;
    const char *written = json_string_value(json_object_get(container->file, "image"));
    const char *chosen = config_value(&entry->settings, OPTION_IMAGE);
    const char *engine = choose_engine(&entry->settings);
    struct devcontainer_scope scope = {container->detected->folder, &(struct strings){0},
                                       &(struct strings){0}};
    if (!written && !chosen) {
        if (json_object_get(container->file, "build") ||
            json_object_get(container->file, "dockerFile") ||
            json_object_get(container->file, "dockerComposeFile"))
            notice("%s: with no image to run, the jail has this machine's tools",
                   path_basename(source));
        return true;
    }
    AUTO_FREE char *image = chosen ? text_new("%s", chosen) : devcontainer_expand(&scope, written);
    if (!image)
        return fail_memory(err);
    if (!engine)
        return fail(err,
                    "%s: the image %s needs podman or docker, and neither is installed\n"
                    "  To use this machine's tools instead, give --backend native.",
                    source, image);
    if (!value_lists("podman,docker", engine)) {
        notice("%s: not applied: image, because of --backend %s", path_basename(source), engine);
        return true;
    }
    notice("%s: running the image %s with %s; --backend native uses this machine's tools",
           path_basename(source), image, engine);
    return entry_give(entry, OPTION_BACKEND, engine, source, err) &&
           entry_give(entry, OPTION_IMAGE, image, source, err);
}

static bool is_published(const struct config *settings, unsigned port)
{
    const struct settings *published = &settings->settings[OPTION_PUBLISH];
    for (size_t i = 0; i < published->count; i++)
        if (value_port_pair(published->items[i].value).jail == port)
            return true;
    return false;
}

/* Returns the port that a listener would get, or 0. */
static unsigned try_port(unsigned port)
{
    union socket_address address;
    socklen_t length = ip_to_socket_address(&IP_LOOPBACK_V4, (uint16_t)port, &address);
    AUTO_CLOSE int fd = system_socket(AF_INET, SOCK_STREAM);
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, &address.any, length) == 0 &&
                   getsockname(fd, &address.any, &length) == 0
               ? ntohs(address.v4.sin_port)
               : 0;
}

static bool needs_same_port(json_t *file, unsigned port)
{
    char key[8];
    text_format(key, sizeof key, "%u", port);
    json_t *own = json_object_get(json_object_get(file, "portsAttributes"), key);
    return json_is_true(json_object_get(own ? own : json_object_get(file, "otherPortsAttributes"),
                                        "requireLocalPort"));
}

static bool publish(const struct container *container, unsigned port, struct error *err)
{
    char pair[16];
    unsigned outside = try_port(port);
    if (!outside && (needs_same_port(container->file, port) || !(outside = try_port(0)))) {
        notice("port %u is not forwarded, since it is not free on this machine", port);
        return true;
    }
    text_format(pair, sizeof pair, "%u", outside);
    if (outside != port)
        text_append(pair, sizeof pair, ":%u", port);
    notice("the jail's port %u is at localhost:%u", port, outside);
    return entry_give(container->entry, OPTION_PUBLISH, pair, "forwardPorts", err);
}

/* A project could otherwise pose as a local server, and collect what is sent to that. */
static bool is_approved(const struct container *container, const char *ports)
{
    const struct entry *entry = container->entry;
    char record[PATH_MAX];
    char question[PATH_MAX];
    struct error err = {.text = "the path of the state folder is too long"};
    text_format(question, sizeof question,
                "sandy-net: forward these ports of the jail to localhost: %s?", ports);
    if (project_state_folder(&entry->run.project, entry->trees.main, record) &&
        path_append(record, "enter") && path_make_folders(record, 0700, &err) &&
        path_append(record, ".approved-ports") &&
        (is_stored(record, ports) ||
         (confirm(question, config_flag(&entry->typed->given, OPTION_YES), &(struct error){0}) &&
          store(record, ports, &err))))
        return true;
    notice("forwardPorts is not approved, so these are not forwarded: %s; --yes approves it",
           ports);
    return false;
}

static bool give_ports(const struct container *container, struct error *err)
{
    json_t *entries = json_object_get(container->file, "forwardPorts");
    char ports[8 * MOST_PORTS] = "";
    if (json_array_size(entries) > MOST_PORTS)
        return fail(err, "%s: forwardPorts has more than %d entries, which is the limit",
                    container->detected->file, MOST_PORTS);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        unsigned port = devcontainer_port(json_array_get(entries, i));
        char word[16];
        text_format(word, sizeof word, "%u", port);
        if (port && !is_published(&container->entry->settings, port) && !value_lists(ports, word))
            text_append(ports, sizeof ports, "%s%s", ports[0] ? "," : "", word);
    }
    if (!ports[0] || !is_approved(container, ports))
        return true;
    struct span word;
    uint64_t port;
    for (struct span rest = span_of(ports); span_next_word(&rest, ",", &word);)
        if (span_to_number(word, UINT16_MAX, &port) && !publish(container, (unsigned)port, err))
            return false;
    return true;
}

bool container_give_options(struct entry *entry, const struct detected *detected, struct error *err)
{
    json_auto_t *file = read_file(entry, detected, err);
    struct container container = {entry, detected, file};
    return file && name_unsupported(&container, err) && give_image(&container, err) &&
           give_ports(&container, err);
}
