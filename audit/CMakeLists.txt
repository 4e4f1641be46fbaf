sandy_library(audit
    SOURCES
        audit.c chain.c event.c fold.c json.c logfile.c summary.c
        page/overview.c page/page.c
        read/last_run.c read/reader.c read/record.c read/source.c read/times.c read/verify.c
        show/export.c show/row.c show/table.c show/tally.c
    USES base)
sandy_embed(audit page/page.css page/page.html page/page.js)
