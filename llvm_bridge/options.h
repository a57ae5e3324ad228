// From build options and a target to Clang's command line.
#ifndef LLVM_BRIDGE_OPTIONS_H
#define LLVM_BRIDGE_OPTIONS_H

#include "llvm_bridge/bridge.h"

typedef VECTOR(const char *) bridge_word_vector;

// In the context's arena. Unwinds on an option that is unknown or lacks its value.
bridge_word_vector bridge_clang_arguments(struct context *context,
                                          const struct bridge_request *request);

#endif
