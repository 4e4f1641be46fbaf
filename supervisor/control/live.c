#include "supervisor/control/live.h"

#include "base/fd.h"
#include "conf/auto_secrets.h"
#include "conf/ceiling.h"
#include "conf/presets.h"
#include "conf/values.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES_TICK_MS = 1000
};

static bool log_change(const struct live *live, const char *op, const char *rule,
                       const struct error *failure)
{
    struct event event = {
        .kind = EVENT_POLICY,
        .verdict = failure ? VERDICT_ERROR : VERDICT_NONE,
        .op = op,
        .rule = rule,
        .reason = failure ? "invalid" : NULL,
        .detail = failure ? failure->text : NULL,
        .is_announced = true,
    };
    audit_record(&live->service->audit, &event);
    return !failure;
}

static bool install(struct live *live, const struct config *stored, const struct config *more,
                    struct error *err)
{
    struct config next = {0};
    if (!config_merge(&next, stored, err) || !config_merge(&next, &live->added, err) ||
        !config_merge(&next, more, err) || !presets_expand(&next, err) ||
        !ceiling_check(&next, live->sources.project, err) ||
        !service_replace_policy(live->service, &next, err)) {
        config_clear(&next);
        return false;
    }
    config_clear(&live->current);
    live->current = next;
    live->has_changed = true;
    return config_merge(&live->added, more, err);
}

const struct config *live_config(const struct live *live)
{
    return live->has_changed ? &live->current : live->service->config;
}

bool live_add(struct live *live, enum option_id id, const char *value, const char *source,
              struct error *err)
{
    struct config more = {0};
    bool added = config_add(&more, id, span_of(value), source, err) &&
                 (more.settings[id].count || fail(err, "no rule was given")) &&
                 network_ceiling_check_rules(&live->service->rules->ceiling,
                                             &more.settings[OPTION_ALLOW], err) &&
                 install(live, &live->stored, &more, err);
    config_clear(&more);
    return log_change(live, option_table[id].name, value, added ? NULL : err);
}

/* The entries that keep the files themselves safe, and the secrets found at launch, are no settings
 * of the user's. */
static const char *next_value(const struct settings *settings, size_t *at)
{
    while (*at < settings->count && (!strcmp(settings->items[*at].source, SOURCE_HOLDS_SETTINGS) ||
                                     !strcmp(settings->items[*at].source, SOURCE_AUTO_SECRETS)))
        ++*at;
    return *at < settings->count ? settings->items[(*at)++].value : NULL;
}

static bool are_equal(const struct settings *a, const struct settings *b)
{
    for (size_t at_a = 0, at_b = 0;;) {
        const char *left = next_value(a, &at_a);
        const char *right = next_value(b, &at_b);
        if (!left || !right || strcmp(left, right) != 0)
            return !left && !right;
    }
}

static bool has_value(const struct settings *settings, const char *value)
{
    for (size_t i = 0; i < settings->count; i++)
        if (!strcmp(settings->items[i].value, value))
            return true;
    return false;
}

static void list_restarts(const struct live *live, struct buffer *remarks)
{
    const struct config *launched = live->service->config;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (!option_table[id].is_live &&
            !are_equal(&launched->settings[id], &live->current.settings[id]))
            buffer_format(remarks, "the change to %s needs a restart\n", option_table[id].name);
    const struct settings *hidden = &live->current.settings[OPTION_HIDE];
    for (const struct setting *file = hidden->items; file && file < hidden->items + hidden->count;
         file++)
        if (!strcmp(file->source, SOURCE_HOLDS_PASSWORD) &&
            !has_value(&launched->settings[OPTION_HIDE], file->value) &&
            !path_is_within(file->value, live->sources.project->state))
            buffer_format(remarks, "warning: until then, the jail can read the password in %s\n",
                          file->value);
}

static bool reload(struct live *live, const char *parent, struct buffer *remarks, struct error *err)
{
    struct config stored = {0};
    struct config more = {0};
    AUTO_STRINGS struct strings ignored = {0};
    bool reloaded =
        (!parent ||
         config_add(&more, OPTION_UPSTREAM_PROXY, span_of(parent), "sandy-net reload", err)) &&
        sources_load(&stored, &live->sources, &ignored, err) && install(live, &stored, &more, err);
    config_clear(&more);
    config_clear(reloaded ? &live->stored : &stored);
    if (!reloaded)
        return fail_advising(err, "The old policy stays.");
    live->stored = stored;
    for (size_t i = 0; i < ignored.count; i++)
        buffer_format(remarks, "%s\n", ignored.items[i]);
    if (!parent && live->added.settings[OPTION_UPSTREAM_PROXY].count)
        buffer_add_text(remarks, "the parent proxy stays as an earlier --upstream-proxy set it\n");
    list_restarts(live, remarks);
    return true;
}

bool live_reload(struct live *live, const char *parent, struct buffer *remarks, struct error *err)
{
    live_note_files(live);
    return log_change(live, "reload", NULL, reload(live, parent, remarks, err) ? NULL : err);
}

static bool reload_and_print(struct live *live)
{
    AUTO_BUFFER struct buffer remarks = {0};
    struct error err;
    bool reloaded = live_reload(live, NULL, &remarks, &err);
    struct span line;
    for (struct span rest = buffer_span(&remarks); span_next_word(&rest, "\n", &line);)
        notice("%.*s", (int)line.length, line.data);
    if (!reloaded)
        notice("%s", err.text);
    return reloaded;
}

void live_reload_and_report(void *owner)
{
    reload_and_print(owner);
}

static void use_control_line(struct live *live, struct span line)
{
    struct buffer previous = live->replacement;
    const struct buffer *was_replaced = live->sources.replacement;
    if (!span_trim(line).length)
        return;
    live->replacement = (struct buffer){.limit = DOCUMENT_MOST_BYTES};
    buffer_add_span(&live->replacement, line);
    live->sources.replacement = &live->replacement;
    if (!live->replacement.failed && reload_and_print(live)) {
        buffer_clear(&previous);
        return;
    }
    buffer_clear(&live->replacement);
    live->replacement = previous;
    live->sources.replacement = was_replaced;
}

static void take_control_bytes(struct live *live, struct span bytes)
{
    while (bytes.length) {
        size_t length = span_find(bytes, "\n");
        buffer_add(&live->control_line, bytes.data, length);
        if (length == bytes.length)
            return;
        if (live->control_line.failed)
            notice("--control-fd: a line is larger than 16 MiB\n  The old policy stays.");
        else
            use_control_line(live, buffer_span(&live->control_line));
        buffer_clear(&live->control_line);
        bytes = span_from(bytes, length + 1);
    }
}

static void on_control_input(void *owner)
{
    struct live *live = owner;
    char bytes[16384];
    ssize_t length = read(live->control_fd, bytes, sizeof bytes);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    take_control_bytes(live, length > 0 ? (struct span){bytes, (size_t)length} : span_of("\n"));
    if (length <= 0) {
        watch_stop(&live->control_watch);
        fd_close(&live->control_fd);
    }
}

static bool open_control_fd(struct live *live, struct error *err)
{
    if (live->control_fd < 0)
        return true;
    live->control_watch =
        watch_start(&live->service->loop, live->control_fd, (struct waker){on_control_input, live});
    if (!live->control_watch && errno != EPERM)
        return fail_errno(err, "--control-fd %d", live->control_fd);
    while (!live->control_watch &&
           live->control_fd >= 0) /* a plain file, which cannot be watched */
        on_control_input(live);
    return true;
}

static uint64_t stamp_files(const struct strings *files)
{
    uint64_t stamp = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct stat status = {0};
        bool is_file = stat(files->items[i], &status) == 0 && S_ISREG(status.st_mode);
        stamp = stamp * 1000003 + (is_file ? (uint64_t)status.st_ctim.tv_sec * 1000000000 +
                                                 (uint64_t)status.st_ctim.tv_nsec
                                           : 0);
    }
    return stamp;
}

void live_note_files(struct live *live)
{
    live->files_stamp = stamp_files(&live->files);
}

static void on_files_tick(void *owner)
{
    struct live *live = owner;
    uint64_t before = live->files_stamp;
    live_note_files(live);
    if (live->files_stamp != before)
        notice("a configuration file has changed; `sandy-net reload` applies it");
    if (live->on_tick.wake)
        live->on_tick.wake(live->on_tick.owner);
    timer_start(&live->files_tick, &live->service->loop, FILES_TICK_MS,
                (struct waker){on_files_tick, live});
}

bool live_begin(struct live *live, struct service *service, const struct sources *sources,
                struct error *err)
{
    const char *control_fd = config_value(service->config, OPTION_CONTROL_FD);
    *live = (struct live){
        .service = service,
        .sources = *sources,
        .control_fd = control_fd ? (int)value_number(control_fd) : -1,
        .control_line.limit = DOCUMENT_MOST_BYTES,
    };
    live->sources.is_reload = true;
    if (!sources_list_files(sources, &live->files))
        return fail_memory(err);
    live_note_files(live);
    on_files_tick(live);
    return config_merge(&live->stored, service->config, err) && open_control_fd(live, err);
}

void live_end(struct live *live)
{
    timer_stop(&live->files_tick);
    watch_stop(&live->control_watch);
}

void live_clear(struct live *live)
{
    config_clear(&live->stored);
    config_clear(&live->added);
    config_clear(&live->current);
    buffer_clear(&live->replacement);
    buffer_clear(&live->control_line);
    strings_clear(&live->files);
}
