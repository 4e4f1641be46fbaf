#include "jail/linux/init/plan.h"

#include "base/fd.h"
#include "files/view_codec.h"

#include <errno.h>
#include <string.h>

enum {
    HOME_TURN = STANDARD_STREAMS + MOST_CGROUPS,
    HOME_MOUNT,
    DESCRIPTORS,
};

static void transfer(struct codec *codec, struct init_plan *plan)
{
    CODEC_VALUE(codec, plan->settings);
    codec_text(codec, &plan->directory);
    codec_strings(codec, &plan->command);
    codec_strings(codec, &plan->environment);
    view_transfer(codec, &plan->view, true);
}

static int *descriptor(struct init_settings *settings, size_t index)
{
    if (index >= HOME_TURN)
        return index == HOME_TURN ? &settings->home_turn : &settings->home_mount;
    return index < STANDARD_STREAMS ? &settings->streams[index].jail_fd
                                    : &settings->limits.cgroups[index - STANDARD_STREAMS];
}

bool init_plan_send(int socket, struct init_plan *plan)
{
    AUTO_CODEC struct codec codec = {0};
    transfer(&codec, plan);
    bool is_sent = codec_send(socket, &codec, -1);
    for (size_t i = 0; is_sent && i < DESCRIPTORS; i++) {
        int fd = *descriptor(&plan->settings, i);
        is_sent = fd < 0 || fd_send_packet(socket, "", 1, fd);
    }
    return is_sent;
}

bool init_plan_receive(int socket, struct init_plan *plan)
{
    AUTO_CODEC struct codec codec = {0};
    if (!codec_receive(socket, &codec, NULL))
        return false;
    transfer(&codec, plan);
    errno = ENOMEM;
    bool is_whole = !codec.failed && (plan->directory = strdup(plan->directory));
    for (size_t i = 0; is_whole && i < DESCRIPTORS; i++) {
        int *fd = descriptor(&plan->settings, i);
        is_whole = *fd < 0 || (fd_receive_packet(socket, &(char){0}, 1, fd) && *fd >= 0);
    }
    return is_whole;
}
