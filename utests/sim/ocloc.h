#ifndef UTESTS_SIM_OCLOC_H
#define UTESTS_SIM_OCLOC_H

#include "support/context.h"

// The zebin that Intel's compiler makes for skl. An error from it fails the test.
struct text ocloc_compile(struct context *context, const char *source, const char *options);

#endif
