// LLVM cannot recover from a fatal error or a failed allocation. Its handlers for them belong to
// the whole process, so only a program that owns its process sets them.
#ifndef LLVM_BRIDGE_FATAL_H
#define LLVM_BRIDGE_FATAL_H

#ifdef __cplusplus
extern "C" {
#endif

// Neither may return.
struct bridge_fatal_handlers {
  void (*fatal_error)(const char *reason);
  void (*out_of_memory)(void);
};

void bridge_handle_fatal_errors(const struct bridge_fatal_handlers *handlers);

#ifdef __cplusplus
}
#endif

#endif
