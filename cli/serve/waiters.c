#include "cli/serve/waiters.h"

enum {
    MOST_WAITERS = 4096
};

bool waiters_check_room(const struct server *server, struct request *request)
{
    return server->waiter_count < MOST_WAITERS ||
           request_fail(request, FAULT_LIMIT, "at most %d wait and send requests may be pending",
                        MOST_WAITERS);
}

bool waiters_add(struct server *server, struct request *request, const struct served_call *served,
                 uint64_t input_offset)
{
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter)
        return request_fail_memory(request);
    *waiter = (struct waiter){
        .id = json_incref(request->id), .served = served, .input_offset = input_offset};
    TAILQ_INSERT_TAIL(&server->waiters, waiter, link);
    server->waiter_count++;
    return true;
}

static void drop(struct server *server, struct waiter *waiter)
{
    TAILQ_REMOVE(&server->waiters, waiter, link);
    server->waiter_count--;
    json_decref(waiter->id);
    free(waiter);
}

static bool answer(struct writer *writer, const struct waiter *waiter, json_t *result)
{
    const struct served_call_input *input = &waiter->served->input;
    if (!waiter->input_offset && result)
        writer_answer(writer, waiter->id, json_incref(result));
    else if (waiter->input_offset && input->taken >= waiter->input_offset)
        writer_answer(writer, waiter->id, json_object());
    else if (waiter->input_offset && (result || input->is_broken))
        writer_refuse(writer, waiter->id, FAULT_REFUSED,
                      "the command has closed its input, and not taken all of the data", NULL);
    else
        return false;
    return true;
}

void waiters_review(struct server *server, const struct served_call *served, json_t *result)
{
    for (struct waiter *waiter = TAILQ_FIRST(&server->waiters), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (waiter->served == served && answer(&server->writer, waiter, result))
            drop(server, waiter);
    }
}

bool waiters_refuse(struct server *server, json_t *id, enum fault fault, const char *message)
{
    size_t before = server->waiter_count;
    for (struct waiter *waiter = TAILQ_FIRST(&server->waiters), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (id && !json_equal(id, waiter->id))
            continue;
        writer_refuse(&server->writer, waiter->id, fault, message, NULL);
        drop(server, waiter);
    }
    return server->waiter_count < before;
}
