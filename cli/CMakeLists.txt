sandy_library(cli
    SOURCES
        allow.c apply.c ask.c ca.c check.c connect.c deny.c diff.c discard.c doctor.c exec.c explain.c
        host_port.c init.c kept_fds.c learn.c log.c profile.c proxy.c prune.c ps.c publish.c reload.c report.c
        run.c stop.c trust.c ui.c
        call.c call_foreground.c call_narrowings.c call_options.c call_terminal.c delegated_run.c
        enter.c ssh_config.c enter/branches.c enter/claim.c enter/container.c enter/entry.c enter/git_jail.c
        enter/launch.c enter/main_settings.c enter/removal.c enter/ssh_files.c enter/tools.c
        check_commands.c explain_command.c
        # What several commands share.
        arguments.c change.c client.c jail_list.c suspended.c commands.c conceal.c confirm.c detach.c held_changes.c line_diff.c logs.c
        overlay_changes.c page_scope.c patch.c project_state.c settings.c
        serve.c serve/change_methods.c serve/change_work.c serve/command_methods.c serve/encoding.c serve/file_methods.c
        serve/loop.c serve/params.c serve/policy_methods.c serve/request_reader.c serve/scopes.c serve/served_jail.c serve/server.c
        serve/signals.c serve/starter_client.c serve/served_call.c serve/stderr_relay.c serve/waiters.c serve/writer.c
    USES environment review supervisor)
sandy_embed(cli enter/add_tree.sh enter/list_work.sh)

add_executable(sandy-net main.c)
target_compile_definitions(cli PUBLIC SANDY_VERSION="${PROJECT_VERSION}")
target_link_libraries(sandy-net PRIVATE cli ${system}_backend warnings)
set_target_properties(sandy-net PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(SANDY_STATIC)
    target_sources(sandy-net PRIVATE ../ca/linked_openssl.c)
endif()
