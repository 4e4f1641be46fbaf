#include "jail/linux/notify/caller_memory.h"

#include "base/buffer.h"

#include <limits.h>
#include <string.h>
#include <sys/uio.h>

enum {
    USUAL_PATH = 256,
    WINDOW_SIZE = 4096, /* no page is smaller, so a window is readable whole or not at all */
    LONGEST_ARGUMENT = 2 << 20, /* 32 pages of 64 KiB */
    MOST_ARGUMENT_BYTES = 6 << 20,
};

/* Pointers lie side by side, and so do most of their strings, so one read serves many. */
struct window {
    pid_t thread;
    uint64_t start;
    size_t length;
    char bytes[WINDOW_SIZE];
};

size_t caller_memory_read(pid_t thread, uint64_t address, void *out, size_t size)
{
    void *remote;
    memcpy(&remote, &address, sizeof remote);
    ssize_t length = process_vm_readv(thread, &(struct iovec){out, size}, 1,
                                      &(struct iovec){remote, size}, 1, 0);
    return (size_t)LARGER(length, 0);
}

bool caller_memory_path(pid_t thread, uint64_t address, char *path)
{
    return memchr(path, '\0', caller_memory_read(thread, address, path, USUAL_PATH)) ||
           memchr(path, '\0', caller_memory_read(thread, address, path, PATH_MAX));
}

/* From `address` to the end of its window. Empty if that cannot be read. */
static struct span look_at(struct window *window, uint64_t address)
{
    size_t offset = address % WINDOW_SIZE;
    if (!window->length || window->start != address - offset) {
        window->start = address - offset;
        window->length =
            caller_memory_read(window->thread, window->start, window->bytes, WINDOW_SIZE);
    }
    return (struct span){window->bytes + offset,
                         window->length == WINDOW_SIZE ? WINDOW_SIZE - offset : 0};
}

static bool read_pointer(struct window *window, uint64_t address, uint64_t *pointer)
{
    struct span bytes = look_at(window, address);
    if (bytes.length < sizeof *pointer)
        return caller_memory_read(window->thread, address, pointer, sizeof *pointer) ==
               sizeof *pointer;
    memcpy(pointer, bytes.data, sizeof *pointer);
    return true;
}

static char *read_string(struct window *window, uint64_t address)
{
    AUTO_BUFFER struct buffer text = {.limit = LONGEST_ARGUMENT};
    while (!text.failed) {
        struct span bytes = look_at(window, address + buffer_length(&text));
        size_t length = strnlen(bytes.data, bytes.length);
        if (!bytes.length)
            return NULL;
        if (length < bytes.length && !buffer_length(&text))
            return strdup(bytes.data);
        buffer_add(&text, bytes.data, length);
        if (length < bytes.length && !text.failed)
            return strndup(buffer_bytes(&text), buffer_length(&text));
    }
    return NULL;
}

bool caller_memory_strings(pid_t thread, uint64_t address, struct strings *list)
{
    struct window pointers = {.thread = thread};
    struct window texts = {.thread = thread};
    if (!address) /* Linux takes that as an empty array */
        return true;
    for (size_t total = 0; total <= MOST_ARGUMENT_BYTES; address += sizeof(uint64_t)) {
        uint64_t pointer;
        if (!read_pointer(&pointers, address, &pointer))
            return false;
        if (!pointer)
            return true;
        if (!strings_adopt(list, read_string(&texts, pointer)))
            return false;
        total += sizeof pointer + strlen(list->items[list->count - 1]) + 1;
    }
    return false;
}
