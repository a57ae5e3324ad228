#include "support/file.h"

#include "support/encoding.h"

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

// Opening standard input again would fail for a socket, and would rewind a file.
static int open_to_read(const char *path) {
  return strcmp(path, "/dev/stdin") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path, O_RDONLY | O_CLOEXEC);
}

struct text file_read_at_most(struct context *context, const char *path, size_t limit) {
  struct reader reader = {
      .descriptor = open_to_read(path), .limit = limit, .contents = {.arena = &context->arena}};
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

static noreturn void fail_at_nul(struct context *context, const char *path, struct text contents) {
  size_t nul = strlen(contents.bytes);
  struct location location = {.line = 1, .column = 1, .file = context_add_file(context, path)};
  if (encoding_is_wide(contents.bytes, contents.length)) {
    context_fail(context, location, "the file seems to be UTF-16 or UTF-32; save it as UTF-8");
  }
  for (size_t index = 0; index < nul; index++) {
    bool ends_line = contents.bytes[index] == '\n';
    location.line += ends_line;
    location.column = ends_line ? 1 : location.column + 1;
  }
  context_fail(context, location, "a NUL byte is not allowed in a source file or other text");
}

struct text file_read_text_at_most(struct context *context, const char *path, size_t limit) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  const size_t mark_length = sizeof byte_order_mark - 1;
  struct text contents = file_read_at_most(context, path, limit);
  if (strlen(text_string(&contents)) != contents.length) {
    fail_at_nul(context, path, contents);
  }
  if (strncmp(text_string(&contents), byte_order_mark, mark_length) == 0) {
    contents.length -= mark_length;
    memmove(contents.bytes, contents.bytes + mark_length, contents.length + 1);
  }
  return contents;
}

struct text file_read_text(struct context *context, const char *path) {
  return file_read_text_at_most(context, path, LARGEST_FILE);
}
