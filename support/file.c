#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// Also ends the read of an endless file, such as /dev/zero.
#define LARGEST_FILE ((size_t)4 << 30)

struct reader {
  int descriptor;
  int error;
  size_t limit;
  struct text contents;
};

static void read_all(struct context *context, void *data) {
  (void)context;
  struct reader *reader = data;
  char chunk[16 << 10];
  ssize_t size;
  do {
    size = TEMP_FAILURE_RETRY(read(reader->descriptor, chunk, sizeof chunk));
    reader->error = size < 0 ? errno : 0;
    text_append(&reader->contents, chunk, size < 0 ? 0 : size);
  } while (size > 0 && reader->contents.length <= reader->limit);
}

struct text file_read_at_most(struct context *context, const char *path, size_t limit) {
  struct reader reader = {.descriptor = open(path, O_RDONLY | O_CLOEXEC),
                          .limit = limit,
                          .contents = {.arena = &context->arena}};
  if (reader.descriptor < 0) {
    reader.error = errno;
  } else {
    context_run(context, read_all, &reader);
    close(reader.descriptor);
    context_propagate(context);
  }
  if (reader.error) {
    context_fail(context, NO_LOCATION, "cannot read '%s': %s", path, strerror(reader.error));
  }
  if (reader.contents.length > limit) {
    context_fail(context, NO_LOCATION, "'%s' is over the limit of %zu bytes", path, limit);
  }
  return reader.contents;
}

struct text file_read(struct context *context, const char *path) {
  return file_read_at_most(context, path, LARGEST_FILE);
}
