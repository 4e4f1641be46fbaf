/* Carries one HTTP/2 stream between the two sessions, through the request filter. */
#pragma once

#include "proxy/h2/state.h"

struct h2_stream *h2_stream_find(struct h2_side *side, int32_t id);
MUST_USE bool h2_stream_open(struct h2_relay *relay, int32_t id);
void h2_stream_take_fields(struct h2_side *side, struct h2_stream *stream, bool is_last);
void h2_stream_take_bytes(struct h2_side *side, int32_t id, struct span bytes);
void h2_stream_take_end(struct h2_side *side, struct h2_stream *stream);
void h2_stream_give_bytes(struct h2_side *side, int32_t id, size_t length, struct buffer *out);
void h2_stream_note_end_sent(struct h2_side *side, struct h2_stream *stream);

/* `lost`, unless NULL, says why the origin's connection has gone. May free the stream. */
void h2_stream_close(struct h2_side *side, struct h2_stream *stream, uint32_t code,
                     const struct refusal *lost);
void h2_stream_free(struct h2_relay *relay, struct h2_stream *stream);
