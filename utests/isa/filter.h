#ifndef UTESTS_ISA_FILTER_H
#define UTESTS_ISA_FILTER_H

#include "support/context.h"

// The output of the shell command `before FILE after`, where FILE holds the input. The command
// must succeed.
struct text run_filter(struct context *context, const char *before, const char *after,
                       const char *input, size_t size);

#endif
