#include "llvm_bridge/fatal.h"

#include <llvm/Support/ErrorHandling.h>

#include <new>

void bridge_handle_fatal_errors(const bridge_fatal_handlers *handlers) {
  using Handlers = const bridge_fatal_handlers *;
  void *data = const_cast<bridge_fatal_handlers *>(handlers);
  llvm::install_fatal_error_handler([](void *data, const char *reason,
                                       bool) { static_cast<Handlers>(data)->fatal_error(reason); },
                                    data);
  llvm::install_bad_alloc_error_handler(
      [](void *data, const char *, bool) { static_cast<Handlers>(data)->out_of_memory(); }, data);
  std::set_new_handler(handlers->out_of_memory);
}
