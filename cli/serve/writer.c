#include "cli/serve/writer.h"

#include "base/system.h"
#include "cli/serve/encoding.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

enum {
    FULL_BYTES = 1 << 20,
    MOST_BYTES = 512 << 20, /* both streams of one result, with each byte spelt as six */
};

static const struct {
    int code;
    const char *kind;
} faults[] = {
    [FAULT_REFUSED] = {-32000, "refused"},
    [FAULT_PARSE] = {-32700, "parse"},
    [FAULT_REQUEST] = {-32600, "request"},
    [FAULT_METHOD] = {-32601, "method"},
    [FAULT_PARAMS] = {-32602, "params"},
    [FAULT_INTERNAL] = {-32603, "internal"},
    [FAULT_FILE] = {-32001, "file"},
    [FAULT_LIMIT] = {-32002, "limit"},
    [FAULT_UNAVAILABLE] = {-32003, "unavailable"},
    [FAULT_BUSY] = {-32004, "busy"},
    [FAULT_ENDED] = {-32005, "ended"},
    [FAULT_CANCELLED] = {-32800, "cancelled"},
};

/* A terminal stays blocking, since the shell shares its flags. */
void writer_open(struct writer *writer)
{
    *writer =
        (struct writer){.unsent.limit = MOST_BYTES,
                        .old_flags = isatty(STDOUT_FILENO) ? -1 : fcntl(STDOUT_FILENO, F_GETFL)};
    if (writer->old_flags >= 0)
        fcntl(STDOUT_FILENO, F_SETFL, writer->old_flags | O_NONBLOCK);
}

static int add_piece(const char *bytes, size_t length, void *unsent)
{
    buffer_add(unsent, bytes, length);
    return ((struct buffer *)unsent)->failed ? -1 : 0;
}

/* Adds all of the line or nothing. */
static bool add_message(struct writer *writer, json_t *message)
{
    struct buffer *unsent = &writer->unsent;
    uint32_t before = (uint32_t)buffer_length(unsent);
    bool is_added =
        message &&
        !json_dump_callback(message, add_piece, unsent, JSON_COMPACT | JSON_ENSURE_ASCII) &&
        !add_piece("\n", 1, unsent);
    json_decref(message);
    if (!is_added) {
        unsent->end = unsent->start + before;
        unsent->failed = false;
    }
    return is_added;
}

/* A client that can be told nothing would wait for ever, so the jail ends instead. */
static void add_or_give_up(struct writer *writer, json_t *message)
{
    if (add_message(writer, message) || writer->has_failed)
        return;
    notice("out of memory");
    writer->has_failed = writer->has_lost_output = true;
}

void writer_answer(struct writer *writer, json_t *id, json_t *result)
{
    if (!id)
        json_decref(result);
    else if (!add_message(writer,
                          json_pack("{s:s,s:O,s:o}", "jsonrpc", "2.0", "id", id, "result", result)))
        writer_refuse(writer, id, FAULT_INTERNAL, "out of memory", NULL);
}

void writer_refuse(struct writer *writer, json_t *id, enum fault fault, const char *message,
                   json_t *data)
{
    json_auto_t *all = json_pack("{s:s}", "kind", faults[fault].kind);
    json_object_update_new(all, data);
    if (id)
        add_or_give_up(writer, json_pack("{s:s,s:O,s:{s:i,s:o,s:O}}", "jsonrpc", "2.0", "id", id,
                                         "error", "code", faults[fault].code, "message",
                                         encoding_to_text(span_of(message)), "data", all));
}

void writer_notify(struct writer *writer, const char *method, json_t *params)
{
    add_or_give_up(
        writer, json_pack("{s:s,s:s,s:o}", "jsonrpc", "2.0", "method", method, "params", params));
}

bool writer_is_full(const struct writer *writer)
{
    return buffer_length(&writer->unsent) >= FULL_BYTES;
}

void writer_flush(struct writer *writer)
{
    struct span unsent = buffer_span(&writer->unsent);
    if (!unsent.length || writer->has_failed)
        return;
    ssize_t written = write(STDOUT_FILENO, unsent.data, unsent.length);
    if (written >= 0) {
        buffer_consume(&writer->unsent, (size_t)written);
    } else if (errno != EAGAIN && errno != EINTR) {
        writer->has_failed = true;
        writer->has_lost_output = errno != EPIPE && errno != ECONNRESET;
        if (writer->has_lost_output)
            notice("cannot write the output: %s", strerror(errno));
    }
}

void writer_close(struct writer *writer, int patience_ms)
{
    while (buffer_length(&writer->unsent) && !writer->has_failed &&
           poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, patience_ms) > 0)
        writer_flush(writer);
    if (buffer_length(&writer->unsent) && !writer->has_failed)
        notice("the last %zu bytes of output were not read", buffer_length(&writer->unsent));
    if (writer->old_flags >= 0)
        fcntl(STDOUT_FILENO, F_SETFL, writer->old_flags);
    buffer_clear(&writer->unsent);
}
