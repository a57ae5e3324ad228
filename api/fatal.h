#ifndef API_FATAL_H
#define API_FATAL_H

#include "llvm_bridge/fatal.h"

// For the whole process, so the library never calls it. `handlers` must last as long.
static inline void api_handle_fatal_errors(const struct bridge_fatal_handlers *handlers) {
  bridge_handle_fatal_errors(handlers);
}

#endif
