sandy_library(base
    SOURCES base64.c buffer.c child.c cursor.c digest.c error.c fd.c folder.c ip.c list.c
        checked_stat.c map.c path.c text.c thread.c ${system}/system.c
        atomic_file.c
        text_secret.c
    USES OpenSSL::Crypto Threads::Threads)
