#include "base/screen.h"

#include "base/buffer.h"
#include "base/fd.h"
#include "base/thread.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

enum {
    LOOK_AGAIN_MS = 100
};

#define SAVE_TITLE "\033[22;2t"
#define RESTORE_TITLE "\033[23;2t"
#define SET_TITLE "\033]2;%s\033\\"
#define NOTIFY_DESKTOP "\033]9;%s\033\\"

static struct {
    pthread_mutex_t lock;
    struct buffer lines;
    size_t dropped;
    bool is_on, has_thread;
} waiting = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool has_saved_title;

bool screen_is_taken(void)
{
    struct termios mode;
    return tcgetattr(STDERR_FILENO, &mode) == 0 && !(mode.c_lflag & ICANON);
}

static void print_waiting(void)
{
    (void)!fd_write_all(STDERR_FILENO, buffer_span(&waiting.lines).data,
                        buffer_length(&waiting.lines));
    if (waiting.dropped)
        fprintf(stderr, "sandy-net: and %zu more lines; see `sandy-net log`\n", waiting.dropped);
    buffer_clear(&waiting.lines);
    waiting.dropped = 0;
}

/* No event tells of a change of the terminal's mode. */
static void *print_when_free(void *unused)
{
    for (bool is_done = false; !is_done;) {
        poll(NULL, 0, LOOK_AGAIN_MS);
        pthread_mutex_lock(&waiting.lock);
        is_done = !waiting.is_on || !screen_is_taken();
        if (is_done)
            print_waiting();
        waiting.has_thread = !is_done;
        pthread_mutex_unlock(&waiting.lock);
    }
    return unused;
}

static void add_line(const char *prefix, const char *line)
{
    buffer_format(&waiting.lines, "%s%s\n", prefix, line);
    waiting.dropped += waiting.lines.failed;
    pthread_t thread;
    if (!waiting.has_thread && (waiting.has_thread = thread_start(&thread, print_when_free, NULL)))
        pthread_detach(thread);
}

static bool postpone(const char *prefix, const char *line)
{
    pthread_mutex_lock(&waiting.lock);
    bool must_wait = waiting.is_on && screen_is_taken();
    if (must_wait)
        add_line(prefix, line);
    else
        print_waiting();
    pthread_mutex_unlock(&waiting.lock);
    return must_wait;
}

void screen_postpone_notices(void)
{
    pthread_mutex_lock(&waiting.lock);
    waiting.is_on = true;
    pthread_mutex_unlock(&waiting.lock);
    notice_divert(postpone);
}

void screen_release_notices(void)
{
    pthread_mutex_lock(&waiting.lock);
    waiting.is_on = false;
    print_waiting();
    pthread_mutex_unlock(&waiting.lock);
}

/* In one write, so that nothing of the program's comes between. */
void screen_alert(const char *text)
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || !terminal || !strcmp(terminal, "dumb"))
        return;
    char shown[512];
    char sequence[3 * sizeof shown];
    text_escape(shown, sizeof shown, text, strlen(text));
    text_format(sequence, sizeof sequence, "%s" SET_TITLE NOTIFY_DESKTOP "\a",
                has_saved_title ? "" : SAVE_TITLE, shown, shown);
    has_saved_title |= fd_write_all(STDERR_FILENO, sequence, strlen(sequence));
}

void screen_end_alert(void)
{
    if (has_saved_title)
        (void)!fd_write_all(STDERR_FILENO, RESTORE_TITLE, strlen(RESTORE_TITLE));
    has_saved_title = false;
}
