#include "base/file_broker.h"

#include "base/checked_stat.h"
#include "base/codec.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

/* One for the process, as its confinement is. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int broker = -1;
static bool is_connected;

void file_broker_connect(int socket)
{
    broker = socket;
    is_connected = true;
}

bool file_broker_is_connected(void)
{
    return is_connected;
}

/* After half a message, nothing later could be understood. */
static bool exchange(const struct codec *request, struct codec *reply, int *fd)
{
    pthread_mutex_lock(&lock);
    bool is_answered = codec_send(broker, request, -1) && codec_receive(broker, reply, fd);
    if (!is_answered && !request->failed)
        fd_close(&broker);
    pthread_mutex_unlock(&lock);
    return is_answered;
}

bool file_broker_ask(enum file_request request, const char *text, struct file_reply *reply,
                     struct error *err)
{
    AUTO_CODEC struct codec message = {0};
    AUTO_CODEC struct codec answer = {0};
    struct error unwanted;
    err = err ? err : &unwanted;
    *reply = (struct file_reply){.fd = -1};
    CODEC_VALUE(&message, request);
    codec_text(&message, &text);
    if (exchange(&message, &answer, &reply->fd)) {
        codec_error(&answer, err);
        CODEC_VALUE(&answer, reply->is_never_rotated);
    } else {
        errno = errno == ENOMEM || errno == EMFILE ? errno : EPIPE;
        error_set_errno(err, "cannot ask the file guard");
    }
    if (err->text[0])
        fd_close(&reply->fd);
    errno = err->code;
    return !err->text[0];
}

int file_broker_open(const char *path, int flags)
{
    struct file_reply reply;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);
    if (fd >= 0 || errno != EACCES || !file_broker_is_connected())
        return fd;
    return file_broker_ask(FILE_REQUEST_OPEN, path, &reply, NULL) ? reply.fd : -1;
}

bool file_broker_read(const char *path, struct buffer *content)
{
    AUTO_CLOSE int fd = file_broker_open(path, O_NONBLOCK);
    return checked_note(fd >= 0 && fd_read_all(fd, content));
}
