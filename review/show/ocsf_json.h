/* Writes nested JSON objects from the fields of a record, which are escaped already. */
#pragma once

#include "audit/record.h"

/* Each adds a member to the object that is open, with a comma if it is not the first. */
void ocsf_open(struct buffer *out, const char *key);
void ocsf_number(struct buffer *out, const char *key, uint64_t value);

/* These add nothing for an empty value. `written` is as in the log. */
void ocsf_text(struct buffer *out, const char *key, const char *value);
void ocsf_written(struct buffer *out, const char *key, struct span written);

/* Only if the field holds a number of at most `most`. */
void ocsf_field_number(struct buffer *out, const char *key, struct span written, uint64_t most);

void ocsf_close(struct buffer *out);
