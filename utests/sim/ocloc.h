#ifndef UTESTS_SIM_OCLOC_H
#define UTESTS_SIM_OCLOC_H

#include "utests/sim/machine.h"

// The zebin that Intel's compiler makes. An error from it fails the test.
struct text ocloc_compile(struct context *context, const char *device, const char *source,
                          const char *options);
// Compiles and loads it for skl, with `id` defined as the work-item's number.
void ocloc_load(struct machine *machine, const char *options, const char *source);

#endif
