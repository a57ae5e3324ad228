// The cache of compiled programs: a file for each, named by a hash of the whole request and of the
// compiler's build. Which files a build includes is known only after it, so an entry lists them
// with their hashes, and holds only while each is unchanged. Anything that goes wrong is a miss.
//
// An entry is a checksum of the rest, then pieces, each after its size: the log, the binary, and
// a name and a hash for each dependency.
#include "driver/cache.h"

#include "driver/driver.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A small entry is charged this much, which keeps the folder short enough to scan on each write.
enum { SMALLEST_CHARGE = 128 << 10 };

_Static_assert(sizeof(XXH128_hash_t) == DRIVER_CHECKSUM_SIZE, "the checksum is one hash");

struct buffer {
  char *bytes; // to be freed; NULL if there was no such file
  size_t size;
};

static struct buffer read_file(const char *path) {
  struct buffer contents = {0};
  struct stat status;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return contents;
  }
  if (fstat(descriptor, &status) == 0) {
    // A folder counts as an empty file: it is a dependency where a build found it missing.
    status.st_size = S_ISREG(status.st_mode) ? status.st_size : 0;
    contents = (struct buffer){.bytes = malloc(status.st_size + 1), .size = status.st_size};
  }
  if (contents.bytes && read(descriptor, contents.bytes, contents.size) != status.st_size) {
    contents.size = 0;
  }
  close(descriptor);
  return contents;
}

static XXH128_hash_t hash_of(const void *bytes, size_t size) {
  return bytes ? XXH3_128bits(bytes, size) : (XXH128_hash_t){0};
}

static void mix(XXH128_hash_t *key, const void *bytes, size_t size) {
  const XXH128_hash_t pair[] = {*key, hash_of(bytes, size)};
  *key = hash_of(pair, sizeof pair);
}

static void mix_files(XXH128_hash_t *key, const struct cru_file *files, size_t count) {
  mix(key, &count, sizeof count);
  for (size_t index = 0; index < count; index++) {
    mix(key, files[index].name, strlen(files[index].name));
    mix(key, files[index].contents.data, files[index].contents.size);
  }
}

static char *entry_path(const char *folder, const struct cru_build *build) {
  XXH128_hash_t key = {0};
  const uint32_t settings[] = {build->output,      build->simd_width, build->wave_size,
                               build->least_waves, build->most_waves, build->forces_spills};
  mix(&key, cru_build_id().data, cru_build_id().size);
  mix(&key, build->target, strlen(build->target));
  mix(&key, build->options, strlen(build->options));
  mix(&key, build->checks ? build->checks : "", build->checks ? strlen(build->checks) : 0);
  mix(&key, settings, sizeof settings);
  mix_files(&key, build->inputs, build->input_count);
  mix_files(&key, build->headers, build->header_count);
  char *path;
  return asprintf(&path, "%s/%016llx%016llx", folder, (unsigned long long)key.high64,
                  (unsigned long long)key.low64) < 0
             ? NULL
             : path;
}

// Its data is NULL at the end.
static struct cru_bytes take_piece(struct cru_bytes *rest) {
  size_t size;
  if (rest->size < sizeof size) {
    return (struct cru_bytes){0};
  }
  memcpy(&size, rest->data, sizeof size);
  const char *start = (const char *)rest->data + sizeof size;
  size = MIN(size, rest->size - sizeof size);
  *rest = (struct cru_bytes){.data = start + size, .size = rest->size - sizeof size - size};
  return (struct cru_bytes){.data = start, .size = size};
}

static bool dependencies_hold(struct cru_bytes rest) {
  bool hold = true;
  while (hold && rest.size) {
    struct cru_bytes name = take_piece(&rest);
    struct cru_bytes expected = take_piece(&rest);
    char *path = driver_copy(name.data, name.size);
    errno = 0;
    struct buffer contents = path ? read_file(path) : (struct buffer){0};
    XXH128_hash_t hash = hash_of(contents.bytes, contents.size);
    hold = path && errno != ENOMEM && expected.size == sizeof hash &&
           memcmp(expected.data, &hash, sizeof hash) == 0;
    free(contents.bytes);
    free(path);
  }
  return hold;
}

const struct cru_program *driver_load_entry(struct cru_bytes pieces, char **log) {
  struct cru_bytes messages = take_piece(&pieces);
  struct cru_bytes binary = take_piece(&pieces);
  const struct cru_program *program = dependencies_hold(pieces) ? cru_load(binary) : NULL;
  if (!program || program->status != CRU_SUCCESS) {
    cru_free_program(program);
    return NULL;
  }
  *log = driver_copy(messages.data, messages.size);
  return program;
}

static const struct cru_program *look_up(const char *path, char **log) {
  struct buffer entry = read_file(path);
  const struct cru_program *program = NULL;
  if (entry.bytes && entry.size > DRIVER_CHECKSUM_SIZE) {
    struct cru_bytes pieces = {.data = entry.bytes + DRIVER_CHECKSUM_SIZE,
                               .size = entry.size - DRIVER_CHECKSUM_SIZE};
    XXH128_hash_t checksum = hash_of(pieces.data, pieces.size);
    if (memcmp(entry.bytes, &checksum, sizeof checksum) == 0) {
      program = driver_load_entry(pieces, log);
    }
  }
  if (program) {
    utimensat(AT_FDCWD, path, NULL, 0); // marks it as recently used
  }
  free(entry.bytes);
  return program;
}

static void put_piece(FILE *stream, const void *bytes, size_t size) {
  fwrite(&size, sizeof size, 1, stream);
  fwrite(bytes, 1, size, stream);
}

struct cru_bytes driver_make_entry(const struct cru_program *program) {
  struct buffer entry = {0};
  FILE *stream = open_memstream(&entry.bytes, &entry.size);
  if (!stream) {
    return (struct cru_bytes){0};
  }
  XXH128_hash_t hash = {0};
  fwrite(&hash, sizeof hash, 1, stream);
  put_piece(stream, program->log, strlen(program->log));
  put_piece(stream, program->binary.data, program->binary.size);
  for (size_t index = 0; index < program->dependency_count; index++) {
    const struct cru_file *file = &program->dependencies[index];
    hash = hash_of(file->contents.data, file->contents.size);
    put_piece(stream, file->name, strlen(file->name));
    put_piece(stream, &hash, sizeof hash);
  }
  bool has_failed = ferror(stream);
  if (fclose(stream) != 0 || has_failed || !entry.bytes) {
    free(entry.bytes);
    return (struct cru_bytes){0};
  }
  hash = hash_of(entry.bytes + sizeof hash, entry.size - sizeof hash);
  memcpy(entry.bytes, &hash, sizeof hash);
  return (struct cru_bytes){.data = entry.bytes, .size = entry.size};
}

// Makes the folders that lead to a file.
static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

static void store(char *path, struct cru_bytes entry) {
  char *temporary;
  if (asprintf(&temporary, "%s.XXXXXX", path) < 0) {
    return;
  }
  make_folders(path);
  int descriptor = mkostemp(temporary, O_CLOEXEC);
  if (descriptor >= 0) {
    bool is_whole = write(descriptor, entry.data, entry.size) == (ssize_t)entry.size;
    if (close(descriptor) != 0 || !is_whole || rename(temporary, path) != 0) {
      unlink(temporary);
    }
  }
  free(temporary);
}

struct listing {
  const char *name;
  uint64_t charge;
  uint64_t time;
};

static int compare_newest_first(const void *left, const void *right) {
  uint64_t first = ((const struct listing *)left)->time;
  uint64_t second = ((const struct listing *)right)->time;
  return (first < second) - (first > second);
}

// Temporary files count too, so that those of a killed process go in the end.
static int is_entry(const struct dirent *file) {
  return strspn(file->d_name, "0123456789abcdef") == 2 * sizeof(XXH128_hash_t);
}

static void evict(const char *folder, uint64_t limit) {
  struct dirent **files = NULL;
  int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  int count = descriptor < 0 ? 0 : scandirat(descriptor, ".", &files, is_entry, NULL);
  struct listing *list = count > 0 ? calloc(count, sizeof *list) : NULL;
  for (int index = 0; list && index < count; index++) {
    struct stat status = {0};
    fstatat(descriptor, files[index]->d_name, &status, AT_SYMLINK_NOFOLLOW);
    list[index] = (struct listing){.name = files[index]->d_name,
                                   .charge = MAX(status.st_size, SMALLEST_CHARGE),
                                   .time = status.st_mtim.tv_sec * UINT64_C(1000000000) +
                                           status.st_mtim.tv_nsec};
  }
  if (list) {
    qsort(list, count, sizeof *list, compare_newest_first);
  }
  uint64_t total = 0;
  for (int index = 0; list && index < count; index++) {
    total += list[index].charge;
    if (total > limit) {
      unlinkat(descriptor, list[index].name, 0);
    }
  }
  for (int index = 0; index < count; index++) {
    free(files[index]);
  }
  free(files);
  free(list);
  if (descriptor >= 0) {
    close(descriptor);
  }
}

static bool reads_the_clock(const struct cru_file *files, size_t count) {
  static const char *const macros[] = {"__DATE__", "__TIME__", "__TIMESTAMP__"};
  for (size_t index = 0; index < count; index++) {
    struct cru_bytes text = files[index].contents;
    for (size_t macro = 0; text.data && macro < sizeof macros / sizeof *macros; macro++) {
      if (memmem(text.data, text.size, macros[macro], strlen(macros[macro]))) {
        return true;
      }
    }
  }
  return false;
}

static bool is_repeatable(const struct cru_build *build, const struct cru_program *program) {
  struct cru_file options = {.contents = {.data = build->options, .size = strlen(build->options)}};
  return !reads_the_clock(&options, 1) && !reads_the_clock(build->inputs, build->input_count) &&
         !reads_the_clock(build->headers, build->header_count) &&
         !reads_the_clock(program->dependencies, program->dependency_count);
}

const struct cru_program *driver_compile_cached(const struct cru_build *build, char **log) {
  cl_platform_id platform = driver_platform();
  char *path = platform->cache_folder ? entry_path(platform->cache_folder, build) : NULL;
  const struct cru_program *program = path ? look_up(path, log) : NULL;
  if (!program) {
    program = cru_compile(build);
    *log = strdup(program->log);
    struct cru_bytes entry = path && program->status == CRU_SUCCESS && is_repeatable(build, program)
                                 ? driver_make_entry(program)
                                 : (struct cru_bytes){0};
    if (entry.data && entry.size <= platform->cache_size) {
      store(path, entry);
      evict(platform->cache_folder, platform->cache_size);
    }
    free((void *)entry.data);
  }
  free(path);
  return program;
}
