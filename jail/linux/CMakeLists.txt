add_executable(filter_compiler filter_compiler.c)
target_link_libraries(filter_compiler PRIVATE PkgConfig::seccomp warnings)
target_include_directories(filter_compiler PRIVATE
    ${PROJECT_BINARY_DIR}/include/base ${PROJECT_BINARY_DIR}/include/jail)
add_custom_command(OUTPUT seccomp_filters.h
    COMMAND filter_compiler seccomp_filters.h DEPENDS filter_compiler)

# What runs inside the jail. The binary has it too, for `doctor` and for init_start.c's fallback.
add_library(init_code STATIC
    landlock.c lineage.c namespace_advice.c notified_call.c seccomp_filters.h
    ancestry.c init/call_command.c init/call_request.c init/call_server.c init/handles.c
    init/inner_init.c init/inner_mounts.c init/inner_writes.c
    init/capture.c init/channel.c init/confine.c init/covers.c
    init/held_mounts.c init/id_filter.c init/init.c init/kept_fds.c init/layer_contexts.c
    init/limits.c init/mount_api.c init/mounts.c init/nested_mounts.c init/nested_root.c
    init/netlink.c init/network.c init/overlay.c init/plan.c init/private_folder.c init/queries.c
    init/remount_watch.c init/shared_home.c init/signals.c init/socket_address.c
    init/socket_caller.c init/socket_files.c init/socket_guard.c init/socket_message.c
    init/socket_owner.c init/socket_perform.c init/socket_privilege.c init/streams.c
    init/system_mounts.c init/watch_sharing.c init/workload.c
    init/program_barrier.c
    notify/path_walk.c)
target_link_libraries(init_code PUBLIC jail PRIVATE warnings)
target_include_directories(init_code PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

set(init_program ${CMAKE_CURRENT_BINARY_DIR}/sandy-net-init)
if(SANDY_SANITIZE)
    # A sanitizer cannot be linked statically, so that build always takes the fallback.
    file(CONFIGURE OUTPUT ${init_program} CONTENT "")
else()
    # A static PIE crashes at its start if it has a run path. CMake's own can be left out, but not
    # one that LDFLAGS or a wrapper of the linker adds.
    include(CheckCSourceRuns)
    set(CMAKE_REQUIRED_LIBRARIES -static-pie)
    check_c_source_runs("int main(void) { return 0; }" STATIC_PIE_RUNS)
    unset(CMAKE_REQUIRED_LIBRARIES)
    if(NOT STATIC_PIE_RUNS)
        set(STATIC_PIE_RUNS OFF)
    endif()

    # The archives alone, so that a use of any library but libc does not link.
    add_executable(sandy-net-init init/main.c)
    add_dependencies(sandy-net-init init_code)
    target_include_directories(sandy-net-init PRIVATE $<TARGET_PROPERTY:init_code,INCLUDE_DIRECTORIES>)
    target_link_libraries(sandy-net-init PRIVATE warnings Threads::Threads
        $<TARGET_FILE:init_code> $<TARGET_FILE:jail> $<TARGET_FILE:files> $<TARGET_FILE:base>
        $<IF:$<BOOL:${STATIC_PIE_RUNS}>,-static-pie,-static>) # here, to come after the -pie of CMake
    set_target_properties(sandy-net-init PROPERTIES
        SKIP_BUILD_RPATH ON POSITION_INDEPENDENT_CODE "${STATIC_PIE_RUNS}")
    target_link_options(sandy-net-init PRIVATE -s -Wl,--gc-sections)
endif()
set_source_files_properties(init_image.c PROPERTIES OBJECT_DEPENDS ${init_program}
    COMPILE_DEFINITIONS INIT_PROGRAM="${init_program}" COMPILE_OPTIONS -fno-lto)

add_library(linux_backend OBJECT
    backend.c cgroup.c confinement.c control_transport.c init_image.c init_start.c
    jail.c job.c layer_join.c probe.c resources.c socket_protection.c supervisor_files.c
    ../../proxy/linux/platform.c ../../proxy/linux/poller.c
    notify/caller_threads.c notify/change_authors.c
    notify/call_authorship.c notify/call_configs.c notify/call_paths.c notify/calling_program.c
    notify/call_sources.c notify/narrowed_calls.c notify/caller_memory.c notify/exec_calls.c
    notify/held_calls.c notify/held_moves.c notify/layer_calls.c notify/layer_copy_up.c
    notify/layer_rename.c notify/namespace_calls.c notify/nested_paths.c
    notify/restored_covers.c notify/socket_forward.c notify/write_notify.c
    notify/call_refusals.c notify/change_watch.c notify/file_record.c notify/open_writers.c
    notify/read_calls.c notify/started_programs.c
    notify/caller_stderr.c notify/exec_answers.c notify/exec_call.c notify/exec_rules.c
    pac/engine.c pac/process.c pac/script.c
    streams/input_relay.c streams/kept_relays.c streams/output_relay.c streams/standard_streams.c
    streams/stream_relay.c)
target_sources(linux_backend PRIVATE backend_choice.c)
target_sources(linux_backend PRIVATE inner_jail.c queries_client.c streams/caller_streams.c)
target_link_libraries(linux_backend PUBLIC init_code PRIVATE warnings)
add_dependencies(linux_backend init_code)
if(NOT SANDY_SANITIZE)
    add_dependencies(linux_backend sandy-net-init)
endif()

# Only Duktape's header, since the library is loaded when a PAC file is given.
sandy_embed(linux_backend pac/functions.js)
target_include_directories(linux_backend SYSTEM PRIVATE ${duktape_INCLUDE_DIRS})
if(SANDY_STATIC)
    set_source_files_properties(pac/engine.c PROPERTIES OBJECT_DEPENDS ${duktape_LINK_LIBRARIES}
        COMPILE_DEFINITIONS DUKTAPE_LIBRARY="${duktape_LINK_LIBRARIES}" COMPILE_OPTIONS -fno-lto)
endif()
