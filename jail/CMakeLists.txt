sandy_library(jail
    SOURCES command.c environment.c plan.c planner.c ports.c probe_report.c secret_variables.c
        outside_program.c tool_variables.c
        builtins/builtins.c builtins/call_starter.c builtins/file_commands.c
        wasi/module.c
        commands/allow_list.c commands/dangerous.c commands/downloads.c commands/fork_bombs.c
        commands/git_command.c commands/interpreter.c commands/judge.c commands/known_files.c
        commands/plan.c commands/readings.c commands/removals.c commands/shared_history.c
        commands/shell_text.c commands/started.c
        darwin/backend.c darwin/profile.c
    USES audit base ca conf files proxy)
sandy_embed(jail darwin/baseline.sb)

# A program links one back end.
add_subdirectory(darwin)
if(NOT APPLE)
    add_subdirectory(linux)
    add_subdirectory(container)
    add_subdirectory(wasi)
endif()
