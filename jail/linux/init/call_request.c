#include "jail/linux/init/call_request.h"

#include "base/fd.h"
#include "jail/builtins/builtins.h"

#include <errno.h>
#include <string.h>

/* None may keep the number of a standard stream, since those are assigned later. */
static bool receive_descriptor(int caller, int *number, int *fd)
{
    AUTO_CLOSE int received = -1;
    if (!fd_receive_packet(caller, number, sizeof *number, &received))
        return false;
    *fd = received < 0 ? -1 : fcntl(received, F_DUPFD_CLOEXEC, CALL_STREAMS);
    return received < 0 || *fd >= 0;
}

bool call_request_receive(int caller, struct call_request *request)
{
    int number;
    *request = (struct call_request){.items.limit = CALL_MOST_REQUEST_BYTES};
    fcntl(caller, F_SETFL, 0);
    for (int fd = 0; fd < CALL_STREAMS; fd++) {
        if (!receive_descriptor(caller, &number, &request->streams[fd]))
            return false;
        request->is_closed[fd] = number == CALL_STREAM_CLOSED;
    }
    if (!receive_descriptor(caller, &number, &request->file))
        return false;
    request->is_simple = number == CALL_SIMPLE_REQUEST;
    return true;
}

static bool take_item(struct call_request *request, int letter, const char *text)
{
    switch (letter) {
    case CALL_WORD:
        return strings_add(&request->command, text);
    case CALL_SET:
        return strchr(text, '=') && strings_add(&request->set, text);
    case CALL_UNSET:
        return strings_add(&request->unset, text);
    case CALL_DIRECTORY:
    case CALL_DIRECTORY_IF_THERE:
        request->needs_directory = letter == CALL_DIRECTORY;
        request->directory = text;
        return true;
    case CALL_EMPTY_ENVIRONMENT:
        return request->empties_environment = true;
    case CALL_IS_BACKGROUND:
        return request->is_background = !request->is_delegated;
    case CALL_TIMEOUT_MS:
        return span_to_number(span_of(text), INT64_MAX / 2, &request->timeout_ms);
    case CALL_TERMINAL:
        request->has_terminal = true;
        return span_to_number(span_of(text), UINT32_MAX, &request->terminal_size);
    default:
        return false;
    }
}

bool call_request_read(struct call_request *request, struct error *err)
{
    AUTO_CLOSE int file = fd_take(&request->file);
    if (!fd_read_all(file, &request->items))
        return errno == EFBIG ? fail(err, "the command and its variables take more than %d MiB",
                                     CALL_MOST_REQUEST_BYTES >> 20)
                              : fail_errno(err, "cannot read the command");
    for (struct span rest = buffer_span(&request->items); memchr(rest.data, 0, rest.length);
         rest = span_from(rest, strlen(rest.data) + 1)) {
        int simple_letter = request->directory ? CALL_WORD : CALL_DIRECTORY_IF_THERE;
        if (!(request->is_simple ? take_item(request, simple_letter, rest.data)
                                 : take_item(request, rest.data[0], rest.data + 1)))
            return fail(err,
                        "the jail cannot follow the request; another release may have made it");
    }
    if (!request->command.count)
        return fail(err, "the command is empty");
    /* Either would show it the jail's variables, which its parent may have been denied. */
    request->empties_environment |= request->is_delegated;
    return !request->is_delegated || !builtins_include(request->command.items[0]) ||
           fail(err, "a delegated run needs a program");
}

void call_request_close_streams(struct call_request *request)
{
    for (int fd = 0; fd < CALL_STREAMS; fd++)
        fd_close(&request->streams[fd]);
}
