#include "audit/event_codec.h"

#include <string.h>

/* The file guard cannot speak for the proxy, nor start or end the run. */
static bool is_guards(const struct event *event)
{
    enum event_kind kind = event->kind;
    if (kind == EVENT_RUN)
        return event->op && (!strcmp(event->op, "folded") || !strcmp(event->op, "unrecorded"));
    return kind == EVENT_SYSCALL || kind == EVENT_EXEC || kind == EVENT_CHANGE ||
           kind == EVENT_READ;
}

void event_transfer(struct codec *codec, struct event *event)
{
    const char **texts[] = {&event->op,  &event->path, &event->rule, &event->reason, &event->detail,
                            &event->fix, &event->exe,  &event->cwd,  &event->within, &event->run};
    CODEC_VALUE(codec, event->kind);
    CODEC_VALUE(codec, event->verdict);
    CODEC_VALUE(codec, event->pid);
    CODEC_VALUE(codec, event->ppid);
    CODEC_VALUE(codec, event->host_pid);
    CODEC_VALUE(codec, event->count);
    CODEC_VALUE(codec, event->call);
    CODEC_VALUE(codec, event->is_announced);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        codec_text(codec, texts[i]);
    codec_span(codec, &event->words);
    event->kind = is_guards(event) ? event->kind : EVENT_FILE;
    codec->failed |=
        event->verdict > VERDICT_ERROR || !(event->kind == EVENT_EXEC ? event->exe : event->op);
}
