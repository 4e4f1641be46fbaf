sandy_library(base
    SOURCES buffer.c cursor.c error.c fd.c folder.c ip.c list.c map.c path.c text.c thread.c
    USES Threads::Threads)
