#include "jail/container/launcher.h"

#include "base/fd.h"
#include "jail/container/mounts.h"
#include "jail/container/run_folder.h"
#include "jail/container/runner.h"
#include "jail/linux/init_image.h"
#include "jail/outside_program.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* A build with sanitizers has no static init, and its whole binary needs libraries in the image. */
static bool write_init(const char *folder, struct error *err)
{
    char path[PATH_MAX];
    char own[PATH_MAX];
    AUTO_BUFFER struct buffer whole = {.limit = 256 << 20};
    struct span program = init_image_bytes();
    if (!program.length && system_own_image(own) && file_read(AT_FDCWD, own, &whole))
        program = buffer_span(&whole);
    return (program.length && mkdir(folder, 0700) == 0 &&
            path_join(path, folder, CONTAINER_INIT_NAME) &&
            file_create(AT_FDCWD, path, 0700, program)) ||
           fail_errno(err, "cannot write the container's init to %s", folder);
}

/* A client starts helpers by name, and none may be a program that a jail can have written. */
static bool add_search_path(struct strings *variables, const char *list,
                            const struct file_plan *files)
{
    AUTO_BUFFER struct buffer kept = {0};
    struct span word;
    for (struct span rest = span_of(list); span_next_word(&rest, ":", &word);) {
        char folder[PATH_MAX];
        text_format(folder, sizeof folder, "%.*s", (int)word.length, word.data);
        if (!outside_program_is_untrusted(files, folder))
            buffer_format(&kept, "%s%s", buffer_length(&kept) ? ":" : "PATH=", folder);
    }
    buffer_add_u8(&kept, 0);
    return !kept.failed &&
           (buffer_length(&kept) == 1 || strings_add(variables, buffer_bytes(&kept)));
}

static bool list_variables(struct strings *variables, const struct file_plan *files)
{
    for (char **variable = environ; *variable; variable++)
        if (!(text_starts_with(*variable, "PATH=")
                  ? add_search_path(variables, *variable + strlen("PATH="), files)
                  : strings_add(variables, *variable)))
            return false;
    return true;
}

/* Init inherits nothing. A terminal is relayed, and any other stream goes with the plan. */
static void divide_streams(struct stream_plan *streams, struct setup_values *values)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        values->is_terminal[fd] = isatty(fd);
        if (!values->is_terminal[fd])
            stream_send_with_plan(streams, fd);
    }
}

static bool send_orders(int runner, struct container_orders *orders)
{
    const bool *is_terminal = orders->setup.values.is_terminal;
    int input = is_terminal[STDIN_FILENO] ? STDIN_FILENO : -1;
    int output = is_terminal[STDOUT_FILENO]   ? STDOUT_FILENO
                 : is_terminal[STDERR_FILENO] ? STDERR_FILENO
                                              : input;
    AUTO_CODEC struct codec message = {0};
    orders_transfer(&message, orders);
    return codec_send(runner, &message, -1) && fd_send_packet(runner, "", 1, input) &&
           fd_send_packet(runner, "", 1, output);
}

static bool start_runner(struct launch *launch, struct container_orders *orders, int lock,
                         struct error *err)
{
    int ends[2] = {-1, -1};
    if (system_socket_pair(SOCK_STREAM, ends)) {
        const int fds[] = {ends[1], launch->channel, launch->plan_socket, lock};
        launch->child = self_exec_spawn(RUNNER_ENTRY_WORD, fds, COUNT_OF(fds));
    }
    launch->to_child = ends[0];
    fd_close(&ends[1]);
    fd_close(&launch->channel);
    fd_close(&launch->plan_socket);
    return (launch->child > 0 && send_orders(launch->to_child, orders)) ||
           fail_errno(err, "cannot start the process that runs %s", orders->backend);
}

static bool fill_folder(struct container_orders *orders, const struct view *view, struct error *err)
{
    char entry[PATH_MAX];
    mode_t *user_mask = &orders->setup.values.umask;
    *user_mask = umask(022);
    bool is_filled = (path_join(entry, orders->folder, RUNNER_ENTRY_FOLDER) ||
                      fail(err, "the path of the state folder is too long")) &&
                     write_init(entry, err) &&
                     container_mounts_prepare(&orders->setup, view, orders->folder, entry, err);
    umask(*user_mask);
    return is_filled;
}

static bool start(struct launch *launch, const struct plan *plan, struct init_plan *sent,
                  struct error *err)
{
    char folder[PATH_MAX];
    AUTO_CLOSE int lock = run_folder_make(plan->files.project->folder, folder, err);
    if (lock < 0)
        return false;
    const struct container_plan *container = &plan->container;
    struct container_orders orders = {container->client,    container->engine,
                                      container->image,     folder,
                                      container->host_name, .setup.values.limits = launch->limits};
    divide_streams(sent->settings.streams, &orders.setup.values);
    sent->settings.guards_sockets = false; /* that takes capabilities */
    bool has_started = (list_variables(&orders.environment, &plan->files) || fail_memory(err)) &&
                       fill_folder(&orders, &plan->files.view, err) &&
                       start_runner(launch, &orders, lock, err);
    strings_clear(&orders.environment);
    setup_clear(&orders.setup);
    if (!has_started)
        run_folder_remove(folder);
    return has_started;
}

static void end(struct launch *launch)
{
    fd_close(&launch->to_child);
    while (launch->child > 0 && waitpid(launch->child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

const struct launcher container_launcher = {start, end, .sets_limits = true};
