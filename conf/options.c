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
    [OPTION_CONNECT_TIMEOUT] = {"connect-timeout", SHAPE_SINGLE, "SECONDS", value_check_decimal,
                                .fallback = "30", .help = "time to look up and reach a host"},
    [OPTION_HOST_PORT] = {"host-port", SHAPE_WORDS, "N", value_check_port, .only_for = "run",
                          .help = "show the host's localhost:N at localhost:N in the jail"},
    [OPTION_PUBLISH] = {"publish", SHAPE_WORDS, "N[:JAILPORT]", value_check_port_pair,
                        .only_for = "run",
                        .help = "show a server in the jail at the host's localhost:N"},
    [OPTION_LISTEN] = {"listen", SHAPE_SINGLE, "[ADDR:]PORT", value_check_listen,
                       .only_for = "proxy", .fallback = "127.0.0.1:3128",
                       .help = "where to listen"},
    [OPTION_TOKEN] = {"token", SHAPE_SINGLE, "TOKEN", value_check_token, .only_for = "proxy",
                      .variable = "SANDY_PROXY_TOKEN", .is_secret = true,
                      .help = "the password that clients must give"},
    [OPTION_UPSTREAM_PROXY] = {"upstream-proxy", SHAPE_SINGLE, "URL|none", value_check_parent,
                               .variable = "SANDY_UPSTREAM_PROXY", .is_secret = true,
                               .section = "Chaining",
                               .help = "the parent proxy, instead of $HTTPS_PROXY and its kin"},
    [OPTION_NO_PROXY] = {"no-proxy", SHAPE_WORDS, "LIST",
                         .help = "hosts to reach directly, instead of $NO_PROXY"},
    [OPTION_UPSTREAM_CA] = {"upstream-ca", SHAPE_SINGLE, "FILE", value_check_path,
                            .help = "more CAs to trust for an https:// parent"},
    [OPTION_WRITE] = {"write", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                      .section = "Files", .help = "make a path writable"},
    [OPTION_READ] = {"read", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                     .help = "make a path readable, and read-only"},
    [OPTION_HIDE] = {"hide", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                     .help = "show a path as empty"},
    [OPTION_PROTECT] = {"protect", SHAPE_LIST, "PATH", value_check_path,
                        .only_for = "run,diff,apply",
                        .help = "keep a path unchanged, whatever --write says"},
    [OPTION_UNPROTECT] = {"unprotect", SHAPE_LIST, "PATH", value_check_path,
                          .only_for = "run,diff,apply", .help = "lift the protection of a path"},
    [OPTION_SEARCH_DEPTH] = {"search-depth", SHAPE_SINGLE, "N", value_check_depth,
                             .only_for = "run,diff,apply", .fallback = "3",
                             .help = "folder levels searched for protected names"},
    [OPTION_UNIX_SOCKET] = {"unix-socket", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                            .help = "let the jail use a socket or FIFO of the host"},
    [OPTION_SSH_AGENT] = {"ssh-agent", SHAPE_FLAG, .only_for = "run",
                          .help = "let the jail use your ssh agent"},
    [OPTION_OVERLAY] = {"overlay", SHAPE_FLAG, .only_for = "run",
                        .help = "hold changes to the workspace back, for diff and apply"},
    [OPTION_FRESH_HOME] = {"fresh-home", SHAPE_FLAG, .only_for = "run",
                           .help = "use a throwaway layer over the home folder"},
    [OPTION_TIMEOUT] = {"timeout", SHAPE_SINGLE, "SECONDS", value_check_decimal, .only_for = "run",
                        .section = "Limits", .help = "then send TERM, and KILL 2 s later"},
    [OPTION_MEMORY] = {"memory", SHAPE_SINGLE, "SIZE", value_check_size, .only_for = "run",
                       .help = "such as 512M or 2G"},
    [OPTION_CPUS] = {"cpus", SHAPE_SINGLE, "N", value_check_decimal, .only_for = "run",
                     .help = "such as 2 or 0.5"},
    [OPTION_PIDS] = {"pids", SHAPE_SINGLE, "N", value_check_count, .only_for = "run",
                     .help = "processes and threads at once"},
    [OPTION_LEVEL] = {"level", SHAPE_SINGLE, "LEVEL", value_check_level, .fallback = "standard",
                      .section = "General", .help = "permissive, standard or paranoid"},
    [OPTION_ENV] = {"env", SHAPE_LIST, "VAR[=VALUE]", value_check_assignment, .only_for = "run",
                    .help = "pass or set a variable"},
    [OPTION_UNSET] = {"unset", SHAPE_WORDS, "VAR", value_check_variable, .only_for = "run",
                      .help = "keep a variable from the jail"},
    [OPTION_AUDIT_LOG] = {"audit-log", SHAPE_SINGLE, "FILE", value_check_path,
                          .help = "write the audit log to this file"},
    [OPTION_FAIL_ON_DENY] = {"fail-on-deny", SHAPE_OPTIONAL, "net,file", value_check_denial_kinds,
                             .fallback = "net,file", .only_for = "run",
                             .help = "turn success into exit 123 if anything was denied"},
    [OPTION_QUIET] = {"quiet", SHAPE_FLAG, .help = "print no summary of what was blocked"},
    [OPTION_JSON] = {"json", SHAPE_FLAG, .only_for = "diff",
                     .help = "print a line of JSON for each change"},
    [OPTION_FORCE] = {"force", SHAPE_FLAG, .only_for = "apply",
                      .help = "overwrite files that also changed on the host"},
    [OPTION_HOME] = {"home", SHAPE_FLAG, .only_for = "discard",
                     .help = "empty the project's home layer instead"},
    [OPTION_YES] = {"yes", SHAPE_FLAG, .only_for = "apply,discard", .help = "do not ask"},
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
