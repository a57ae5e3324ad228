#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include "support/context.h"

// The whole file, in the context's arena. Fails with the path and the system's reason.
struct text file_read(struct context *context, const char *path);
struct text file_read_at_most(struct context *context, const char *path, size_t limit);
// A file of text, without its byte-order mark. Fails on UTF-16 and on a NUL byte.
struct text file_read_text(struct context *context, const char *path);
struct text file_read_text_at_most(struct context *context, const char *path, size_t limit);

#endif
