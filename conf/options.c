#include "conf/options.h"

#include "conf/command_rule.h"
#include "conf/values.h"

const struct option option_table[OPTION_COUNT] = {
    [OPTION_ALLOW] = {"allow", SHAPE_WORDS, "RULES", value_check_rule, .only_for = "run,proxy,exec",
                      .variable = "SANDY_ALLOWED_DOMAINS", .section = "Network",
                      .key = "network.allowedDomains", .is_live = true,
                      .help = "destinations that may be reached"},
    [OPTION_DENY] = {"deny", SHAPE_WORDS, "RULES", value_check_rule, .only_for = "run,proxy,exec",
                     .variable = "SANDY_DENIED_DOMAINS", .key = "network.deniedDomains",
                     .is_live = true, .help = "destinations to refuse even if allowed"},
    [OPTION_NO_NETWORK] = {"no-network", SHAPE_FLAG, .only_for = "exec",
                           .help = "no destination, host port or granted socket"},
    [OPTION_ALLOW_PRIVATE] = {"allow-private", SHAPE_WORDS, "CIDR|NAME", value_check_private_rule,
                              .key = "network.allowPrivate", .is_live = true,
                              .help = "let allowed names lead to these private addresses"},
    [OPTION_ASK] = {"ask", SHAPE_FLAG, .only_for = "run", .key = "network.ask", .is_live = true,
                    .help = "hold unlisted hosts and denied commands for `sandy-net ask`"},
    [OPTION_GROUP] = {"group", SHAPE_PAIRS, NULL, value_check_group, .only_for = "",
                      .key = "groups", .is_live = true,
                      .help = "lists of rules, to be used as @NAME"},
    [OPTION_DENY_REASON] = {"deny-reason", SHAPE_PAIRS, .only_for = "",
                            .key = "network.deniedDomainReasons", .is_live = true,
                            .help = "for each deny rule, a message for its refusals"},
    [OPTION_CONNECT_TIMEOUT] = {"connect-timeout", SHAPE_SINGLE, "SECONDS", value_check_decimal,
                                .fallback = "30", .key = "network.connectTimeout", .is_live = true,
                                .help = "time to look up and reach a host"},
    [OPTION_HOST_PORT] = {"host-port", SHAPE_WORDS, "N", value_check_port, .only_for = "run",
                          .key = "network.hostPorts",
                          .help = "show the host's localhost:N at localhost:N in the jail"},
    [OPTION_PUBLISH] = {"publish", SHAPE_WORDS, "N[:JAILPORT]", value_check_port_pair,
                        .only_for = "run", .key = "network.publish",
                        .help = "show a server in the jail at the host's localhost:N"},
    [OPTION_TRUSTD] = {"trustd", SHAPE_FLAG, .only_for = "run", .key = "network.trustd",
                       .help = "macOS: allow trustd, which can get round the proxy"},
    [OPTION_LISTEN] = {"listen", SHAPE_SINGLE, "[ADDR:]PORT", value_check_listen,
                       .only_for = "proxy", .fallback = "127.0.0.1:3128", .key = "proxy.listen",
                       .help = "where to listen"},
    [OPTION_TOKEN] = {"token", SHAPE_SINGLE, "TOKEN", value_check_token, .only_for = "proxy",
                      .variable = "SANDY_PROXY_TOKEN", .is_secret = true, .key = "proxy.token",
                      .help = "the password that clients must give"},
    [OPTION_UPSTREAM_PROXY] = {"upstream-proxy", SHAPE_SINGLE, "URL|none", value_check_parent,
                               .variable = "SANDY_UPSTREAM_PROXY",
                               .only_for = "run,proxy,reload,doctor", .is_secret = true,
                               .section = "Chaining", .key = "network.upstreamProxy",
                               .is_live = true,
                               .help = "the parent proxy, instead of $HTTPS_PROXY and its kin"},
    [OPTION_UPSTREAM_HTTP] = {"upstream-http", SHAPE_SINGLE, NULL, value_check_parent,
                              .only_for = "", .is_secret = true, .key = "network.parentProxy.http",
                              .is_live = true, .help = "the parent proxy for plain HTTP"},
    [OPTION_UPSTREAM_HTTPS] = {"upstream-https", SHAPE_SINGLE, NULL, value_check_parent,
                               .only_for = "", .is_secret = true,
                               .key = "network.parentProxy.https", .is_live = true,
                               .help = "the parent proxy for tunnels"},
    [OPTION_UPSTREAM_PAC] = {"upstream-pac", SHAPE_SINGLE, "URL|FILE", value_check_pac,
                             .only_for = "run,proxy,doctor", .key = "network.upstreamPac",
                             .help = "a PAC file that chooses the parent proxy, or none"},
    [OPTION_NO_PROXY] = {"no-proxy", SHAPE_WORDS, "LIST", .key = "network.noProxy", .is_live = true,
                         .help = "hosts to reach directly, instead of $NO_PROXY"},
    [OPTION_UPSTREAM_CA] = {"upstream-ca", SHAPE_LIST, "PATH", value_check_path,
                            .key = "network.upstreamCa", .is_live = true, .may_stand_alone = true,
                            .help = "a file or folder of more CAs to trust"},
    [OPTION_EXTRA_CA] = {"extra-ca", SHAPE_LIST, NULL, value_check_path, .only_for = ""},
    [OPTION_INSPECT] = {"inspect", SHAPE_FLAG, .section = "Inspection", .key = "network.inspect",
                        .help = "look inside TLS, and log each request"},
    [OPTION_NO_INSPECT] = {"no-inspect", SHAPE_WORDS, "RULES", value_check_rule,
                           .key = "network.noInspect", .is_live = true,
                           .help = "leave the TLS of these hosts alone"},
    [OPTION_CA_CERT] = {"ca-cert", SHAPE_SINGLE, "FILE", value_check_path, .key = "network.caCert",
                        .help = "inspect with this CA; its chain may follow it"},
    [OPTION_CA_KEY] = {"ca-key", SHAPE_SINGLE, "FILE", value_check_path, .key = "network.caKey",
                       .help = "the key of that CA, which the jail never sees"},
    [OPTION_ALLOW_REQUEST] = {"allow-request", SHAPE_LIST, "RULE", value_check_request_rule,
                              .key = "network.allowRequests", .is_live = true,
                              .help = "allow requests, as in 'GET,HEAD api.test/repos/**'"},
    [OPTION_DENY_REQUEST] = {"deny-request", SHAPE_LIST, "RULE", value_check_request_rule,
                             .key = "network.denyRequests", .is_live = true,
                             .help = "refuse requests even if they are allowed"},
    [OPTION_REFUSE_OPAQUE] = {"refuse-opaque", SHAPE_FLAG, .only_for = "",
                              .key = "network.refuseOpaqueTunnels", .is_live = true,
                              .help = "inspect, and refuse what is not HTTP"},
    [OPTION_STRIP_FIELD] = {"strip-header", SHAPE_WORDS, NULL, value_check_stripped_field,
                            .only_for = "", .key = "network.stripResponseHeaders", .is_live = true,
                            .help = "inspect, and remove these headers from responses"},
    [OPTION_SECRET] = {"secret", SHAPE_LIST, "VAR=RULES", value_check_secret, .only_for = "run",
                       .key = "secrets.hosts",
                       .help = "give the jail a stand-in, and these hosts the real value"},
    [OPTION_SECRET_FILE] = {"secret-file", SHAPE_LIST, "VAR=FILE", value_check_secret_source,
                            .only_for = "run", .key = "secrets.files",
                            .help = "take a secret's value from a file, and hide the file"},
    [OPTION_SECRET_COMMAND] = {"secret-command", SHAPE_LIST, "VAR=CMD", value_check_secret_source,
                               .only_for = "run", .key = "secrets.commands",
                               .help = "take it from a shell command, run outside the jail"},
    [OPTION_AUTO_SECRETS] = {"auto-secrets", SHAPE_FLAG, .only_for = "run", .key = "secrets.auto",
                             .help = "make secrets of well-known tokens, and those in ~/.npmrc"},
    [OPTION_WRITE] = {"write", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                      .section = "Files", .key = "filesystem.write",
                      .help = "make a path writable"},
    [OPTION_KEEP_WRITABLE] = {"write", SHAPE_LIST, "PATH", value_check_path, .only_for = "exec",
                              .help = "keep only this of the jail's writable paths"},
    [OPTION_READ_ONLY] = {"read-only", SHAPE_FLAG, .only_for = "run,exec",
                          .key = "filesystem.readOnly",
                          .help = "make the workspace read-only, except for --write"},
    [OPTION_WRITE_IF_PRESENT] = {"write-if-present", SHAPE_LIST, NULL, value_check_path,
                                 .only_for = ""},
    [OPTION_ONLY_LISTED_WRITES] = {"only-listed-writes", SHAPE_FLAG, .only_for = ""},
    [OPTION_REOPEN] = {"reopen", SHAPE_LIST, NULL, value_check_path, .only_for = "",
                       .key = "filesystem.allowRead",
                       .help = "make part of a hidden tree readable again"},
    [OPTION_READ] = {"read", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                     .key = "filesystem.read", .help = "make a path readable, and read-only"},
    [OPTION_HIDE] = {"hide", SHAPE_LIST, "PATH", value_check_path, .only_for = "run,exec",
                     .key = "filesystem.denyRead", .help = "show a path as empty"},
    [OPTION_PROTECT] = {"protect", SHAPE_LIST, "PATH", value_check_path,
                        .only_for = "run,exec,diff,apply", .key = "filesystem.denyWrite",
                        .help = "keep a path unchanged, whatever --write says"},
    [OPTION_HOLD] = {"hold", SHAPE_LIST, "PATH", value_check_path, .only_for = "run,diff,apply",
                     .key = "filesystem.hold",
                     .help = "keep changes to a path in the jail until `apply`"},
    [OPTION_UNPROTECT] = {"unprotect", SHAPE_LIST, "PATH", value_check_path,
                          .only_for = "run,diff,apply", .key = "filesystem.unprotect",
                          .help = "lift the protection of a path"},
    [OPTION_SEARCH_DEPTH] = {"search-depth", SHAPE_SINGLE, "N", value_check_depth,
                             .only_for = "run,diff,apply", .fallback = "3",
                             .key = "mandatoryDenySearchDepth",
                             .help = "folder levels searched for protected names"},
    [OPTION_UNIX_SOCKET] = {"unix-socket", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                            .key = "network.allowUnixSockets",
                            .help = "let the jail use a socket or FIFO of the host"},
    [OPTION_SSH_AGENT] = {"ssh-agent", SHAPE_FLAG, .only_for = "run", .key = "network.sshAgent",
                          .help = "let the jail use your ssh agent and public keys"},
    [OPTION_OVERLAY] = {"overlay", SHAPE_FLAG, .only_for = "run", .key = "filesystem.overlay",
                        .help = "hold changes to the workspace back, for diff and apply"},
    [OPTION_FRESH_HOME] = {"fresh-home", SHAPE_FLAG, .only_for = "run",
                           .key = "filesystem.freshHome",
                           .help = "use a throwaway layer over the home folder"},
    [OPTION_NO_WATCH] = {"no-watch", SHAPE_FLAG, .only_for = "run", .key = "filesystem.noWatch",
                         .help = "write faster, unlogged; only existing files are guarded"},
    [OPTION_ALLOW_NAMESPACES] = {"allow-namespaces", SHAPE_FLAG, .only_for = "run",
                                 .section = "Grants", .key = "allowNamespaces",
                                 .help = "let bubblewrap and other sandboxes run in the jail"},
    [OPTION_DELEGATE] = {"delegate", SHAPE_FLAG, .only_for = "run", .key = "delegate",
                         .help = "let `sandy-net run` start stricter jails in this one"},
    [OPTION_DEVICE] = {"device", SHAPE_LIST, "PATH", value_check_path, .only_for = "run",
                       .key = "filesystem.devices",
                       .help = "let the jail use a device, or those in a folder"},
    [OPTION_GPU] = {"gpu", SHAPE_FLAG, .only_for = "run", .key = "filesystem.gpu",
                    .help = "let the jail compute and render on your GPUs"},
    [OPTION_GPG_AGENT] = {"gpg-agent", SHAPE_FLAG, .only_for = "run", .key = "network.gpgAgent",
                          .help = "let the jail sign and decrypt with your gpg agent"},
    [OPTION_KEEP_FD] = {"keep-fd", SHAPE_WORDS, "N", value_check_count, .only_for = "run",
                        .key = "keepFds", .help = "pass this open descriptor to the command"},
    [OPTION_ALLOW_COMMAND] = {"allow-command", SHAPE_LIST, "RULE", command_rule_check_allowing,
                              .only_for = "run,exec", .section = "Commands", .key = "allowCommands",
                              .help = "let only such programs run, as in git or 'npm test'"},
    [OPTION_DENY_COMMAND] = {"deny-command", SHAPE_LIST, "RULE", command_rule_check_denying,
                             .only_for = "run,exec", .key = "denyCommands",
                             .help = "refuse a command, as in 'git push' or @dangerous"},
    [OPTION_TIMEOUT] = {"timeout", SHAPE_SINGLE, "SECONDS", value_check_decimal,
                        .only_for = "run,exec", .section = "Limits", .key = "limits.timeout",
                        .help = "then send TERM, and KILL 2 s later"},
    [OPTION_MEMORY] = {"memory", SHAPE_SINGLE, "SIZE", value_check_size, .only_for = "run",
                       .key = "limits.memory", .help = "such as 512M or 2G"},
    [OPTION_CPUS] = {"cpus", SHAPE_SINGLE, "N", value_check_decimal, .only_for = "run",
                     .key = "limits.cpus", .help = "such as 2 or 0.5"},
    [OPTION_PIDS] = {"pids", SHAPE_SINGLE, "N", value_check_count, .only_for = "run",
                     .key = "limits.pids", .help = "processes and threads at once"},
    [OPTION_LEVEL] = {"level", SHAPE_SINGLE, "LEVEL", value_check_level, .fallback = "standard",
                      .section = "General", .key = "level",
                      .help = "permissive, standard, private or paranoid"},
    [OPTION_IF_UNAVAILABLE] = {"if-unavailable", SHAPE_SINGLE, "fail|warn", value_check_fallback,
                               .fallback = "fail", .only_for = "run", .key = "ifUnavailable",
                               .help = "warn runs with no jail if this machine has none"},
    [OPTION_BACKEND] = {"backend", SHAPE_SINGLE, "NAME", value_check_backend, .fallback = "native",
                        .only_for = "run", .key = "backend",
                        .help = "what builds the jail: native, docker, podman or wasi"},
    [OPTION_IMAGE] = {"image", SHAPE_SINGLE, "NAME", value_check_image, .only_for = "run",
                      .key = "image", .help = "the image for --backend docker or podman"},
    [OPTION_AGENT] = {"agent", SHAPE_SINGLE, "NAME", value_check_name, .only_for = "run",
                      .key = "agent", .help = "set up for claude, codex, gemini or opencode"},
    [OPTION_WORKSPACE] = {"workspace", SHAPE_SINGLE, "DIR", value_check_path,
                          .only_for = "run,proxy,init,trust,diff,apply,discard,log,learn,report,"
                                      "exec,stop,allow,deny,publish,host-port,reload,ask",
                          .help = "the project's folder, instead of the repository's root"},
    [OPTION_CONFIG] = {"config", SHAPE_LIST, "FILE", value_check_path,
                       .only_for = "run,proxy,diff,apply", .help = "read settings from a file"},
    [OPTION_CONTROL_FD] = {"control-fd", SHAPE_SINGLE, "N", value_check_count, .only_for = "run",
                           .help = "replace the --config by each JSON line read from N"},
    [OPTION_NAME] = {"name", SHAPE_SINGLE, "NAME", value_check_name, .only_for = "run",
                     .key = "name", .help = "the jail's name, for --jail"},
    [OPTION_DETACH] = {"detach", SHAPE_FLAG, .only_for = "run", .key = "detach",
                       .help = "run in the background, with the output in a file"},
    [OPTION_ENV] = {"env", SHAPE_LIST, "VAR[=VALUE]", value_check_assignment,
                    .only_for = "run,exec", .key = "env", .help = "pass or set a variable"},
    [OPTION_UNSET] = {"unset", SHAPE_WORDS, "VAR", value_check_variable, .only_for = "run,exec",
                      .key = "unset", .help = "keep a variable from the jail"},
    [OPTION_CWD] = {"cwd", SHAPE_SINGLE, "PATH", value_check_path, .only_for = "exec",
                    .help = "the folder in the jail to start in"},
    [OPTION_TTY] = {"tty", SHAPE_FLAG, .only_for = "exec",
                    .help = "give the command a terminal of its own"},
    [OPTION_BACKGROUND] = {"background", SHAPE_FLAG, .only_for = "exec",
                           .help = "return once it has started, and leave it running"},
    [OPTION_RESULT] = {"result", SHAPE_SINGLE, "FILE", value_check_path, .only_for = "exec",
                       .help = "write how it ended, and its denials, as JSON"},
    [OPTION_AUDIT_LOG] = {"audit-log", SHAPE_SINGLE, "FILE", value_check_path,
                          .only_for = "run,proxy,log,learn,report", .key = "auditLog",
                          .help = "the audit log, instead of the project's"},
    [OPTION_LOG_SIZE] = {"log-size", SHAPE_SINGLE, "SIZE", value_check_log_size, .fallback = "64M",
                         .key = "logSize", .help = "rotate the audit log at this size"},
    [OPTION_LOG_KEEP] = {"log-keep", SHAPE_SINGLE, "N", value_check_kept_files, .fallback = "4",
                         .key = "logKeep", .help = "keep this many rotated files"},
    [OPTION_RECORD] = {"record", SHAPE_WORDS, "LIST|none", value_check_record, .only_for = "run",
                       .key = "record", .may_stand_alone = true,
                       .help = "log args and reads, besides programs and changes"},
    [OPTION_FAIL_ON_DENY] = {"fail-on-deny", SHAPE_OPTIONAL, "net,file", value_check_denial_kinds,
                             .fallback = "net,file,exec", .only_for = "run", .key = "failOnDeny",
                             .help = "turn success into exit 123 if anything was denied"},
    [OPTION_QUIET] = {"quiet", SHAPE_FLAG, .only_for = "run,proxy,stop", .key = "quiet",
                      .help = "print no summary of what was blocked"},
    [OPTION_ENVIRONMENT] = {"environment", SHAPE_SINGLE, "KIND", value_check_environment,
                            .only_for = "enter,ssh-config", .fallback = "auto",
                            .section = "Environment", .key = "enter.environment",
                            .help = "auto, nix, devenv, direnv, devcontainer or none"},
    [OPTION_SHELL] = {"shell", SHAPE_SINGLE, "PATH", .only_for = "enter,ssh-config",
                      .key = "enter.shell",
                      .help = "the shell to start in the jail, instead of $SHELL"},
    [OPTION_TOOLS] = {"tools", SHAPE_LIST, "FLAKE|FOLDER", value_check_tools,
                      .only_for = "enter,ssh-config", .key = "enter.tools", .may_stand_alone = true,
                      .help = "your own programs, to come before the project's"},
    [OPTION_REFRESH] = {"refresh", SHAPE_FLAG, .only_for = "enter",
                        .help = "evaluate the environment even if it is cached"},
    [OPTION_LIST] = {"list", SHAPE_FLAG, .only_for = "enter",
                     .help = "show the branches that have a work tree"},
    [OPTION_REMOVE] = {"remove", SHAPE_SINGLE, "BRANCH", .only_for = "enter",
                       .help = "remove its work tree, if no work would be lost"},
    [OPTION_FORCE_REMOVAL] = {"force", SHAPE_FLAG, .only_for = "enter",
                              .help = "with --remove: also if the branch is not merged"},
    [OPTION_STDIO] = {"stdio", SHAPE_FLAG, .only_for = "ssh-config",
                      .help = "serve one connection, as ssh's ProxyCommand"},
    [OPTION_ENTER_FOLDER] = {"enter-folder", SHAPE_SINGLE, .only_for = ""},
    [OPTION_NIX_STORE] = {"nix-store", SHAPE_FLAG, .only_for = ""},
    [OPTION_ALL_PROJECTS] = {"all-projects", SHAPE_FLAG, .only_for = "log,learn,report,ui",
                             .section = "Records", .help = "read the logs of all projects"},
    [OPTION_DENIED] = {"denied", SHAPE_FLAG, .only_for = "log,learn,report,ui",
                       .help = "only what was denied, or would have been"},
    [OPTION_SINCE] = {"since", SHAPE_SINGLE, "TIME", .only_for = "log,learn,report,ui",
                      .help = "nothing before this"},
    [OPTION_UNTIL] = {"until", SHAPE_SINGLE, "TIME", .only_for = "log,learn,report,ui",
                      .help = "nothing after this"},
    [OPTION_HOST] = {"host", SHAPE_WORDS, "GLOB", .only_for = "log,learn,report,ui",
                     .help = "only these hosts"},
    [OPTION_KIND] = {"kind", SHAPE_WORDS, "KIND", value_check_kind,
                     .only_for = "log,learn,report,ui",
                     .help = "only this kind, such as net, file, exec or change"},
    [OPTION_RUN] = {"run", SHAPE_SINGLE, "ID|last", value_check_name,
                    .only_for = "log,learn,report,ui",
                    .help = "only this run; the start of its id will do"},
    [OPTION_LOGGED_JAIL] = {"jail", SHAPE_SINGLE, "NAME", value_check_name,
                            .only_for = "log,learn,report,ui",
                            .help = "only the runs of jails with this name"},
    [OPTION_FOLLOW] = {"follow", SHAPE_FLAG, .only_for = "log", .section = "Options",
                       .help = "wait for more records"},
    [OPTION_SUMMARY] = {"summary", SHAPE_FLAG, .only_for = "log",
                        .help = "count by destination, file, process and program"},
    [OPTION_RUNS] = {"runs", SHAPE_FLAG, .only_for = "log",
                     .help = "list runs, with their status and counts"},
    [OPTION_OCSF] = {"ocsf", SHAPE_FLAG, .only_for = "log",
                     .help = "print OCSF events as lines of JSON, for a SIEM"},
    [OPTION_CSV] = {"csv", SHAPE_FLAG, .only_for = "log", .help = "print CSV"},
    [OPTION_VERIFY] = {"verify", SHAPE_FLAG, .only_for = "log",
                       .help = "check the chains; exit with 1 if one is damaged"},
    [OPTION_SAVE] = {"write", SHAPE_FLAG, .only_for = "learn",
                     .help = "add the rules to .sandy/network.conf, and trust it"},
    [OPTION_OUTPUT] = {"output", SHAPE_SINGLE, "PAGE", value_check_path, .only_for = "report",
                       .help = "the file to write; also -o"},
    [OPTION_PORT] = {"port", SHAPE_SINGLE, "N", value_check_port, .only_for = "ui",
                     .help = "listen on this port, instead of any free one"},
    [OPTION_JAIL] = {"jail", SHAPE_SINGLE, "NAME", value_check_name,
                     .only_for = "exec,stop,allow,deny,publish,host-port,reload,ask",
                     .help = "which jail, unless it is the project's only one"},
    [OPTION_METHOD] = {"method", SHAPE_SINGLE, "METHOD", value_check_method, .only_for = "explain",
                       .fallback = "GET", .help = "of the request that a URL stands for"},
    [OPTION_OS] = {"os", SHAPE_SINGLE, "macos", value_check_os, .only_for = "profile",
                   .help = "the system to print it for"},
    [OPTION_SCHEMA] = {"schema", SHAPE_FLAG, .only_for = "check",
                       .help = "print the JSON Schema of the settings instead"},
    [OPTION_JSON] = {"json", SHAPE_FLAG,
                     .only_for = "diff,check,explain,ps,ask,ca,log,learn,doctor,enter",
                     .help = "print lines of JSON"},
    [OPTION_FORCE] = {"force", SHAPE_FLAG, .only_for = "apply,ca",
                      .help = "replace what is there, even if it has changed"},
    [OPTION_FORCE_PRUNE] = {"force", SHAPE_FLAG, .only_for = "prune",
                            .help = "also if changes are lost, or the disk may be unmounted"},
    [OPTION_HOME] = {"home", SHAPE_FLAG, .only_for = "discard",
                     .help = "empty the project's home layer instead"},
    [OPTION_YES] =
        {"yes", SHAPE_FLAG,
         .only_for =
             "apply,discard,init,trust,stop,allow,deny,publish,host-port,reload,ask,ca,learn,prune,"
             "enter,ssh-config",
         .help = "do not ask"},
};

bool option_is_list(enum option_id id)
{
    return option_table[id].shape == SHAPE_LIST || option_table[id].shape == SHAPE_WORDS;
}

bool option_is_kept_from_log(enum option_id id)
{
    return option_table[id].is_secret || id == OPTION_ENV || id == OPTION_SECRET_COMMAND;
}

bool option_only_restricts(enum option_id id)
{
    return id == OPTION_DENY || id == OPTION_HIDE || id == OPTION_PROTECT || id == OPTION_HOLD ||
           id == OPTION_DENY_COMMAND;
}

bool option_adds_up(enum option_id id)
{
    return option_is_list(id) || option_table[id].shape == SHAPE_PAIRS;
}

bool option_lists_paths(enum option_id id)
{
    return option_is_list(id) && option_table[id].validate == value_check_path;
}

bool option_takes_numbers(enum option_id id)
{
    bool (*validate)(struct span, struct error *) = option_table[id].validate;
    return validate == value_check_decimal || validate == value_check_count ||
           validate == value_check_depth || validate == value_check_port ||
           validate == value_check_port_pair || validate == value_check_size ||
           validate == value_check_listen || validate == value_check_log_size ||
           validate == value_check_kept_files;
}

bool option_find(struct span name, const char *command, enum option_id *id, struct error *err)
{
    for (*id = 0; *id < OPTION_COUNT; ++*id)
        if (span_equals(name, option_table[*id].name) && option_table[*id].only_for &&
            value_lists(option_table[*id].only_for, command))
            return true;
    char typed[64];
    text_escape(typed, sizeof typed, name.data, name.length);
    const char *nearest = NULL;
    size_t least = 4;
    for (*id = 0; *id < OPTION_COUNT; ++*id) {
        if (option_table[*id].only_for && !option_table[*id].only_for[0])
            continue;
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
