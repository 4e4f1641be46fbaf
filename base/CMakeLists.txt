sandy_library(base
    SOURCES atomic_file.c base64.c buffer.c checked_stat.c child.c closed_streams.c codec.c cursor.c digest.c error.c fd.c
        file_broker.c folder.c ip.c list.c map.c path.c screen.c self_exec.c text.c text_secret.c
        path_watch.c shell_words.c thread.c ${system}/own_libraries.c ${system}/system.c
    USES OpenSSL::Crypto Threads::Threads)
