#include "audit/quota.h"

#include "base/path.h"

#include <string.h>

enum {
    FIRST_LISTED = 1000,
    LISTED_IN_GROUP = 50,
    VARIANTS_IN_GROUP = 2000,
    RECORD_OVERHEAD = 160, /* the fields that every record has */
};

struct quota quota_new(struct recorder log, uint64_t log_bytes, const char *workspace,
                       const char *notice)
{
    return (struct quota){.log = log,
                          .budget = log_bytes / QUOTA_PARTS_OF_LOG,
                          .notice = notice,
                          .workspace = workspace};
}

uint64_t quota_size_of(const struct event *event)
{
    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(event, &fields);
    return buffer_length(&fields) + RECORD_OVERHEAD;
}

/* Counts have a quarter of the budget besides. */
static bool pay_for_count(struct quota *quota, const struct event *counted)
{
    uint64_t total = quota->spent_on_counts + quota_size_of(counted);
    if (total > quota->budget / 4)
        return false;
    quota->spent_on_counts = total;
    return true;
}

static struct event count_record(const struct event *event, const char *subject)
{
    bool is_program = event->kind == EVENT_EXEC;
    return (struct event){.kind = event->kind,
                          .verdict = event->verdict,
                          .op = is_program ? "spawn" : event->op,
                          .exe = is_program ? subject : NULL,
                          .path = is_program ? NULL : subject,
                          .detail = !*subject    ? "too many different ones to list"
                                    : is_program ? "counted, not listed"
                                                 : "files in this folder: counted, not listed"};
}

struct quota_group *quota_group_for(struct quota *quota, const struct event *event,
                                    const char *subject)
{
    char key[PATH_MAX + 16];
    struct event counted = count_record(event, subject);
    text_format(key, sizeof key, "%s %s", counted.op ? counted.op : "", subject);
    struct quota_group *group = map_get(&quota->groups, span_of(key));
    if (group)
        return group;
    /* A new group pays for its last count. */
    if (*subject && !pay_for_count(quota, &counted))
        return quota_group_for(quota, event, "");
    size_t size = strlen(subject) + 1;
    if (!(group = calloc(1, sizeof *group + size)) ||
        !map_add(&quota->groups, span_of(key), group)) {
        free(group);
        return NULL;
    }
    group->counted = count_record(event, memcpy(group->subject, subject, size));
    group->next = quota->first;
    return quota->first = group;
}

static struct span variant_key(const struct quota_group *group, struct span variant,
                               struct buffer *key)
{
    buffer_add(key, &(uintptr_t){(uintptr_t)group}, sizeof(uintptr_t));
    buffer_add_span(key, variant);
    return buffer_span(key);
}

static bool is_new_variant(const struct quota *quota, const struct quota_group *group,
                           struct span variant)
{
    AUTO_BUFFER struct buffer key = {0};
    return group->listed < VARIANTS_IN_GROUP &&
           !map_get(&quota->variants, variant_key(group, variant, &key));
}

static bool add_variant(struct quota *quota, struct quota_group *group, struct span variant)
{
    AUTO_BUFFER struct buffer key = {0};
    return is_new_variant(quota, group, variant) &&
           map_add(&quota->variants, variant_key(group, variant, &key), group);
}

/* Whatever its size, which takes long to find. Most records of a flood end here. */
static bool is_only_counted(const struct quota *quota, const struct quota_group *group,
                            struct span variant)
{
    return quota->has_counted && group->listed >= LISTED_IN_GROUP &&
           quota->listed >= FIRST_LISTED && !is_new_variant(quota, group, variant);
}

static bool has_room(struct quota *quota, struct quota_group *group, uint64_t total,
                     struct span variant)
{
    if (total > quota->budget / 4 * 3)
        return total <= quota->budget && !group->listed;
    return add_variant(quota, group, variant) || group->listed < LISTED_IN_GROUP ||
           (quota->listed < FIRST_LISTED && total <= quota->budget / 2);
}

bool quota_admits(struct quota *quota, struct quota_group *group, const struct event *event,
                  struct span variant)
{
    if (group && is_only_counted(quota, group, variant))
        return false;
    uint64_t total = quota->spent + quota_size_of(event);
    if (!group || has_room(quota, group, total, variant)) {
        quota->spent = total;
        quota->listed++;
        if (group)
            group->listed++;
        return true;
    }
    if (!quota->has_counted)
        recorder_add(&quota->log,
                     &(struct event){.kind = EVENT_RUN, .op = "folded", .detail = quota->notice});
    quota->has_counted = true;
    return false;
}

void quota_count(struct quota_group *group)
{
    group->unwritten++;
}

/* One level into the workspace. Elsewhere three from the root, as in /home/NAME/.cache. */
static const char *folder_of(const char *path, const char *workspace, char *out)
{
    bool is_inside = path_is_within(path, workspace);
    size_t length = is_inside ? strlen(workspace) : 0;
    for (int levels = is_inside ? 1 : 3; levels && path[length] && strchr(path + length + 1, '/');
         levels--)
        length += 1 + strcspn(path + length + 1, "/");
    text_format(out, PATH_MAX, "%.*s", (int)LARGER(length, 1), path);
    return out;
}

void quota_add_file(struct quota *quota, const struct event *event)
{
    char folder[PATH_MAX];
    struct quota_group *group =
        quota_group_for(quota, event, folder_of(event->path, quota->workspace, folder));
    const char *extension = strrchr(path_basename(event->path), '.');
    /* Numbers and random names make for endless endings. */
    bool is_usual =
        extension && strlen(extension) <= strlen(".json") && !strpbrk(extension, "0123456789");
    if (quota_admits(quota, group, event, span_of(is_usual ? extension : "")))
        recorder_add(&quota->log, event);
    else
        quota_count(group);
}

/* When the total has doubled, or has stopped growing. */
static bool is_due(const struct quota_group *group)
{
    return group->unwritten >= group->written || group->unwritten == group->unwritten_before;
}

void quota_write_counts(struct quota *quota, bool is_last)
{
    for (struct quota_group *group = quota->first; group; group = group->next) {
        if (group->unwritten &&
            (is_last || (is_due(group) && quota->spent_on_counts < quota->budget / 8 &&
                         pay_for_count(quota, &group->counted)))) {
            struct event counted = group->counted;
            counted.count = group->unwritten;
            recorder_add(&quota->log, &counted);
            group->written += group->unwritten;
            group->unwritten = 0;
        }
        group->unwritten_before = group->unwritten;
    }
}

void quota_clear(struct quota *quota)
{
    map_clear(&quota->groups, free);
    map_clear(&quota->variants, NULL);
    quota->first = NULL;
}
