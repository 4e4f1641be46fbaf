#include "jail/linux/init/plan.h"

#include "base/fd.h"
#include "files/view_codec.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HOME_TURN = STANDARD_STREAMS + MOST_CGROUPS,
    HOME_MOUNT,
    DESCRIPTORS,
};

static void transfer_kept(struct codec *codec, struct kept_fds *kept)
{
    CODEC_VALUE(codec, kept->count);
    if (codec->is_reading && kept->count)
        codec->failed |= !(kept->each = calloc(kept->count, sizeof *kept->each));
    if (kept->each)
        codec_bytes(codec, kept->each, kept->count * sizeof *kept->each);
}

static void transfer(struct codec *codec, struct init_plan *plan)
{
    CODEC_VALUE(codec, plan->settings);
    codec_text(codec, &plan->directory);
    codec_strings(codec, &plan->command);
    codec_strings(codec, &plan->environment);
    view_transfer(codec, &plan->view, true);
    transfer_kept(codec, &plan->kept);
    wasi_plan_transfer(codec, &plan->wasi);
    command_sets_transfer(codec, &plan->commands);
    command_search_transfer(codec, &plan->search);
}

static int *descriptor(struct init_plan *plan, size_t index)
{
    struct init_settings *settings = &plan->settings;
    if (index >= DESCRIPTORS)
        return &plan->kept.each[index - DESCRIPTORS].sent;
    if (index >= HOME_TURN)
        return index == HOME_TURN ? &settings->home_turn : &settings->home_mount;
    return index < STANDARD_STREAMS ? &settings->streams[index].jail_fd
                                    : &settings->limits.cgroups[index - STANDARD_STREAMS];
}

/* Trust stores are large, and each fresh page that a copy fills costs more than the copying. */
static int share_content(struct span shared)
{
    if (!shared.length || !file_size_is_allowed(shared.length))
        return -1;
    AUTO_CLOSE int fd = system_memory_file("content");
    return fd >= 0 && fd_write_all(fd, shared.data, shared.length) ? fd_take(&fd) : -1;
}

static bool map_content(int fd, struct span *shared)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    *shared = (struct span){bytes, (size_t)status.st_size};
    return bytes != MAP_FAILED;
}

bool init_plan_send(int socket, struct init_plan *plan)
{
    AUTO_CLOSE int content = share_content(plan->view.shared);
    if (content < 0)
        plan->view.shared = (struct span){0};
    AUTO_CODEC struct codec codec = {0};
    transfer(&codec, plan);
    bool is_sent = codec_send(socket, &codec, content);
    for (size_t i = 0; is_sent && i < DESCRIPTORS + plan->kept.count; i++) {
        int fd = *descriptor(plan, i);
        is_sent = fd < 0 || fd_send_packet(socket, "", 1, fd);
    }
    return is_sent;
}

bool init_plan_receive(int socket, struct init_plan *plan)
{
    AUTO_CODEC struct codec codec = {0};
    AUTO_CLOSE int content = -1;
    if (!codec_receive(socket, &codec, &content) ||
        (content >= 0 && !map_content(content, &plan->view.shared)))
        return false;
    transfer(&codec, plan);
    errno = ENOMEM;
    bool is_whole = !codec.failed && (plan->directory = strdup(plan->directory));
    for (size_t i = 0; is_whole && i < DESCRIPTORS + plan->kept.count; i++) {
        int *fd = descriptor(plan, i);
        is_whole = *fd < 0 || (fd_receive_packet(socket, &(char){0}, 1, fd) && *fd >= 0);
    }
    return is_whole;
}
