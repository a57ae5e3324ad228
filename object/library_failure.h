// libelf, libdw, libyaml and msgpack-c fail in one way for bad input and for a lack of memory.
#ifndef OBJECT_LIBRARY_FAILURE_H
#define OBJECT_LIBRARY_FAILURE_H

#include "support/context.h"

#include <errno.h>

// Unwinds if an allocation has failed since errno was cleared.
static inline void object_check_memory(struct context *context) {
  if (errno == ENOMEM) {
    context_fail_out_of_memory(context);
  }
}

#endif
