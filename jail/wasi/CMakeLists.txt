# module.c is part of the jail library, since every init has it.
target_sources(linux_backend PRIVATE backend.c unjailed.c unjailed_init.c ../linux/notify/reading_opens.c)
