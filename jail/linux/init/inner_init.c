#include "jail/linux/init/inner_init.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/init/call_server.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/handles.h"
#include "jail/linux/init/inner_mounts.h"
#include "jail/linux/init/inner_order.h"
#include "jail/linux/init/network.h"
#include "jail/linux/init/socket_guard.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>

struct inner {
    struct init_plan *plan; /* this process's copy of the one of the jail around it */
    int channel, caller, nothing;
    struct inner_order order;
    size_t first_own_layer, first_own_rules;
    struct call_request request;
    struct network_builder network;
    struct view covers;
};

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The rest belongs to the jail around it: its listeners, streams and unconfined mounts. */
static bool close_inherited(const struct inner *inner)
{
    int kept[MOST_CGROUPS + 2 + MOST_PROGRAM_LISTS] = {inner->channel, inner->plan->jail_processes};
    for (size_t i = 0; i < MOST_CGROUPS; i++)
        kept[i + 2] = inner->plan->settings.limits.cgroups[i];
    for (size_t i = 0; i < MOST_PROGRAM_LISTS; i++)
        kept[MOST_CGROUPS + 2 + i] =
            i < inner->plan->programs.count ? inner->plan->programs.rulesets[i] : -1;
    qsort(kept, COUNT_OF(kept), sizeof *kept, compare_numbers);
    int next = 0;
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        if (kept[i] > next && syscall(SYS_close_range, next, kept[i] - 1, 0) < 0)
            return false;
        next = LARGER(next, kept[i] + 1);
    }
    return syscall(SYS_close_range, next, ~0U, 0) == 0;
}

/* With NULL, they get /dev/null. That is opened beforehand, since the file guard would hear of it.
 */
static bool take_streams(const struct inner *inner, const int *streams)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (dup2(streams && streams[fd] >= 0 ? streams[fd] : inner->nothing, fd) < 0)
            return false;
    return true;
}

static bool open_nothing(struct inner *inner)
{
    AUTO_CLOSE int lowest = open("/dev/null", O_RDWR | O_CLOEXEC);
    return lowest >= 0 && (inner->nothing = fcntl(lowest, F_DUPFD_CLOEXEC, STANDARD_STREAMS)) >= 0;
}

static bool receive_order(struct inner *inner)
{
    AUTO_CODEC struct codec message = {0};
    struct init_settings *settings = &inner->plan->settings;
    inner->channel = fcntl(inner->channel, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    if (!close_inherited(inner) || !open_nothing(inner) || !take_streams(inner, NULL) ||
        !codec_receive(inner->channel, &message, &inner->caller))
        return false;
    inner->first_own_layer = inner->plan->narrowed.count;
    inner->first_own_rules = inner->plan->narrowed.commands.count;
    CODEC_VALUE(&message, inner->order);
    narrowed_transfer(&message, &inner->plan->narrowed);
    settings->host_ports = inner->order.host_ports;
    settings->delegates = inner->order.delegates;
    inner->plan->shares_mounts = settings->has_terminal = false;
    settings->quiet = true;
    return !message.failed;
}

static bool hand_over_narrowed(const struct inner *inner)
{
    AUTO_CODEC struct codec message = {0};
    AUTO_CLOSE int file = system_memory_file("narrowed");
    narrowed_transfer(&message, &inner->plan->narrowed);
    return file >= 0 && !message.failed &&
           fd_write_all(file, buffer_span(&message.bytes).data, buffer_length(&message.bytes)) &&
           lseek(file, 0, SEEK_SET) == 0 &&
           handles_give(inner->channel, HANDLE_NARROWED, fd_take(&file));
}

static bool start_remounting(struct inner *inner, struct error *err)
{
    struct held_mounts held = {.store = -1};
    struct remount_sockets sockets = {.layer_contexts = -1,
                                      .name_events = -1,
                                      .restored_covers = -1,
                                      .channel = inner->channel,
                                      .cover = inner_mounts_cover,
                                      .inner_starts = -1};
    if (!handles_connect(inner->channel, HANDLE_HELD_MOUNTS, &held.socket) ||
        !hand_over_narrowed(inner) ||
        (inner->order.delegates && !inner_init_offer(inner->plan, inner->channel, &sockets)))
        return fail_errno(err, "cannot connect the command to the file guard");
    return remount_watch_start(&inner->covers, held, sockets, err);
}

/* Whatever the jail allows, a narrowed command makes no namespace. */
static bool confine(const struct inner *inner, struct error *err)
{
    struct init_settings *settings = &inner->plan->settings;
    bool jail_allows_namespaces = settings->allows_namespaces;
    settings->allows_namespaces = false;
    socket_guard_forget();
    return handles_confine(inner->plan, inner->channel, err) &&
           (!jail_allows_namespaces || confine_forbid_namespaces() ||
            fail_errno(err, "cannot load the seccomp filter"));
}

static bool await_launch(const struct inner *inner, struct error *err)
{
    struct message message;
    if (!channel_send(inner->channel, MESSAGE_READY, 0, -1) ||
        !channel_receive(inner->channel, &message, NULL))
        return fail(err, "the supervisor has given the command up");
    *err = message.error;
    return message.type == MESSAGE_LAUNCH;
}

/* The lists of the jail around it stand for the files that they stood for there. */
static bool limit_programs(const struct inner *inner, struct error *err)
{
    struct init_plan *plan = inner->plan;
    const struct command_sets *all = &plan->narrowed.commands;
    if (all->count == inner->first_own_rules)
        return true;
    struct command_sets own = {all->each + inner->first_own_rules,
                               all->count - inner->first_own_rules};
    return program_barrier_add(&plan->programs, &own, &plan->search, &plan->view, err);
}

/* The streams stand at 0 to 2 for a while, so that notices and Landlock's rules are for those. */
static bool build(struct inner *inner, struct error *err)
{
    struct init_plan *plan = inner->plan;
    /* First, or its thread could have a sysctl open on a /proc that is to become read-only. */
    if (!network_begin(&inner->network, inner->channel, err))
        return false;
    if (unshare(CLONE_NEWNS | CLONE_NEWIPC) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return fail_errno(err, "cannot make the command's namespaces");
    network_open_doors(&inner->network, &plan->settings);
    if (!call_request_receive(inner->caller, &inner->request) ||
        !take_streams(inner, inner->request.streams))
        return fail_errno(err, "cannot receive the command");
    return inner_mounts_build(plan, inner->first_own_layer, &inner->covers, err) &&
           limit_programs(inner, err) && network_enter(&inner->network, err) &&
           start_remounting(inner, err) && handles_give_views(plan, inner->channel, err) &&
           confine(inner, err) &&
           (take_streams(inner, NULL) || fail_errno(err, "cannot let go of the streams")) &&
           await_launch(inner, err);
}

/* `obstacle` is NULL unless the thread that has forked this knows why it cannot go on. */
static _Noreturn void become_inner_init(struct init_plan *plan, int channel, const char *obstacle)
{
    struct inner inner = {plan, channel, .caller = -1};
    struct error err;
    char name[16];
    if (!receive_order(&inner))
        _exit(EXIT_REFUSED);
    text_format(name, sizeof name, CALL_PROCESS_NAME "%u", inner.order.number);
    system_set_process_name(inner.order.number ? name : "sandy-net-init");
    if (obstacle ? fail(&err, "%s", obstacle) : build(&inner, &err)) {
        inner.request.is_delegated = !inner.order.number;
        call_server_run(plan, inner.caller, &inner.request, inner.channel);
    } else {
        channel_send(inner.channel, MESSAGE_ENDED, EXIT_REFUSED, -1);
        call_server_refuse(inner.caller, &inner.request, &err);
    }
    _exit(EXIT_SUCCESS);
}

/* Later covers and held files must show in every inner jail. */
static bool share_mounts(struct init_plan *plan)
{
    if (!plan->shares_mounts)
        plan->shares_mounts = mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) == 0;
    return plan->shares_mounts;
}

/* As fork, but the child is process 1 of a new namespace. */
static pid_t fork_as_init(void)
{
    AUTO_CLOSE int own = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
    if (own < 0 || unshare(CLONE_NEWPID) < 0)
        return -1;
    pid_t pid = fork();
    int error = errno;
    if (pid != 0 && setns(own, CLONE_NEWPID) < 0) {
        notice("ending the jail: cannot return to its process namespace: %s", strerror(errno));
        _exit(EXIT_REFUSED);
    }
    errno = error;
    return pid;
}

static void refuse(int channel, const char *what)
{
    struct error err;
    AUTO_CODEC struct codec message = {0};
    AUTO_CLOSE int caller = -1;
    error_set_errno(&err, "%s", what);
    if (codec_receive(channel, &message, &caller))
        call_server_refuse(caller, &(struct call_request){0}, &err);
}

static void start_inner(void *plan, int *starts, struct held_mounts *held)
{
    bool may_split;
    AUTO_CLOSE int channel = -1;
    if (!fd_receive_packet(*starts, &may_split, sizeof may_split, &channel)) {
        if (errno != EMFILE)
            fd_close(starts);
        return;
    }
    bool must_wait = may_split && held_mounts_is_placing(held);
    pid_t pid = share_mounts(plan) && held_mounts_reserve_inner(held) ? fork_as_init() : -1;
    if (pid == 0)
        become_inner_init(plan, channel,
                          must_wait
                              ? "a held file is being put in place together with another jail "
                                "of this project; try again"
                              : NULL);
    if (pid < 0)
        refuse(channel, "cannot start a narrowed command");
    else
        held_mounts_add_inner(held, pid, may_split);
}

bool inner_init_offer(struct init_plan *plan, int channel, struct remount_sockets *sockets)
{
    sockets->start_inner = start_inner;
    sockets->start_context = plan;
    return handles_connect(channel, HANDLE_INNER_STARTS, &sockets->inner_starts);
}
