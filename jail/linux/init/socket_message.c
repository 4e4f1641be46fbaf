#include "jail/linux/init/socket_message.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool copy_descriptors(const struct caller *caller, struct call_message *message, char *data,
                             size_t size)
{
    for (size_t at = 0; at + sizeof(int) <= size; at += sizeof(int)) {
        int fd;
        memcpy(&fd, data + at, sizeof fd);
        errno = EINVAL;
        if (message->descriptor_count == COUNT_OF(message->descriptors) ||
            (fd = caller_copy_descriptor(caller, fd)) < 0)
            return false;
        message->descriptors[message->descriptor_count++] = fd;
        memcpy(data + at, &fd, sizeof fd);
    }
    return true;
}

/* The kernel lets a sender name only its own process, and the sender is init. */
static bool replace_process(const struct caller *caller, char *data, size_t size)
{
    struct ucred credentials;
    errno = EINVAL;
    if (size != sizeof credentials)
        return false;
    memcpy(&credentials, data, size);
    errno = EPERM;
    if (credentials.pid != caller->call.own_process)
        return false;
    credentials.pid = getpid();
    if (caller->call.may_be_nested) /* whatever it calls them, the jail has one user and group */
        credentials = (struct ucred){getpid(), getuid(), getgid()};
    memcpy(data, &credentials, size);
    return true;
}

/* Must find every header that the kernel will: a number left as it is names one of init's files. */
static bool translate_control(const struct caller *caller, struct call_message *message)
{
    struct cmsghdr header;
    for (size_t at = 0; at + sizeof header <= message->control_length;
         at += CMSG_ALIGN(header.cmsg_len)) {
        memcpy(&header, message->control + at, sizeof header);
        errno = EINVAL;
        if (header.cmsg_len < sizeof header || header.cmsg_len > message->control_length - at)
            return false;
        char *data = message->control + at + sizeof header;
        size_t size = header.cmsg_len - sizeof header;
        if (header.cmsg_level == SOL_SOCKET &&
            ((header.cmsg_type == SCM_RIGHTS && !copy_descriptors(caller, message, data, size)) ||
             (header.cmsg_type == SCM_CREDENTIALS && !replace_process(caller, data, size))))
            return false;
    }
    return true;
}

static bool read_control(const struct caller *caller, const struct msghdr *header,
                         struct call_message *message)
{
    message->control_length = header->msg_controllen;
    errno = ENOBUFS;
    return message->control_length <= sizeof message->control &&
           caller_read(caller, header->msg_control, message->control, message->control_length) &&
           translate_control(caller, message);
}

static bool read_parts(const struct caller *caller, const struct msghdr *header,
                       struct call_message *message)
{
    message->part_count = header->msg_iovlen;
    errno = EMSGSIZE;
    return message->part_count <= COUNT_OF(message->parts) &&
           caller_read(caller, header->msg_iov, message->parts,
                       message->part_count * sizeof *message->parts);
}

/* Like the kernel, cuts a message whose length would not fit in the result. */
static bool add_up_parts(struct call_message *message)
{
    errno = EINVAL;
    for (struct iovec *part = message->parts; part < message->parts + message->part_count; part++) {
        if (part->iov_len > SSIZE_MAX)
            return false;
        part->iov_len = SMALLER(part->iov_len, INT_MAX - message->length);
        message->length += part->iov_len;
    }
    return true;
}

static bool read_header(const struct caller *caller, const void *from, struct call_message *message)
{
    struct msghdr header;
    if (!caller_read(caller, from, &header, sizeof header))
        return false;
    int length = SMALLER((int)header.msg_namelen, (int)sizeof(struct sockaddr_storage));
    return call_address_read(caller, header.msg_name, header.msg_name ? length : 0,
                             &message->address) &&
           read_parts(caller, &header, message) && add_up_parts(message) &&
           read_control(caller, &header, message);
}

bool call_message_read(const struct caller *caller, size_t index, struct call_message *message)
{
    const struct seccomp_data *call = &caller->call.notification.data;
    void *second = caller_pointer(caller, 1);
    message->part_count = message->length = message->control_length = message->descriptor_count = 0;
    if (call->nr == SYS_connect)
        return call_address_read(caller, second, (int)call->args[2], &message->address);
    if (call->nr != SYS_sendto)
        return read_header(caller, index ? (struct mmsghdr *)second + index : second, message);
    message->parts[message->part_count++] = (struct iovec){second, call->args[2]};
    return add_up_parts(message) && call_address_read(caller, caller_pointer(caller, 4),
                                                      (int)call->args[5], &message->address);
}

void call_message_advance(struct call_message *message, size_t sent)
{
    message->length -= sent;
    message->control_length = message->address.length = 0;
    for (struct iovec *part = message->parts; sent; part++) {
        size_t taken = SMALLER(sent, part->iov_len);
        if (taken)
            *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
        sent -= taken;
    }
}

void call_message_close(struct call_message *message)
{
    while (message->descriptor_count)
        close(message->descriptors[--message->descriptor_count]);
}
