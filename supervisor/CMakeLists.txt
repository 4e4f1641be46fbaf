sandy_library(supervisor
    SOURCES
        abort_handler.c own_files.c pac_file.c run.c service.c standalone.c start_record.c
        control/event_stream.c
        recorded_arguments.c unconfined.c
        control/call_limits.c control/call_records.c control/calls.c control/delegated_log.c
        control/delegation.c
        control/judge.c control/live.c control/saved_status.c control/server.c control/socket.c
        control/command_questions.c
        inspect/inspection.c inspect/secret_source.c inspect/stand_in_key.c inspect/trust_stores.c
    USES audit base ca conf files guard jail proxy)
