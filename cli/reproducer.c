// A reproducer is a shell script. It writes each file that the command had read under a new folder,
// which stands for the root, and runs the same command line there. A crash does not say which files
// those were, so the linker sends every call of `open`, Clang's too, through here.
//
// It is written from a signal handler: nothing here allocates or takes a lock.
#include "cli/crash.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
  api_word_vector words;
  const char *standard_input;
  size_t standard_input_size;
  atomic_size_t paths_length; // goes on growing once they no longer fit
  char paths[1 << 20];        // each with its NUL
} remembered;

struct script {
  int descriptor;
  bool has_failed;
  size_t length;
  char buffer[4096];
};

int open_as_usual(const char *path, int flags, ...) __asm__("__real_open");
int cli_open_and_remember(const char *path, int flags, ...) __asm__("__wrap_open");

int cli_open_and_remember(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
  mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  int descriptor = open_as_usual(path, flags, mode);
  if (descriptor >= 0 && (flags & O_ACCMODE) == O_RDONLY) {
    size_t size = strlen(path) + 1;
    size_t start = atomic_fetch_add(&remembered.paths_length, size);
    if (start + size <= sizeof remembered.paths) {
      memcpy(remembered.paths + start, path, size);
    }
  }
  return descriptor;
}

const char *cli_next_read_path(const char *previous) {
  const char *path = previous ? previous + strlen(previous) + 1 : remembered.paths;
  return path < remembered.paths + sizeof remembered.paths && *path ? path : NULL;
}

void cli_remember_words(api_word_vector words) {
  remembered.words = words;
}

void cli_remember_standard_input(const char *bytes, size_t size) {
  remembered.standard_input = bytes;
  remembered.standard_input_size = size;
}

static void flush(struct script *script) {
  script->has_failed |=
      write(script->descriptor, script->buffer, script->length) != (ssize_t)script->length;
  script->length = 0;
}

static void put(struct script *script, const char *text) {
  for (; *text; text++) {
    script->buffer[script->length++] = *text;
    if (script->length == sizeof script->buffer) {
      flush(script);
    }
  }
}

// Within single quotes.
static void put_character(struct script *script, char character) {
  put(script, character == '\'' ? "'\\''" : (char[]){character, 0});
}

static void put_quoted(struct script *script, const char *text, size_t length) {
  put(script, "'");
  for (size_t index = 0; index < length; index++) {
    put_character(script, text[index]);
  }
  put(script, "'");
}

// For printf's %b, within single quotes. Text stays readable.
static void put_bytes(struct script *script, const char *bytes, size_t size) {
  for (size_t index = 0; index < size; index++) {
    unsigned char byte = bytes[index];
    if (byte == '\\') {
      put(script, "\\\\");
    } else if ((byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t') {
      put_character(script, bytes[index]);
    } else {
      static const char digits[] = "01234567";
      put(script,
          (char[]){'\\', '0', digits[byte >> 6], digits[byte >> 3 & 7], digits[byte & 7], 0});
    }
  }
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

// Names a device or a descriptor, and so is neither saved nor moved.
static bool is_special(const char *path) {
  return (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/")) ||
         starts_with(path, "/proc/");
}

// Moves an absolute path under the new root, also in -I/path or --name=/path.
static void put_word(struct script *script, const char *word) {
  const char *slash = strchr(word, '/');
  size_t head = slash ? slash - word : 0;
  bool follows_option = *word == '-' && head == (word[1] == 'M' ? 3 : 2);
  put(script, " ");
  if (slash && (head == 0 || follows_option || strchr("=:@", slash[-1])) && !is_special(slash)) {
    put_quoted(script, word, head);
    put(script, "\"$root\"");
    word = slash;
  }
  put_quoted(script, word, strlen(word));
}

static void put_file(struct script *script, const char *path) {
  struct stat status;
  if (is_special(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
    return;
  }
  int descriptor = open_as_usual(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return;
  }
  put(script, *path == '/' ? "save \"$root\"" : "save ./");
  put_quoted(script, path, strlen(path));
  put(script, " '");
  char chunk[4096];
  for (ssize_t size; (size = read(descriptor, chunk, sizeof chunk)) > 0;) {
    put_bytes(script, chunk, size);
  }
  put(script, "'\n\n");
  close(descriptor);
}

static void put_files(struct script *script) {
  for (const char *path = NULL; (path = cli_next_read_path(path));) {
    const char *first = remembered.paths;
    while (strcmp(first, path) != 0) {
      first += strlen(first) + 1;
    }
    if (first == path) {
      put_file(script, path);
    }
  }
  if (remembered.paths_length > sizeof remembered.paths) {
    put(script, "# The command read too many files for all to be here.\n");
  }
}

static void put_script(struct script *script, const char *cause) {
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder)) {
    strcpy(folder, "/");
  }
  put(script, "#!/bin/sh\n"
              "# Repeats a crash of cruller " CRULLER_VERSION " in a new folder.\n"
              "# CRULLER names the command to run.\n"
              "set -e\n"
              "cause=");
  put_quoted(script, cause, strlen(cause));
  put(script, "\nroot=$(mktemp -d)\n"
              "echo \"Files are in $root. The crash was: $cause\" >&2\n"
              "save() { mkdir -p \"${1%/*}\" && printf %b \"$2\" >\"$1\"; }\n"
              "folder=\"$root\"");
  put_quoted(script, folder, strlen(folder));
  put(script, "\nmkdir -p \"$folder\"\ncd \"$folder\"\n\n");
  put_files(script);
  if (remembered.standard_input) {
    put(script, "printf %b '");
    put_bytes(script, remembered.standard_input, remembered.standard_input_size);
    put(script, "' |\n");
  }
  put(script, "\"${CRULLER:-cruller}\"");
  VECTOR_EACH (word, &remembered.words) {
    put_word(script, *word);
  }
  put(script, "\n");
  flush(script);
}

const char *cli_write_reproducer(const char *cause) {
  static const char name[] = "/cruller-crash-XXXXXX.sh";
  static char path[PATH_MAX];
  const char *folder = getenv("TMPDIR");
  if (!folder || !*folder || strlen(folder) + sizeof name > sizeof path) {
    folder = "/tmp";
  }
  memcpy(stpcpy(path, folder), name, sizeof name);
  struct script script = {.descriptor = mkostemps(path, sizeof ".sh" - 1, O_CLOEXEC)};
  if (script.descriptor < 0) {
    return NULL;
  }
  fchmod(script.descriptor, S_IRWXU);
  put_script(&script, cause);
  if (close(script.descriptor) != 0 || script.has_failed) {
    unlink(path);
    return NULL;
  }
  return path;
}
