#include "base/codec.h"

#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MOST_BYTES = 256 << 20,
    MOST_SHORTAGES = 100, /* in the kernel, while one message is sent */
    SHORTAGE_PAUSE_MS = 10,
};

static const char *take(struct codec *codec, size_t length)
{
    codec->failed |= length > buffer_length(&codec->bytes) - codec->read_at;
    if (codec->failed)
        return NULL;
    codec->read_at += length;
    return buffer_span(&codec->bytes).data + codec->read_at - length;
}

static void put(struct codec *codec, const void *bytes, size_t length)
{
    codec->bytes.limit = MOST_BYTES;
    buffer_add(&codec->bytes, bytes, length);
    codec->failed |= codec->bytes.failed;
}

void codec_bytes(struct codec *codec, void *bytes, size_t length)
{
    const char *source = codec->is_reading ? take(codec, length) : NULL;
    if (!codec->is_reading)
        put(codec, bytes, length);
    else if (source)
        memcpy(bytes, source, length);
    else
        memset(bytes, 0, length);
}

void codec_span(struct codec *codec, struct span *span)
{
    uint32_t length = codec->is_reading ? 0 : (uint32_t)span->length;
    CODEC_VALUE(codec, length);
    if (!codec->is_reading) {
        put(codec, span->data, length);
        put(codec, "", 1);
        return;
    }
    const char *data = take(codec, (size_t)length + 1);
    codec->failed |= !data || data[length];
    *span = codec->failed ? span_of("") : (struct span){data, length};
}

void codec_text(struct codec *codec, const char **text)
{
    uint8_t is_present = !codec->is_reading && *text;
    struct span span = span_of(is_present ? *text : "");
    CODEC_VALUE(codec, is_present);
    if (is_present)
        codec_span(codec, &span);
    if (codec->is_reading)
        *text = is_present ? span.data : NULL;
}

void codec_chars(struct codec *codec, char *text, size_t size)
{
    struct span span = span_of(codec->is_reading ? "" : text);
    codec_span(codec, &span);
    if (codec->is_reading)
        codec->failed |= !text_format(text, size, "%s", span.data);
}

void codec_strings(struct codec *codec, struct strings *list)
{
    size_t count = list->count;
    CODEC_VALUE(codec, count);
    for (size_t i = 0; i < count && !codec->failed; i++) {
        struct span item = span_of(codec->is_reading ? "" : list->items[i]);
        codec_span(codec, &item);
        if (codec->is_reading)
            codec->failed |= !strings_add(list, item.data);
    }
}

void codec_error(struct codec *codec, struct error *err)
{
    CODEC_VALUE(codec, err->code);
    codec_chars(codec, err->text, sizeof err->text);
    if (codec->is_reading && codec->failed)
        error_set(err, "another process of sandy-net has sent a broken message");
}

/* After half a message, both sides would wait for ever. */
static bool abandon(int socket)
{
    int saved = errno;
    shutdown(socket, SHUT_RDWR);
    errno = saved;
    return false;
}

bool codec_send(int socket, const struct codec *codec, int fd)
{
    uint32_t length = (uint32_t)buffer_length(&codec->bytes);
    errno = ENOMEM;
    if (codec->failed || !fd_send_packet(socket, &length, sizeof length, fd))
        return false;
    int shortages = 0;
    for (struct span rest = buffer_span(&codec->bytes); rest.length;) {
        ssize_t sent = send(socket, rest.data, rest.length, MSG_NOSIGNAL);
        if (sent < 0 && (errno == ENOMEM || errno == ENOBUFS) && shortages++ < MOST_SHORTAGES)
            poll(NULL, 0, SHORTAGE_PAUSE_MS);
        else if (sent < 0 && errno != EINTR)
            return abandon(socket);
        rest = span_from(rest, (size_t)LARGER(sent, 0));
    }
    return true;
}

bool codec_receive(int socket, struct codec *codec, int *fd)
{
    uint32_t length;
    AUTO_CLOSE int passed = -1;
    *codec = (struct codec){.bytes.limit = MOST_BYTES, .is_reading = true};
    if (!fd_receive_packet(socket, &length, sizeof length, &passed))
        return false;
    errno = ENOMEM;
    char *room = buffer_reserve(&codec->bytes, (size_t)length + 1);
    if (!room)
        return false;
    errno = EPIPE;
    if (!fd_read_exactly(socket, room, length))
        return false;
    buffer_commit(&codec->bytes, length);
    if (fd)
        *fd = fd_take(&passed);
    return true;
}

void codec_clear(struct codec *codec)
{
    buffer_clear(&codec->bytes);
    *codec = (struct codec){0};
}
