#include "audit/event_codec.h"

void event_transfer(struct codec *codec, struct event *event)
{
    const char **texts[] = {&event->op,     &event->path, &event->reason,
                            &event->detail, &event->fix,  &event->exe};
    CODEC_VALUE(codec, event->kind);
    CODEC_VALUE(codec, event->verdict);
    CODEC_VALUE(codec, event->pid);
    CODEC_VALUE(codec, event->count);
    CODEC_VALUE(codec, event->is_announced);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        codec_text(codec, texts[i]);
    event->kind = event->kind == EVENT_SYSCALL ? EVENT_SYSCALL : EVENT_FILE;
    codec->failed |= event->verdict > VERDICT_ERROR || !event->op;
}
