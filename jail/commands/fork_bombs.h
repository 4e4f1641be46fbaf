/* Recognises the well-known one-line fork bombs. Only --pids stops every kind. */
#pragma once

#include "jail/commands/interpreter.h"

bool fork_bomb_is_in(const struct interpreted *program);
