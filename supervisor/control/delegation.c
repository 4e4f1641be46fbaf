#include "supervisor/control/delegation.h"

#include "base/fd.h"
#include "jail/delegation_socket.h"
#include "supervisor/control/socket.h"

#include <errno.h>
#include <string.h>

struct delegation_peer {
    LIST_ENTRY(delegation_peer) link;
    struct delegation *delegation;
    struct call_entry *parent, *call;
    int fd;
    struct watch *watch;
    bool is_caller;
};

static void drop(struct delegation_peer *peer)
{
    LIST_REMOVE(peer, link);
    peer->delegation->caller_count -= peer->is_caller;
    calls_forget(peer->call);
    watch_stop(&peer->watch);
    fd_close(&peer->fd);
    free(peer);
}

static void add_peer(struct delegation_peer model, void (*on_input)(void *peer))
{
    struct delegation *delegation = model.delegation;
    struct delegation_peer *peer = malloc(sizeof *peer);
    if (!peer) {
        close(model.fd);
        return;
    }
    *peer = model;
    LIST_INSERT_HEAD(&delegation->peers, peer, link);
    delegation->caller_count += peer->is_caller;
    peer->watch = watch_start(&delegation->calls->live->service->loop, peer->fd,
                              (struct waker){on_input, peer});
    if (!peer->watch)
        drop(peer);
}

static bool send_error(int fd, const struct error *err)
{
    char shown[2 * sizeof err->text];
    text_escape(shown, sizeof shown, err->text, strlen(err->text));
    return control_send(fd, json_pack("{s:b,s:s}", "ok", false, "error", shown));
}

static bool answer(struct delegation_peer *peer, json_t *request)
{
    struct calls *calls = peer->delegation->calls;
    const char *op = json_string_value(json_object_get(request, "op"));
    struct error err = {.text = "a delegated run cannot ask for that"};
    AUTO_CLOSE int socket = -1;
    json_auto_t *reply = json_pack("{s:b}", "ok", true);
    if (op && peer->call && !strcmp(op, "call-records"))
        calls_report(calls, peer->call, reply);
    else if (!op || peer->call || strcmp(op, "call") != 0 ||
             !(peer->call = calls_delegate(calls, peer->parent, request, &socket, &err)))
        return send_error(peer->fd, &err);
    return control_send(peer->fd, json_incref(reply)) &&
           (socket < 0 || fd_send_packet(peer->fd, "", 1, socket));
}

static void on_request(void *owner)
{
    struct delegation_peer *peer = owner;
    json_auto_t *request = control_receive(peer->fd);
    if (request ? !answer(peer, request) : errno != EAGAIN)
        drop(peer);
}

/* One more than the limit is taken, to be told. Without a descriptor, the socket is given up. */
static void on_caller(void *owner)
{
    struct delegation_peer *listener = owner;
    struct error err;
    AUTO_CLOSE int fd = system_accept(listener->fd);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
        notice("descriptors have run out, so the jail can delegate no more");
        drop(listener);
    } else if (fd >= 0 && listener->delegation->caller_count == DELEGATION_MOST_AT_ONCE) {
        error_set(&err, "a jail can have %d delegated runs at once", DELEGATION_MOST_AT_ONCE);
        send_error(fd, &err);
    } else if (fd >= 0) {
        add_peer((struct delegation_peer){.delegation = listener->delegation,
                                          .parent = listener->parent,
                                          .fd = fd_take(&fd),
                                          .is_caller = true},
                 on_request);
    }
}

static void drop_all(struct delegation *delegation, bool of_every_jail,
                     const struct call_entry *parent)
{
    for (struct delegation_peer *peer = LIST_FIRST(&delegation->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        if (of_every_jail || peer->parent == parent)
            drop(peer);
    }
}

void delegation_serve(void *delegation, struct call_entry *parent, int listener)
{
    if (listener < 0)
        drop_all(delegation, false, parent);
    else
        add_peer(
            (struct delegation_peer){.delegation = delegation, .parent = parent, .fd = listener},
            on_caller);
}

void delegation_end(struct delegation *delegation)
{
    drop_all(delegation, true, NULL);
}
