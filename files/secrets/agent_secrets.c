#include "files/secrets/agent_secrets.h"

#include "conf/secret_signs.h"
#include "files/agent/plan.h"

#include <string.h>

/* Prose and scripts have too many words that look like secrets. */
static bool is_data(const char *path)
{
    return strstr(path_basename(path), ".json") || text_ends_with(path, ".toml") ||
           text_ends_with(path, ".env");
}

static bool holds_secret(const struct file_plan *files, const struct stand_ins *stand_ins,
                         const char *path, struct span text)
{
    for (size_t i = 0; i < stand_ins->count; i++)
        if (memmem(text.data, text.length, stand_ins->items[i].real,
                   strlen(stand_ins->items[i].real)))
            return true;
    return files->is_private && is_data(path) &&
           secret_signs_find((struct secret_search){stand_ins, true}, text,
                             &(struct secret_sign){0});
}

static bool check(struct file_plan *files, const struct stand_ins *stand_ins, const char *path,
                  struct span text, struct error *err)
{
    char shown[PATH_MAX];
    return !text.length || !holds_secret(files, stand_ins, path, text) ||
           file_plan_add_notice(
               files,
               text_new("warning: %s seems to hold a secret, and --agent gives the jail a copy\n"
                        "  Move it to a variable and give --secret, or --hide the file.",
                        text_escape(shown, sizeof shown, path, strlen(path))),
               err);
}

static bool check_keys(struct file_plan *files, const struct stand_ins *stand_ins,
                       struct error *err)
{
    if (!files->agent->keys)
        return true;
    char *text = json_dumps(files->agent->keys, JSON_COMPACT);
    bool is_checked = text ? check(files, stand_ins, files->agent->keys_origin, span_of(text), err)
                           : fail_memory(err);
    free(text);
    return is_checked;
}

bool agent_secrets_warn(struct file_plan *files, const struct file_inputs *inputs,
                        struct error *err)
{
    const struct agent_plan *plan = files->agent;
    if (!plan || (!files->is_private && !inputs->stand_ins.count))
        return true;
    for (const struct agent_item *item = plan->items; item && item < plan->items + plan->item_count;
         item++) {
        for (size_t i = 0; i < item->source.count; i++) {
            char path[PATH_MAX];
            text_format(path, sizeof path, "%s/%s%s", plan->origins[item->folder], item->name,
                        item->source.items[i].path);
            if (!check(files, &inputs->stand_ins, path, item->source.items[i].content, err))
                return false;
        }
    }
    return check_keys(files, &inputs->stand_ins, err);
}
