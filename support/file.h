#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include "support/context.h"

// The whole file, in the context's arena. Fails with the path and the system's reason.
struct text file_read(struct context *context, const char *path);
struct text file_read_at_most(struct context *context, const char *path, size_t limit);

#endif
