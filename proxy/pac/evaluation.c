#include "proxy/pac/evaluation.h"

#include "base/fd.h"

enum {
    MOST_LOOKUPS = 64,
    MOST_OWN_ADDRESSES = 32,
};

/* No path: a tunnel has none, and one answer then serves all requests to a host. */
static void write_target(const struct pac_question *question, struct buffer *out)
{
    struct endpoint site = question->target;
    bool is_http = question->is_plain_http || site.port == HTTP_PORT;
    char authority[ENDPOINT_TEXT_SIZE];
    if (site.port == (is_http ? HTTP_PORT : HTTPS_PORT))
        site.port = 0;
    buffer_format(out, "%s://%s/\n%s\n", is_http ? "http" : "https",
                  endpoint_format(&site, authority), site.host.name);
}

static void write_address(const struct ip *address, struct buffer *out)
{
    char text[IP_TEXT_SIZE];
    buffer_format(out, "%s;", ip_format(address, text));
}

/* The preferred one comes first, unless the machine has lost it. */
static void write_own_addresses(struct proxy *proxy, const struct ip *preferred, struct buffer *out)
{
    const struct own_addresses *own = interfaces_current(&proxy->interfaces, uv_now(proxy->loop));
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; own && i < own->count; i++)
            if (!ip_is_loopback(&own->items[i]) && ip_equals(&own->items[i], preferred) == !pass &&
                count++ < MOST_OWN_ADDRESSES)
                write_address(&own->items[i], out);
    buffer_add_u8(out, '\n');
}

bool pac_evaluation_start(struct pac_evaluation *evaluation, struct proxy *proxy,
                          const struct pac_question *question, struct waker waker)
{
    int ends[2];
    if (!system_socket_pair(SOCK_STREAM, ends))
        return false;
    AUTO_CLOSE int own = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    *evaluation = (struct pac_evaluation){.proxy = proxy};
    if (fcntl(own, F_SETFL, O_NONBLOCK) < 0 ||
        !fd_send_packet(proxy->settings.pac->starter, "", 1, theirs) ||
        !(evaluation->stream = stream_open(proxy->loop, fd_take(&own), waker)))
        return false;
    struct buffer *out = &evaluation->stream->out;
    out->limit = 2 * PAC_MOST_SCRIPT_BYTES;
    write_target(question, out);
    write_own_addresses(proxy, &question->own_address, out);
    buffer_format(out, "%zu\n", question->script.length);
    buffer_add_span(out, question->script);
    return true;
}

/* The ceiling bounds the jail's hosts, not the names by which a script tells where it runs. */
static bool is_denied(const struct policy *policy, const struct endpoint *asked)
{
    struct judgement judgement = policy_judge(policy, asked);
    return judgement.ruling == RULING_DENIED && judgement.rule != &network_ceiling_origin;
}

/* A name that a deny rule matches reaches no name server, even if the script has it from itself. */
static void look_up(struct pac_evaluation *evaluation, struct span name)
{
    struct proxy *proxy = evaluation->proxy;
    struct endpoint asked = {0};
    evaluation->owes_addresses = true;
    evaluation->lookup.answer.count = 0;
    if (host_parse(name, &asked.host, &(struct error){0}) &&
        (host_is_address(&asked.host) || !is_denied(proxy->settings.policy, &asked)))
        resolver_find(proxy->resolver, &asked.host, &evaluation->lookup, evaluation->stream->waker);
}

static void write_addresses(struct pac_evaluation *evaluation)
{
    const struct answer *found = &evaluation->lookup.answer;
    for (size_t i = 0; i < found->count; i++)
        write_address(&found->addresses[i], &evaluation->stream->out);
    buffer_add_u8(&evaluation->stream->out, '\n');
    evaluation->owes_addresses = false;
}

/* True if it was the last line. */
static bool use_line(struct pac_evaluation *evaluation, struct span line, struct pac_answer *answer)
{
    struct span text = span_from(line, 1);
    char shown[sizeof answer->problem - 16];
    if (line.data[0] == PAC_LINE_RESULT)
        pac_answer_parse(text, answer);
    else if (line.data[0] != PAC_LINE_LOOKUP)
        pac_answer_fail(answer, "failed: %s",
                        text_escape(shown, sizeof shown, text.data, text.length));
    else if (++evaluation->lookups > MOST_LOOKUPS)
        pac_answer_fail(answer, "looks up more than %d names", MOST_LOOKUPS);
    else
        look_up(evaluation, text);
    return !evaluation->owes_addresses;
}

bool pac_evaluation_step(struct pac_evaluation *evaluation, struct pac_answer *answer)
{
    struct stream *stream = evaluation->stream;
    enum io result = IO_DONE;
    while (result == IO_DONE && !evaluation->lookup.waiting) {
        if (evaluation->owes_addresses)
            write_addresses(evaluation);
        stream_flush(stream); /* a process that has stopped reading may have said why */
        struct span in = buffer_span(&stream->in);
        struct span line = {in.data, span_find(in, "\n")};
        if (line.length == in.length)
            result = in.length < PAC_LINE_SIZE ? stream_fill(stream) : IO_READ_ERROR;
        else if (use_line(evaluation, line, answer))
            return true;
        else
            buffer_consume(&stream->in, line.length + 1);
    }
    stream_watch(stream);
    if (result == IO_DONE || result == IO_WAIT)
        return false;
    pac_answer_fail(answer, "failed: its process ended without an answer");
    return true;
}

void pac_evaluation_clear(struct pac_evaluation *evaluation)
{
    lookup_cancel(&evaluation->lookup);
    stream_close(&evaluation->stream);
}
