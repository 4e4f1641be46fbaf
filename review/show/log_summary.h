/* The totals of a log by destination, file, process and program, on standard output. */
#pragma once

#include "review/read/reader.h"

enum log_summary_format {
    LOG_SUMMARY_TABLE,
    LOG_SUMMARY_JSON,
    LOG_SUMMARY_CSV,
};

MUST_USE bool log_summary_print(struct reader *reader, enum log_summary_format format,
                                struct error *err);
