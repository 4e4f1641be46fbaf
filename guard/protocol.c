#include "guard/protocol.h"

#include "base/fd.h"
#include "files/file_plan_codec.h"

#include <errno.h>

/* Copying whole arrays of PATH_MAX would cost each launch dozens of page faults. */
static void transfer_project(struct codec *codec, struct project *project)
{
    char *paths[] = {
        project->directory, project->workspace, project->outermost,       project->home,
        project->state,     project->folder,    project->directory_folder};
    _Static_assert(sizeof *project == COUNT_OF(paths) * PATH_MAX + 2, "a field is left out");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        codec_chars(codec, paths[i], PATH_MAX);
    CODEC_VALUE(codec, project->has_directory_home);
    CODEC_VALUE(codec, project->has_directory_overlay);
}

static void transfer(struct codec *codec, struct guard_plan *plan)
{
    transfer_project(codec, &plan->project);
    codec_text(codec, &plan->run);
    for (size_t i = 0; i < COUNT_OF(plan->logs); i++)
        codec_text(codec, &plan->logs[i]);
    CODEC_VALUE(codec, plan->retention);
    codec_strings(codec, &plan->settings);
    CODEC_VALUE(codec, plan->has_jail);
    file_plan_transfer(codec, &plan->files);
    CODEC_VALUE(codec, plan->layers);
}

static bool send_fd(int socket, int fd)
{
    return fd_send_packet(socket, "", 1, fd);
}

static bool receive_fd(int socket, int *fd)
{
    return fd_receive_packet(socket, &(char){0}, 1, fd);
}

/* The guard shares the layers' locks, so that no other run takes a layer that it still works on. */
bool guard_plan_send(int socket, struct guard_plan *plan)
{
    AUTO_CODEC struct codec message = {0};
    transfer(&message, plan);
    return codec_send(socket, &message, -1) && send_fd(socket, plan->layers.home.lock) &&
           send_fd(socket, plan->layers.workspace.lock) &&
           send_fd(socket, plan->layers.held_lock) &&
           (!plan->files.commands.count || send_fd(socket, plan->command_questions));
}

bool guard_plan_receive(int socket, struct codec *message, struct guard_plan *plan)
{
    if (!codec_receive(socket, message, NULL))
        return false;
    transfer(message, plan);
    plan->files.project = &plan->project;
    plan->command_questions = -1;
    errno = ENOMEM;
    plan->layers.nix_lock = plan->layers.unwatched_lock = -1;
    return !message->failed && receive_fd(socket, &plan->layers.home.lock) &&
           receive_fd(socket, &plan->layers.workspace.lock) &&
           receive_fd(socket, &plan->layers.held_lock) &&
           (!plan->files.commands.count || receive_fd(socket, &plan->command_questions));
}

bool guard_handles_send(int socket, struct write_notify_handles handles)
{
    for (size_t i = 0; i < COUNT_OF(handles.fds); i++)
        if (!send_fd(socket, handles.fds[i]))
            return false;
    return send_fd(socket, handles.name_events);
}

bool guard_handles_receive(int socket, struct write_notify_handles *handles)
{
    for (size_t i = 0; i < COUNT_OF(handles->fds); i++)
        if (!receive_fd(socket, &handles->fds[i]))
            return false;
    return receive_fd(socket, &handles->name_events);
}
