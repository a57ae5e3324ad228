// What the command does when it cannot go on: a signal, LLVM's fatal error, or no memory in LLVM.
#ifndef CLI_CRASH_H
#define CLI_CRASH_H

#include "api/compile.h"

// From here on, a crash leaves a reproducer and ends the process with STATUS_INTERNAL_ERROR.
void cli_catch_crashes(void);

// What a reproducer needs, apart from the files that the process opens. It must stay in memory.
void cli_remember_words(api_word_vector words);
void cli_remember_standard_input(const char *bytes, size_t size);

// Walks the paths that the process has opened to read, from NULL to NULL. One may come again.
const char *cli_next_read_path(const char *previous);

// Makes a script in the temporary folder. Returns its path, or NULL. A signal handler may call it.
const char *cli_write_reproducer(const char *cause);

#endif
