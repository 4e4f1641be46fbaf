#include "proxy/io/task.h"

#include "base/thread.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>

struct task {
    uv_async_t async; /* first, so that the handle leads to the task */
    struct waker waker;
    void (*work)(void *data);
    bool delivered;

    /* Guarded by `task_lock`. The loop and the thread each have a reference. */
    bool released;
    int references;

    alignas(max_align_t) char data[];
};

static pthread_mutex_t task_lock = PTHREAD_MUTEX_INITIALIZER;

static void drop_reference(struct task *task, bool finished)
{
    pthread_mutex_lock(&task_lock);
    if (finished && !task->released)
        uv_async_send(&task->async);
    bool last = --task->references == 0;
    pthread_mutex_unlock(&task_lock);
    if (last)
        free(task);
}

static void *run_task(void *argument)
{
    struct task *task = argument;
    task->work(task->data);
    drop_reference(task, true);
    return NULL;
}

static void on_finished(uv_async_t *async)
{
    struct task *task = (struct task *)async;
    task->delivered = true;
    task->waker.wake(task->waker.owner);
}

struct task *task_start(uv_loop_t *loop, void (*work)(void *data), const void *data, size_t size,
                        struct waker waker)
{
    struct task *task = calloc(1, sizeof *task + size);
    int result = task ? uv_async_init(loop, &task->async, on_finished) : UV_ENOMEM;
    if (result < 0) {
        free(task);
        errno = -result;
        return NULL;
    }
    task->waker = waker;
    task->work = work;
    task->references = 2;
    memcpy(task->data, data, size);
    pthread_t thread;
    if (thread_start(&thread, run_task, task)) {
        pthread_detach(thread);
        return task;
    }
    task->references = 1;
    task_release(&task);
    return NULL;
}

const void *task_result(const struct task *task)
{
    return task->delivered ? task->data : NULL;
}

static void on_closed(uv_handle_t *handle)
{
    drop_reference((struct task *)handle, false);
}

void task_release(struct task **task)
{
    if (!*task)
        return;
    pthread_mutex_lock(&task_lock);
    (*task)->released = true;
    pthread_mutex_unlock(&task_lock);
    uv_close((uv_handle_t *)&(*task)->async, on_closed);
    *task = NULL;
}
