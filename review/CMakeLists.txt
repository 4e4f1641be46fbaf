sandy_library(review
    SOURCES
        suggestions.c
        page/live_page.c page/overview.c page/page.c page/web_server.c
        read/jail_filter.c read/reader.c read/source.c read/verify.c
        show/export.c show/log_summary.c show/ocsf.c show/ocsf_classes.c show/ocsf_json.c
        show/row.c show/run_list.c show/run_summary.c
        show/runs.c show/table.c show/tally.c
    USES audit base conf proxy)
sandy_embed(review page/page.css page/page.html page/page.js)
