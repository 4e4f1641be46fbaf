#include "cli/serve/server.h"

#include "cli/serve/params.h"

#include <string.h>

enum {
    MOST_UNSENT_INPUT = 64 << 20,
    MOST_DENIALS_WHILE_FULL = 256,
    MOST_SEEN_DENIALS = 100,
};

bool server_acknowledge(struct server *server, const struct request *request)
{
    writer_answer(&server->writer, request->id, json_object());
    return true;
}

/* Where the supervisor knows no calls, a denial is a command's only if that runs alone. */
static void attribute_denial(const struct server *server, json_t *denial)
{
    struct served_call *served = TAILQ_FIRST(&server->calls);
    if (!server->jail.lacks_calls || server->call_count != 1)
        return;
    if (!served->seen_denials)
        served->seen_denials = json_array();
    if (json_array_size(served->seen_denials) < MOST_SEEN_DENIALS)
        json_array_append_new(served->seen_denials, json_copy(denial));
}

/* The jail can cause them without end, so a client that is behind gets only their number. */
static void notify_denial(struct server *server, json_t *denial)
{
    server->dropped_denials += (uint64_t)json_integer_value(json_object_get(denial, "dropped"));
    json_object_del(denial, "dropped");
    attribute_denial(server, denial);
    if (!writer_is_full(&server->writer))
        server->denials_while_full = 0;
    if (server->denials_while_full == MOST_DENIALS_WHILE_FULL) {
        server->dropped_denials++;
        return;
    }
    server->denials_while_full++;
    if (server->dropped_denials)
        json_object_set_new(denial, "dropped", json_integer((json_int_t)server->dropped_denials));
    server->dropped_denials = 0;
    writer_notify(&server->writer, "denial", json_incref(denial));
}

static void hear_event(void *context, const char *kind, json_t *event)
{
    struct server *server = context;
    if (!strcmp(kind, "denial"))
        notify_denial(server, event);
    else
        writer_notify(&server->writer, kind, json_incref(event));
}

struct event_listener server_listener(struct server *server)
{
    return (struct event_listener){hear_event, server};
}

bool server_check_input_room(const struct server *server, struct request *request, size_t more)
{
    const struct served_call *served;
    TAILQ_FOREACH (served, &server->calls, link)
        more += buffer_length(&served->input.unsent);
    return more <= MOST_UNSENT_INPUT ||
           request_fail(request, FAULT_LIMIT, "commands may have at most %d MiB of unread input",
                        MOST_UNSENT_INPUT >> 20);
}

/* It is a path of the jail, so only the jail may resolve it. */
static bool locate_directory(const struct project *project, struct request *request,
                             char directory[PATH_MAX])
{
    const char *given = params_text(request, "cwd");
    bool is_absolute = given[0] == '/';
    return text_format(directory, PATH_MAX, "%s%s%s", is_absolute ? "" : project->directory,
                       is_absolute ? "" : "/", given) ||
           request_fail(request, FAULT_PARAMS, "cwd is too long");
}

static bool check_room(const struct server *server, struct request *request,
                       const struct served_call *served)
{
    return (server->call_count < SERVER_MOST_CALLS ||
            request_fail(request, FAULT_LIMIT, "at most %d commands and file methods run at once",
                         SERVER_MOST_CALLS)) &&
           server_check_input_room(server, request, buffer_length(&served->input.unsent));
}

bool server_start_call(struct server *server, struct request *request, struct served_call *served,
                       struct call_order order)
{
    char directory[PATH_MAX];
    order.project = &server->invocation->project;
    order.needs_directory = params_text(request, "cwd");
    order.directory = order.needs_directory ? directory : NULL;
    json_auto_t *narrowings =
        check_room(server, request, served) &&
                (!order.needs_directory || locate_directory(order.project, request, directory))
            ? scopes_narrowings_for(&server->scopes, request, server->jail.lacks_narrowing)
            : NULL;
    if (!narrowings) {
        served_call_free(served);
        return false;
    }
    order.narrowings = narrowings;
    served->id = served->process ? NULL : json_incref(request->id);
    /* What has come so far is not this command's. */
    if (server->jail.lacks_calls)
        served_jail_read_events(&server->jail, server_listener(server));
    TAILQ_INSERT_TAIL(&server->calls, served, link);
    server->call_count++;
    served_call_start(served, &server->jail, &order);
    return true;
}

void server_drop_call(struct server *server, struct served_call *served)
{
    TAILQ_REMOVE(&server->calls, served, link);
    server->call_count--;
    served_call_free(served);
}
