#include "cli/confirm.h"
#include "cli/logs.h"
#include "review/suggestions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    SIBLINGS_FOR_A_HINT = 3
};

/* All is in the form of network.conf, so what is no rule is a comment. */
struct lesson {
    struct buffer rules, remarks;
};

static void write_wanters(const struct wish *wish, struct buffer *out)
{
    for (size_t i = 0; i < wish->programs.count; i++)
        buffer_format(out, "%s%s", i ? ", " : "wanted by ", wish->programs.items[i]);
    buffer_format(out, "%s%" PRIu64 " time%s", wish->programs.count ? ", " : "wanted ", wish->times,
                  wish->times == 1 ? "" : "s");
}

static void write_wish(const struct wish *wish, const struct strings *rules, struct lesson *lesson)
{
    const char *name = wish->host.name;
    for (size_t i = 0; i < rules->count; i++) {
        buffer_format(&lesson->rules, "allow %-32s # ", rules->items[i]);
        write_wanters(wish, &lesson->rules);
        if (wish->is_private)
            buffer_format(&lesson->rules, "; also needs --allow-private %s", name);
        buffer_add_text(&lesson->rules, "\n");
    }
    if (rules->count)
        return;
    buffer_format(&lesson->remarks, "# %s, ", name);
    write_wanters(wish, &lesson->remarks);
    if (wish->is_private)
        buffer_format(&lesson->remarks, ", is private: it needs %s--allow-private %s",
                      wish->lacks_rule ? "a rule and " : "", name);
    else if (wish->port_count > WISH_MOST_PORTS)
        buffer_add_text(&lesson->remarks, ", was tried on too many ports to make rules for");
    else
        buffer_add_text(&lesson->remarks,
                        wish->requests.count ? ", has request rules" : ", has a deny rule");
    buffer_add_text(&lesson->remarks, "\n");
    for (size_t i = 0; i < wish->requests.count; i++)
        buffer_format(&lesson->remarks, "#   %s\n", wish->requests.items[i]);
}

static json_t *list_of(const struct strings *texts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(list, json_string(texts->items[i]));
    return list;
}

static void print_wish(const struct wish *wish, const struct strings *rules)
{
    command_print_json(json_pack("{s:s,s:o,s:o,s:I,s:b,s:b,s:o}", "host", wish->host.name, "rules",
                                 list_of(rules), "processes", list_of(&wish->programs), "count",
                                 (json_int_t)wish->times, "private", wish->is_private, "denied",
                                 wish->is_denied, "requests", list_of(&wish->requests)));
}

static const char *parent_of(const struct wish *wish)
{
    const char *dot = strchr(wish->host.name, '.');
    return wish->lacks_rule && !host_is_address(&wish->host) && dot && strchr(dot + 1, '.') ? dot
                                                                                            : "";
}

/* Never a rule: under many domains anybody can get a name, and only the user knows which. */
static void hint_at_wildcards(const struct suggestions *suggestions, struct buffer *remarks)
{
    for (size_t i = 0; i < suggestions->count; i++) {
        const char *parent = parent_of(suggestions->items[i]);
        size_t earlier = 0;
        for (size_t other = 0; *parent && other < i; other++)
            earlier += !strcmp(parent_of(suggestions->items[other]), parent);
        if (earlier + 1 == SIBLINGS_FOR_A_HINT)
            buffer_format(remarks, "# *%s would replace several rules, if you trust all under it\n",
                          parent);
    }
}

static bool draw_lesson(struct suggestions *suggestions, bool as_json, struct lesson *lesson)
{
    suggestions_sort(suggestions);
    for (size_t i = 0; i < suggestions->count; i++) {
        AUTO_STRINGS struct strings rules = {0};
        if (!wish_list_rules(suggestions->items[i], &rules))
            return false;
        write_wish(suggestions->items[i], &rules, lesson);
        if (as_json)
            print_wish(suggestions->items[i], &rules);
    }
    hint_at_wildcards(suggestions, &lesson->remarks);
    if (suggestions->unlisted)
        buffer_format(&lesson->remarks, "# %" PRIu64 " more denials are too many to list\n",
                      suggestions->unlisted);
    return !suggestions->failed && !lesson->rules.failed && !lesson->remarks.failed;
}

static bool gather(const struct invocation *invocation, struct suggestions *suggestions,
                   struct error *err)
{
    const struct config *config = &invocation->config;
    bool is_span = config_value(config, OPTION_SINCE) || config_value(config, OPTION_UNTIL);
    struct reader reader = {0};
    struct policy policy;
    bool is_ready = policy_build(&policy, config, err) &&
                    logs_open(&reader, invocation, is_span ? NULL : "last", err);
    for (const struct record *record; is_ready && (record = reader_next(&reader));) {
        suggestions->has_start |= record_is(record, FIELD_OP, "start");
        suggestions->has_continue |= record_is(record, FIELD_OP, "continue");
        suggestions_add(suggestions, record, &policy);
    }
    if (suggestions->has_continue && !suggestions->has_start)
        notice("the run's first records are not in this log any more, so rules may be missing\n"
               "  For all denials: sandy-net learn --since TIME %s/violations.log*",
               invocation->project.folder);
    is_ready = is_ready && reader_check(&reader, err);
    reader_clear(&reader);
    policy_clear(&policy);
    return is_ready;
}

static bool conclude(const struct invocation *invocation, const struct lesson *lesson,
                     struct error *err)
{
    const struct config *config = &invocation->config;
    if (!config_flag(config, OPTION_JSON)) {
        fwrite(buffer_span(&lesson->rules).data, 1, buffer_length(&lesson->rules), stdout);
        fwrite(buffer_span(&lesson->remarks).data, 1, buffer_length(&lesson->remarks), stdout);
    }
    if (!command_flush_output(err))
        return false;
    char name[PATH_MAX];
    char question[PATH_MAX + 64];
    text_format(question, sizeof question, "Add these to %s, and trust it?",
                project_rules_name(&invocation->project, name));
    if (!buffer_length(&lesson->rules))
        notice("there is no rule to add");
    else if (!config_flag(config, OPTION_SAVE))
        notice("`sandy-net learn --write` adds these to %s", name);
    else if (confirm(question, config_flag(config, OPTION_YES), err) &&
             project_settings_append(&invocation->project, buffer_span(&lesson->rules), err))
        notice("added to %s", name);
    else
        return false;
    return true;
}

static int learn(const struct invocation *invocation)
{
    struct suggestions suggestions = {0};
    struct lesson lesson = {{.limit = DOCUMENT_MOST_BYTES}, {.limit = DOCUMENT_MOST_BYTES}};
    struct error err;
    bool is_fine =
        gather(invocation, &suggestions, &err) &&
        (draw_lesson(&suggestions, config_flag(&invocation->config, OPTION_JSON), &lesson) ||
         fail_memory(&err)) &&
        conclude(invocation, &lesson, &err);
    buffer_clear(&lesson.rules);
    buffer_clear(&lesson.remarks);
    suggestions_clear(&suggestions);
    return command_status(is_fine, &err);
}

const struct command command_learn = {
    .name = "learn",
    .summary = "turn what the last run was denied into rules",
    .usage = "Usage: sandy-net learn [OPTIONS] [FILE...]\n"
             "\n"
             "Run once with --level permissive, then `learn --write`, then run enforced. Read the\n"
             "rules first: they are whatever the command asked for.\n"
             "\n" LOGS_HELP,
    .settings = SETTINGS_IF_USABLE,
    .run = learn,
};
