#include "jail/container/image_files.h"

#include "base/buffer.h"

#include <string.h>
#include <unistd.h>

/* Debian's and Alpine's, for programs that heed no variable. */
#define SYSTEM_BUNDLE "/etc/ssl/certs/ca-certificates.crt"

/* Not over what the user has granted of the host's /etc. */
static bool put_span(struct view *view, const char *path, struct span content, struct error *err)
{
    struct view_entry entry = {VIEW_FILE, path, content, .rank = RANK_LEVEL};
    return view_at(view, path)->kind != VIEW_SCRATCH || view_put(view, entry, err);
}

static bool put(struct view *view, const char *path, const struct buffer *content,
                struct error *err)
{
    return content->failed ? fail_memory(err) : put_span(view, path, buffer_span(content), err);
}

static bool is_plain_field(const char *text)
{
    return text && *text && !strpbrk(text, ":\n");
}

/* ssh, sudo and others refuse to run for an id that has no name. */
static bool add_accounts(struct view *view, const struct file_inputs *inputs, struct error *err)
{
    AUTO_BUFFER struct buffer users = {0};
    AUTO_BUFFER struct buffer groups = {0};
    const char *name = file_inputs_variable(inputs, "USER");
    const char *home = is_plain_field(inputs->project->home) ? inputs->project->home : "/";
    if (!is_plain_field(name) || !strcmp(name, "root"))
        name = "user";
    /* Under Docker without root, the user has id 0 in the container. */
    buffer_format(&users, "root:x:0:0::%s:/bin/sh\n", home);
    buffer_add_text(&groups, "root:x:0:\n");
    if (inputs->effective_user)
        buffer_format(&users, "%s:x:%u:%u::%s:/bin/sh\n", name, inputs->effective_user, getegid(),
                      home);
    if (getegid())
        buffer_format(&groups, "%s:x:%u:\n", name, getegid());
    buffer_add_text(&users, "nobody:x:65534:65534::/:/bin/false\n");
    buffer_add_text(&groups, "nogroup:x:65534:\n");
    return put(view, "/etc/passwd", &users, err) && put(view, "/etc/group", &groups, err);
}

bool image_files_add(struct view *view, const struct file_inputs *inputs, const char *host_name,
                     struct error *err)
{
    AUTO_BUFFER struct buffer resolver = {0};
    AUTO_BUFFER struct buffer hosts = {0};
    buffer_add_text(&resolver, "nameserver 127.0.0.1\n");
    buffer_format(&hosts, "127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.0.1 %s\n",
                  host_name);
    bool are_added =
        put(view, "/etc/resolv.conf", &resolver, err) && put(view, "/etc/hosts", &hosts, err) &&
        add_accounts(view, inputs, err) &&
        (!inputs->stores || put_span(view, SYSTEM_BUNDLE, inputs->stores->of[STORE_SYSTEM], err));
    view_sort(view);
    return are_added;
}
