#include "supervisor/start_record.h"

#include "audit/event.h"
#include "base/digest.h"
#include "conf/argument_mask.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_BYTES_OF_A_LIST = 8 * 1024,
    LONGEST_VALUE = 1024,
};

/* The name is from the environment, since a directory service can take long; the id is exact. */
void start_record_add_user(const char *level, struct buffer *out)
{
    char id[16];
    text_format(id, sizeof id, "%u", getuid());
    const char *name = getenv("USER") ? getenv("USER") : getenv("LOGNAME");
    json_add_text(out, "user", name && *name ? name : id);
    json_add_number(out, "uid", getuid());
    json_add_text(out, "level", level);
}

void start_record_add_command(const char *program, char *const *command,
                              const struct strings *secrets, struct buffer *out)
{
    char args[ARGUMENTS_TEXT_SIZE];
    AUTO_BUFFER struct buffer words = {0};
    if (command)
        arguments_pack(command + 1, &words);
    AUTO_FREE char *line =
        buffer_length(&words) && !words.failed
            ? text_new("%s %s", program,
                       arguments_mask(secrets, program, buffer_span(&words), args))
            : NULL;
    json_add_text(out, "command", line ? line : program);
}

static void write_value(enum option_id id, const char *value, struct buffer *out)
{
    char shown[LONGEST_VALUE];
    config_show(id, value, shown, sizeof shown);
    if (option_is_kept_from_log(id))
        shown[strcspn(shown, "=")] = '\0';
    json_add_string(out, shown);
}

static void write_rest(const struct settings *settings, size_t first, struct buffer *out)
{
    char digest[DIGEST_TEXT_SIZE] = "";
    for (size_t i = first; i < settings->count; i++)
        digest_text((const struct span[]){span_of(digest), span_of(settings->items[i].value)}, 2,
                    digest);
    buffer_format(out, ",\"and %zu more, with the digest %.16s\"", settings->count - first, digest);
}

static void write_list(enum option_id id, const struct settings *settings, struct buffer *out)
{
    size_t end = buffer_length(out) + MOST_BYTES_OF_A_LIST;
    size_t i = 0;
    for (; i < settings->count && buffer_length(out) < end; i++) {
        buffer_add_text(out, i ? "," : "[");
        write_value(id, settings->items[i].value, out);
    }
    if (i < settings->count)
        write_rest(settings, i, out);
    buffer_add_text(out, "]");
}

static void write_parent(const char *key, const struct parent *parent, struct buffer *out)
{
    char name[ENDPOINT_TEXT_SIZE];
    json_add_text(out, key,
                  parent->endpoint.port ? endpoint_format(&parent->endpoint, name) : NULL);
}

void start_record_add_policy(const struct config *config, const struct parent_chain *chain,
                             struct buffer *out)
{
    buffer_add_text(out, ",\"policy\":{\"level\":");
    json_add_string(out, config_value(config, OPTION_LEVEL));
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (!config->settings[id].count || id == OPTION_LEVEL || option_table[id].is_secret ||
            option_table[id].shape == SHAPE_PAIRS)
            continue;
        buffer_format(out, ",\"%s\":", option_table[id].name);
        if (option_adds_up(id) &&
            !(option_table[id].may_stand_alone && config->settings[id].count == 1))
            write_list(id, &config->settings[id], out);
        else if (option_table[id].shape == SHAPE_FLAG)
            buffer_add_text(out, config_flag(config, id) ? "true" : "false");
        else
            write_value(id, config_value(config, id), out);
    }
    json_add_text(out, "administrator", config->admin ? ADMIN_POLICY_FILE : NULL);
    write_parent("parent", &chain->for_tunnels, out);
    write_parent("parent-for-http", &chain->for_plain_http, out);
    buffer_add_text(out, "}");
}
