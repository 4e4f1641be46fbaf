#include "conf/options.h"

#include "conf/values.h"

const struct option option_table[OPTION_COUNT] = {
    [OPTION_ALLOW] = {"allow", SHAPE_WORDS, "RULES", value_check_rule,
                      .variable = "SANDY_ALLOWED_DOMAINS", .section = "Network",
                      .help = "destinations that may be reached"},
    [OPTION_DENY] = {"deny", SHAPE_WORDS, "RULES", value_check_rule,
                     .variable = "SANDY_DENIED_DOMAINS",
                     .help = "destinations to refuse even if allowed"},
    [OPTION_ALLOW_PRIVATE] = {"allow-private", SHAPE_WORDS, "CIDR|NAME", value_check_private_rule,
                              .help = "let allowed names lead to these private addresses"},
    [OPTION_CONNECT_TIMEOUT] = {"connect-timeout", SHAPE_SINGLE, "SECONDS", value_check_seconds,
                                .fallback = "30", .help = "time to look up and reach a host"},
    [OPTION_AUDIT_LOG] = {"audit-log", SHAPE_SINGLE, "FILE", value_check_path, .section = "General",
                          .help = "write the audit log to this file"},
    [OPTION_FAIL_ON_DENY] = {"fail-on-deny", SHAPE_OPTIONAL, "net,file", value_check_denial_kinds,
                             .fallback = "net,file",
                             .help = "turn success into exit 123 if anything was denied"},
    [OPTION_QUIET] = {"quiet", SHAPE_FLAG, .help = "print no summary of what was blocked"},
};

bool option_find(struct span name, enum option_id *id, struct error *err)
{
    char typed[64];
    text_escape(typed, sizeof typed, name.data, name.length);
    const char *nearest = NULL;
    size_t least = 4;
    for (*id = 0; *id < OPTION_COUNT; ++*id) {
        if (span_equals(name, option_table[*id].name))
            return true;
        size_t distance = text_distance(typed, option_table[*id].name);
        if (distance < least) {
            least = distance;
            nearest = option_table[*id].name;
        }
    }
    if (nearest)
        return fail(err, "unknown option --%s; did you mean --%s?", typed, nearest);
    return fail(err, "unknown option --%s", typed);
}
