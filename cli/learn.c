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
struct proposal {
    struct buffer rules, remarks;
};

static void write_programs(const struct suggestion *suggestion, struct buffer *out)
{
    for (size_t i = 0; i < suggestion->programs.count; i++)
        buffer_format(out, "%s%s", i ? ", " : "wanted by ", suggestion->programs.items[i]);
    buffer_format(out, "%s%" PRIu64 " time%s", suggestion->programs.count ? ", " : "wanted ",
                  suggestion->times, suggestion->times == 1 ? "" : "s");
}

static void write_suggestion(const struct suggestion *suggestion, const struct strings *rules,
                             struct proposal *proposal)
{
    const char *name = suggestion->host.name;
    for (size_t i = 0; i < rules->count; i++) {
        buffer_format(&proposal->rules, "allow %-32s # ", rules->items[i]);
        write_programs(suggestion, &proposal->rules);
        if (suggestion->is_private)
            buffer_format(&proposal->rules, "; also needs --allow-private %s", name);
        buffer_add_text(&proposal->rules, "\n");
    }
    if (rules->count)
        return;
    buffer_format(&proposal->remarks, "# %s, ", name);
    write_programs(suggestion, &proposal->remarks);
    if (suggestion->is_private)
        buffer_format(&proposal->remarks, ", is private: it needs %s--allow-private %s",
                      suggestion->lacks_rule ? "a rule and " : "", name);
    else if (suggestion->port_count > SUGGESTION_MOST_PORTS)
        buffer_add_text(&proposal->remarks, ", was tried on too many ports to make rules for");
    else
        buffer_add_text(&proposal->remarks,
                        suggestion->requests.count ? ", has request rules" : ", has a deny rule");
    buffer_add_text(&proposal->remarks, "\n");
    for (size_t i = 0; i < suggestion->requests.count; i++)
        buffer_format(&proposal->remarks, "#   %s\n", suggestion->requests.items[i]);
}

static json_t *list_of(const struct strings *texts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(list, json_string(texts->items[i]));
    return list;
}

static void print_suggestion(const struct suggestion *suggestion, const struct strings *rules)
{
    command_print_json(
        json_pack("{s:s,s:o,s:o,s:I,s:b,s:b,s:o}", "host", suggestion->host.name, "rules",
                  list_of(rules), "processes", list_of(&suggestion->programs), "count",
                  (json_int_t)suggestion->times, "private", suggestion->is_private, "denied",
                  suggestion->is_denied, "requests", list_of(&suggestion->requests)));
}

static const char *parent_of(const struct suggestion *suggestion)
{
    const char *dot = strchr(suggestion->host.name, '.');
    return suggestion->lacks_rule && !host_is_address(&suggestion->host) && dot &&
                   strchr(dot + 1, '.')
               ? dot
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

static bool build_proposal(struct suggestions *suggestions, bool as_json, struct proposal *proposal)
{
    suggestions_sort(suggestions);
    for (size_t i = 0; i < suggestions->count; i++) {
        AUTO_STRINGS struct strings rules = {0};
        if (!suggestion_list_rules(suggestions->items[i], &rules))
            return false;
        write_suggestion(suggestions->items[i], &rules, proposal);
        if (as_json)
            print_suggestion(suggestions->items[i], &rules);
    }
    hint_at_wildcards(suggestions, &proposal->remarks);
    if (suggestions->unlisted)
        buffer_format(&proposal->remarks, "# %" PRIu64 " more denials are too many to list\n",
                      suggestions->unlisted);
    return !suggestions->failed && !proposal->rules.failed && !proposal->remarks.failed;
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

static bool conclude(const struct invocation *invocation, const struct proposal *proposal,
                     struct error *err)
{
    const struct config *config = &invocation->config;
    if (!config_flag(config, OPTION_JSON)) {
        fwrite(buffer_span(&proposal->rules).data, 1, buffer_length(&proposal->rules), stdout);
        fwrite(buffer_span(&proposal->remarks).data, 1, buffer_length(&proposal->remarks), stdout);
    }
    if (!command_flush_output(err))
        return false;
    char name[PATH_MAX];
    char question[PATH_MAX + 64];
    text_format(question, sizeof question, "Add these to %s, and trust it?",
                project_rules_name(&invocation->project, name));
    if (!buffer_length(&proposal->rules))
        notice("there is no rule to add");
    else if (!config_flag(config, OPTION_SAVE))
        notice("`sandy-net learn --write` adds these to %s", name);
    else if (confirm(question, config_flag(config, OPTION_YES), err) &&
             project_settings_append(&invocation->project, buffer_span(&proposal->rules), err))
        notice("added to %s", name);
    else
        return false;
    return true;
}

static int learn(const struct invocation *invocation)
{
    struct suggestions suggestions = {0};
    struct proposal proposal = {{.limit = DOCUMENT_MOST_BYTES}, {.limit = DOCUMENT_MOST_BYTES}};
    struct error err;
    bool is_fine =
        gather(invocation, &suggestions, &err) &&
        (build_proposal(&suggestions, config_flag(&invocation->config, OPTION_JSON), &proposal) ||
         fail_memory(&err)) &&
        conclude(invocation, &proposal, &err);
    buffer_clear(&proposal.rules);
    buffer_clear(&proposal.remarks);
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
