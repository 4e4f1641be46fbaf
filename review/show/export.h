/* Records for other programs. */
#pragma once

#include "audit/record.h"

/* Appends valid JSON, or the inside of a string of it, with all but ASCII escaped. */
void export_ascii(struct span rest, struct buffer *out);

/* The line as it is, except that it is always ASCII. */
void export_json(const struct record *record, struct buffer *out);

void export_csv_titles(struct buffer *out);
void export_csv(const struct record *record, struct buffer *out);

/* One cell of text that is safe to show (RFC 4180). No spreadsheet takes it for a formula. */
void export_csv_cell(struct span text, struct buffer *out);
