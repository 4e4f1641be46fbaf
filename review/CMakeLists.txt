sandy_library(review
    SOURCES
        suggestions.c
        page/activity.c page/grouped.c page/live_log.c page/live_page.c page/log_watch.c
        page/overview.c page/page.c page/page_json.c page/process_tree.c page/recent.c
        page/samples.c page/timeline.c page/view.c page/web_server.c
        read/jail_filter.c read/reader.c read/source.c read/verify.c
        show/export.c show/log_summary.c show/ocsf.c show/ocsf_classes.c show/ocsf_json.c
        show/row.c show/run_list.c show/run_summary.c
        show/runs.c show/table.c show/tally.c
    USES audit base conf proxy PkgConfig::zlib)

# Each module comes after those that it imports.
sandy_join_modules(page.js page/script
    dom format store api list badge fix runs notices totals timeline rules run_head denials hosts
    processes files calls records questions status page live keys main)
sandy_embed(review page/page.css page/page.html ${CMAKE_CURRENT_BINARY_DIR}/page.js)
