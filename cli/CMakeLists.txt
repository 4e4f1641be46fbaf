sandy_library(cli
    SOURCES
        allow.c deny.c host_port.c publish.c reload.c stop.c
        apply.c arguments.c ask.c ca.c change.c check.c client.c commands.c confirm.c connect.c
        detach.c doctor.c profile.c
        diff.c discard.c explain.c init.c learn.c log.c logs.c proxy.c ps.c report.c
        overlay_changes.c run.c settings.c trust.c ui.c
        project_state.c prune.c
        held_changes.c line_diff.c patch.c
    USES review supervisor)

add_executable(sandy-net main.c)
target_compile_definitions(cli PUBLIC SANDY_VERSION="${PROJECT_VERSION}")
target_link_libraries(sandy-net PRIVATE cli ${system}_backend warnings)
set_target_properties(sandy-net PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(SANDY_STATIC)
    target_sources(sandy-net PRIVATE ../ca/linked_openssl.c)
endif()
