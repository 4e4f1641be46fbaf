#include "cli/serve/policy_methods.h"

#include "base/fd.h"
#include "cli/serve/encoding.h"
#include "cli/serve/params.h"
#include "supervisor/control/socket.h"

enum {
    PROTOCOL_VERSION = 1,
    MOST_RULE_BYTES = 100 * 1024, /* they travel in one packet, so that all apply or none */
};

static bool check_jailed(const struct server *server, struct request *request)
{
    return !server->jail.is_unconfined ||
           request_fail(request, FAULT_UNAVAILABLE, "%s is not available without a jail",
                        request->method);
}

/* Releases `order`. */
static bool order_and_acknowledge(struct server *server, struct request *request, json_t *order)
{
    json_auto_t *owned = order;
    json_auto_t *reply = (order || request_fail_memory(request)) && check_jailed(server, request)
                             ? served_jail_ask(&server->jail, json_incref(owned), &request->err)
                             : NULL;
    return reply && server_acknowledge(server, request);
}

bool method_add_rules(struct server *server, struct request *request)
{
    AUTO_BUFFER struct buffer rules = {.limit = MOST_RULE_BYTES};
    json_t *given = params_get(request, "rules");
    for (size_t i = 0; i < json_array_size(given); i++) {
        buffer_add_text(&rules, i ? "," : "");
        buffer_add_text(&rules, json_string_value(json_array_get(given, i)));
    }
    if (rules.failed)
        return request_fail(request, FAULT_LIMIT, "one request may add at most %d KiB of rules",
                            MOST_RULE_BYTES >> 10);
    if (!json_array_size(given))
        return server_acknowledge(server, request);
    return order_and_acknowledge(server, request,
                                 json_pack("{s:s,s:s%}", "op", request->method, "value",
                                           buffer_span(&rules).data, buffer_length(&rules)));
}

/* A late answer must not go to a later question about the same host. */
static bool check_waiting(struct server *server, struct request *request)
{
    json_auto_t *status =
        served_jail_ask(&server->jail, json_pack("{s:s}", "op", "status"), &request->err);
    json_t *questions = json_object_get(status, "questions");
    for (size_t i = 0; i < json_array_size(questions); i++) {
        json_t *question = json_array_get(questions, i);
        if (json_equal(json_object_get(question, "id"), params_get(request, "id")) &&
            json_equal(json_object_get(question, "host"), params_get(request, "host")))
            return true;
    }
    return status && fail(&request->err, "no question about %.256s with that id is waiting",
                          params_text(request, "host"));
}

bool method_answer(struct server *server, struct request *request)
{
    if (params_get(request, "id") &&
        !(check_jailed(server, request) && check_waiting(server, request)))
        return false;
    return order_and_acknowledge(server, request,
                                 json_pack("{s:s,s:O,s:O}", "op", "answer", "host",
                                           params_get(request, "host"), "value",
                                           params_get(request, "answer")));
}

static bool add_reply(struct server *server, struct request *request, const char *op,
                      json_t *status)
{
    json_auto_t *reply =
        served_jail_ask(&server->jail, json_pack("{s:s}", "op", op), &request->err);
    json_object_del(reply, "ok");
    return reply &&
           (json_object_update_missing(status, reply) == 0 || request_fail_memory(request));
}

bool method_status(struct server *server, struct request *request)
{
    const struct config *config = &server->invocation->config;
    const struct project *project = &server->invocation->project;
    bool is_jailed = !server->jail.is_unconfined;
    json_auto_t *status = json_pack("{s:i,s:s,s:s,s:b,s:o,s:o,s:b,s:I}", "protocol",
                                    PROTOCOL_VERSION, "version", SANDY_VERSION, "level",
                                    is_jailed ? config_value(config, OPTION_LEVEL) : "unconfined",
                                    "overlay", config_flag(config, OPTION_OVERLAY), "directory",
                                    encoding_to_text(span_of(project->directory)), "workspace",
                                    encoding_to_text(span_of(project->workspace)), "jailed",
                                    is_jailed, "calls", (json_int_t)server->call_count);
    if (is_jailed && !(add_reply(server, request, "status", status) &&
                       add_reply(server, request, "rules", status)))
        return false;
    writer_answer(&server->writer, request->id, json_incref(status));
    return true;
}

static bool check_within_parents(const struct server *server, json_t *narrowings, struct error *err)
{
    const struct project *project = &server->invocation->project;
    AUTO_CLOSE int control = control_connect(project, server->jail.name, err);
    return control >= 0 && call_check_narrowings(control, narrowings, project, err);
}

bool method_delegate(struct server *server, struct request *request)
{
    json_auto_t *narrowings =
        scopes_narrowings_for(&server->scopes, request, server->jail.lacks_narrowing);
    if (!narrowings ||
        (json_array_size(narrowings) && !check_within_parents(server, narrowings, &request->err)))
        return false;
    uint64_t number = scopes_add(&server->scopes, request, narrowings);
    if (number)
        writer_answer(&server->writer, request->id,
                      json_pack("{s:I}", "scope", (json_int_t)number));
    return number;
}

bool method_release(struct server *server, struct request *request)
{
    return scopes_remove(&server->scopes, request) && server_acknowledge(server, request);
}
