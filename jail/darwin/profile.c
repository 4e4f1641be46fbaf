/*
 * Of the rules for one operation the last that matches decides, but those for a single operation,
 * such as file-write-unlink, may take precedence over those for its family, file-write*. So the
 * view is written with families only, folders before their content, and single operations follow
 * it.
 */
#include "jail/darwin/profile.h"

#include "jail/darwin/backend.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "baseline_sb.h"

enum {
    LONGEST_STRING = 200 /* bytes; Seatbelt reads at most 1,023, and an escape takes four */
};

static void add_string(struct span text, struct buffer *out)
{
    bool is_long = text.length > LONGEST_STRING;
    buffer_add_text(out, is_long ? "(string-append \"" : "\"");
    for (size_t i = 0, in_piece = 0; i < text.length; i++, in_piece++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (in_piece >= LONGEST_STRING && (byte & 0xc0) != 0x80) {
            buffer_add_text(out, "\" \"");
            in_piece = 0;
        }
        if (byte < ' ' || byte == 0x7f)
            buffer_format(out, "\\x%02x", byte);
        else
            buffer_format(out, byte == '"' || byte == '\\' ? "\\%c" : "%c", byte);
    }
    buffer_add_text(out, is_long ? "\")" : "\"");
}

/* The kernel judges a path as the volume spells it, and /tmp, /var and /etc are links. */
static void kernel_path(const char *path, char *out)
{
    struct stat status;
    char real[PATH_MAX];
    if (lstat(path, &status) == 0 && !S_ISLNK(status.st_mode) && realpath(path, real) &&
        !strcasecmp(real, path))
        path = real;
    bool is_alias = path_is_within(path, "/tmp") || path_is_within(path, "/var") ||
                    path_is_within(path, "/etc");
    text_format(out, PATH_MAX, "%s%s", is_alias ? "/private" : "", path);
}

static void add_filter(const char *kind, const char *path, struct buffer *out)
{
    char real[PATH_MAX];
    kernel_path(path, real);
    buffer_format(out, " (%s ", kind);
    add_string(span_of(real), out);
    buffer_add_text(out, ")");
}

static void add_rule(const char *head, const char *kind, const char *path, struct buffer *out)
{
    buffer_format(out, "(%s", head);
    add_filter(kind, path, out);
    buffer_add_text(out, text_starts_with(head, "deny") ? " (with message run-id))\n" : ")\n");
}

/* A name that does not exist yet has no spelling on the volume, so every one must be refused. */
static void deny_any_spelling(const char *operations, const char *path, bool may_be_glob,
                              struct buffer *out)
{
    char real[PATH_MAX];
    char existing[PATH_MAX];
    kernel_path(path, real);
    text_format(existing, sizeof existing, "%s", path);
    while (lstat(existing, &(struct stat){0}) < 0 && path_to_parent(existing))
        continue;
    const char *first_new = real + strlen(real) - (strlen(path) - strlen(existing));
    AUTO_BUFFER struct buffer regex = {0};
    buffer_add_text(&regex, "^");
    for (const char *at = real; *at; at++) {
        if (at >= first_new && isalpha((unsigned char)*at))
            buffer_format(&regex, "[%c%c]", tolower((unsigned char)*at),
                          toupper((unsigned char)*at));
        else if (*at == '*' && may_be_glob && at >= path_basename(real))
            buffer_add_text(&regex, "[^/]*");
        else
            buffer_format(&regex, strchr("\\^$.|?*+()[]{}", *at) ? "\\%c" : "%c", *at);
    }
    buffer_add_text(&regex, "(/|$)");
    buffer_format(out, "(deny %s (regex ", operations);
    add_string(buffer_span(&regex), out);
    buffer_add_text(out, ") (with message run-id))\n");
    out->failed |= regex.failed;
}

static bool lies_in_writable_tree(const struct view *view, const char *path)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", path);
    return path_to_parent(parent) && view_at(view, parent)->kind == VIEW_WRITE;
}

/* What Linux would show as empty cannot be opened here. */
static void add_entry(const struct view *view, const struct view_entry *entry, struct buffer *out)
{
    const char *path = entry->path;
    if (entry->kind == VIEW_WRITE) {
        add_rule("allow file-read* file-write*", "subpath", path, out);
    } else if (entry->kind == VIEW_READ) {
        add_rule("allow file-read*", "subpath", path, out);
        if (lies_in_writable_tree(view, path) || entry->is_protected || entry->rank == RANK_USER)
            add_rule("deny file-write*", "subpath", path, out);
    } else if (entry->kind == VIEW_LINK && entry->content.length) {
        add_rule("allow file-read*", "literal", path, out);
    } else if (entry->kind != VIEW_LINK && entry->kind != VIEW_SEED && path[1]) {
        add_rule("deny file-read* file-write*", "subpath", path, out);
        if (lies_in_writable_tree(view, path) && lstat(path, &(struct stat){0}) < 0)
            deny_any_spelling("file-read* file-write*", path, false, out);
    }
}

/* getcwd and realpath look at every folder on the way. */
static void allow_stat_of_parents(const char *path, struct map *seen, struct buffer *out)
{
    char folder[PATH_MAX];
    kernel_path(path, folder);
    while (path_to_parent(folder) && !map_get(seen, span_of(folder))) {
        out->failed |= !map_add(seen, span_of(folder), seen);
        add_rule("allow file-read-metadata", "literal", folder, out);
    }
}

static void add_single_operations(const struct view *view, const struct seatbelt_run *run,
                                  struct buffer *out)
{
    struct map seen = {0};
    allow_stat_of_parents(run->scratch, &seen, out);
    allow_stat_of_parents(run->program, &seen, out);
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (entry->kind == VIEW_READ || entry->kind == VIEW_WRITE)
            allow_stat_of_parents(entry->path, &seen, out);
    }
    map_clear(&seen, NULL);
    buffer_add_text(
        out, "\n; Moving a folder would take what is protected or hidden out of its rule.\n");
    add_rule("deny file-write-unlink", "literal", run->scratch, out);
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (entry->kind == VIEW_WRITE)
            add_rule("deny file-write-unlink", "literal", entry->path, out);
        for (size_t pin = 0; pin < entry->pins.count; pin++)
            add_rule("deny file-write-unlink", "literal", entry->pins.items[pin], out);
    }
}

static void add_files(const struct file_plan *files, const struct seatbelt_run *run,
                      struct buffer *out)
{
    buffer_add_text(out, "\n; Files.\n");
    for (size_t i = 0; i < files->view.count; i++)
        add_entry(&files->view, files->view.entries[i], out);
    for (size_t i = 0; i < files->guarded.count; i++)
        deny_any_spelling("file-write*", files->guarded.items[i], true, out);
    add_rule("allow file-read* file-write*", "subpath", run->scratch, out);
    add_rule("allow file-read*", "literal", run->program, out);
    buffer_add_text(out, "(allow-devices)\n");
    for (size_t i = 0; i < COUNT_OF(run->terminals); i++)
        if (run->terminals[i])
            add_rule("allow file-read* file-write* file-ioctl", "literal", run->terminals[i], out);
    /* TIOCSTI, a name that macOS 14.2 and earlier do not know here. */
    buffer_add_text(out, "(deny file-ioctl (ioctl-command 2147578994))\n");
    add_single_operations(&files->view, run, out);
}

static void add_socket(const char *head, const char *end, const char *kind, const char *path,
                       struct buffer *out)
{
    buffer_format(out, "(%s (%s unix-socket", head, end);
    add_filter(kind, path, out);
    buffer_add_text(out, text_starts_with(head, "deny") ? ") (with message run-id))\n" : "))\n");
}

static void allow_sockets_in(const char *folder, struct buffer *out)
{
    add_socket("allow network-bind network-inbound", "local", "subpath", folder, out);
    add_socket("allow network-outbound", "remote", "subpath", folder, out);
}

/* The host's daemons listen in the home folder and the temporary ones. */
static bool holds_host_daemons(const struct project *project)
{
    char workspace[PATH_MAX];
    char folder[PATH_MAX];
    kernel_path(project->workspace, workspace);
    for (const struct view_entry *entry = seatbelt_backend.files.private_folders; entry->path;
         entry++) {
        kernel_path(entry->path, folder);
        if (path_is_within(folder, workspace))
            return true;
    }
    return path_is_within(project->home, project->workspace);
}

/*
 * Seatbelt cannot tell who made a socket. Those that the planner found are hidden entries, but one
 * that the host makes later can be reached; git's file system monitor makes one in .git.
 */
static void add_workspace_sockets(const struct file_plan *files, struct buffer *out)
{
    const char *workspace = files->project->workspace;
    char git[PATH_MAX];
    if (files->paranoid || view_at(&files->view, workspace)->kind != VIEW_WRITE ||
        holds_host_daemons(files->project) || !path_join(git, workspace, ".git"))
        return;
    allow_sockets_in(workspace, out);
    add_socket("deny network-outbound", "remote", "subpath", git, out);
    for (size_t i = 0; i < files->view.count; i++) {
        const struct view_entry *entry = files->view.entries[i];
        if ((entry->kind == VIEW_READ || entry->kind == VIEW_HIDE) &&
            path_is_within(entry->path, workspace))
            add_socket("deny network-outbound", "remote", "subpath", entry->path, out);
    }
}

static void allow_port(uint16_t port, struct buffer *out)
{
    buffer_format(out, "(allow network-outbound (remote tcp \"localhost:%u\"))\n", port);
}

static void add_network(const struct plan *plan, const struct seatbelt_run *run, struct buffer *out)
{
    buffer_add_text(
        out, "\n; The network: the proxy, and what was granted. The resolver's socket is not.\n");
    buffer_format(out, "(allow network-outbound (remote tcp4 \"localhost:%u\"))\n",
                  run->proxy_port);
    for (size_t i = 0; i < plan->host_ports.count; i++)
        allow_port(plan->host_ports.items[i], out);
    for (size_t i = 0; i < plan->listening_ports.count; i++) {
        uint16_t port = plan->listening_ports.items[i];
        buffer_format(out, "(allow network-bind network-inbound (local tcp \"localhost:%u\"))\n",
                      port);
        allow_port(port, out);
    }
    if (plan->uses_trust_service)
        buffer_add_text(out, "(allow mach-lookup (global-name \"" TRUSTD_SERVICE "\"))\n");
    add_workspace_sockets(&plan->files, out);
    allow_sockets_in(run->scratch, out);
    for (size_t i = 0; i < plan->files.view.count; i++)
        if (plan->files.view.entries[i]->is_granted)
            add_socket("allow network-outbound", "remote", "literal",
                       plan->files.view.entries[i]->path, out);
}

void seatbelt_write_profile(const struct plan *plan, const struct seatbelt_run *run,
                            struct buffer *out)
{
    out->limit = 64 << 20;
    buffer_format(out, "(version 1)\n(define run-id \"sandy-net:%s\")\n", run->id);
    buffer_add(out, baseline_sb, sizeof baseline_sb);
    add_files(&plan->files, run, out);
    add_network(plan, run, out);
}
