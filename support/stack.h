// Calling a function on a larger stack than the thread's own.
#ifndef SUPPORT_STACK_H
#define SUPPORT_STACK_H

#include <stdbool.h>
#include <stddef.h>

// `body` must return, not unwind. Untouched pages cost nothing. False if there is no memory.
bool stack_run(size_t size, void (*body)(void *data), void *data);

#endif
