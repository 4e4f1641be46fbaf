sandy_library(audit
    SOURCES audit.c hash_chain.c event.c event_codec.c fold.c json.c last_run.c line.c logfile.c record.c summary.c times.c
        changes.c programs.c queue.c quota.c
    USES base)
