sandy_library(proxy
    SOURCES
        client_group.c closing.c connection.c driver.c host_socket.c listener.c origin.c proxy.c state.c
        dial/attempts.c dial/dial.c dial/gssapi.c dial/interfaces.c dial/parent.c
        dial/parent_login.c dial/parent_memory.c dial/parent_refusal.c dial/resolver.c dial/routes.c
        dial/ticket_cache.c
        dns/message.c dns/names.c dns/server.c
        door/direct.c door/proxy_port.c door/socks.c door/socks_message.c door/token.c
        gate/gate.c gate/log.c gate/questions.c gate/refusal.c
        h2/relay.c h2/session.c h2/streams.c
        http/direction.c http/exchange.c http/fields.c http/filter.c http/kept_body.c http/message.c
        http/response.c http/response_framing.c http/response_reader.c http/rewrite.c http/route.c http/state.c
        inspect/mask.c inspect/secrets.c
        io/flow.c io/platform.c io/stream.c io/task.c io/timer.c io/watch.c
        pac/answer.c pac/download.c pac/evaluation.c pac/pac.c
        tls/client_hello.c tls/failure.c tls/handshakes.c tls/layer.c
        tunnel/check.c tunnel/h2_hosts.c tunnel/protocol.c tunnel/tunnel.c
    USES audit base ca conf llhttp PkgConfig::nghttp2 PkgConfig::uv ${CMAKE_DL_LIBS})

# Only the header: the library is loaded if a parent proxy ever asks for Negotiate or NTLM.
# Not gssapi_INCLUDE_DIRS, which CMake forgets on its second run if they came as -isystem.
set_source_files_properties(dial/gssapi.c PROPERTIES COMPILE_OPTIONS "${gssapi_CFLAGS}")
