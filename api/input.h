// The files that a program comes in.
#ifndef API_INPUT_H
#define API_INPUT_H

#include "api/compile.h"

// A source or a binary. Fails as soon as it is larger than the front end takes.
struct bridge_file api_read_input(struct context *context, const char *path);
bool api_is_binary(const struct bridge_file *input);
const struct target *api_binary_target(struct context *context, const struct bridge_file *binary);

#endif
