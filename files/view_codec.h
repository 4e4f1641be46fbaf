/* A view as a message to another process. */
#pragma once

#include "base/codec.h"
#include "files/view.h"

/*
 * Writes a sorted view, or reads into an empty one. Only init needs the entries' content. For that,
 * the reader's `shared` must hold the same bytes as the writer's.
 */
void view_transfer(struct codec *codec, struct view *view, bool with_content);
