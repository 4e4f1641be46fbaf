sandy_library(audit
    SOURCES audit.c event.c summary.c
    USES base)
