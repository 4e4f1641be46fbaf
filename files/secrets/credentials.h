/* Hides the usual places of keys, tokens, histories and browser profiles. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

MUST_USE bool credentials_hide(struct file_plan *files, const struct file_inputs *inputs,
                               struct error *err);
