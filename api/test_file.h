// A test file in piglit's program-tester format: a .program_test, or a source file with its
// configuration between /*! and !*/.
#ifndef API_TEST_FILE_H
#define API_TEST_FILE_H

#include "api/compile.h"
#include "api/values.h"
#include "sim/launch.h"

enum api_test_argument_kind { API_TEST_VALUE, API_TEST_BUFFER, API_TEST_IMAGE, API_TEST_SAMPLER };

// An arg_in or an arg_out line.
struct api_test_argument {
  struct location location;
  uint32_t index;
  bool is_output;
  enum api_test_argument_kind kind;
  struct api_type type;
  uint64_t element_count;
  uint64_t size;
  uint8_t *bytes; // NULL for a null pointer or local memory
  long double tolerance;
  bool tolerance_is_in_ulps;
  struct sim_image image; // without its address
  struct sim_sampler sampler;
};

struct api_test {
  struct location location;
  const char *name;
  const char *kernel_name;
  struct sim_range range;
  bool has_local_size; // given, as sizes or as NULL
  bool expects_failure;
  VECTOR(struct api_test_argument *) arguments;
};

struct api_test_file {
  const char *path;
  struct api_test defaults;  // from [config]
  uint64_t least_version;    // of OpenCL C, times ten
  uint64_t greatest_version; // 0 for any
  const char *platform_pattern;
  const char *device_pattern;
  api_word_vector extensions;
  api_word_vector build_options;
  bool expects_build_failure;

  const char *program_path;
  struct text program;
  bool program_is_binary;
  VECTOR(struct api_test) tests;
};

struct api_test_file *api_test_file_read(struct context *context, const char *path);

// The words of one value, which may go on over several lines.
struct api_test_words {
  struct context *context;
  struct location location;
  api_word_vector list;
  uint32_t next;
  uint64_t *data_size; // of the file's arguments so far
};

uint64_t api_test_read_unsigned(struct api_test_words *words, const char *what);
bool api_test_read_bool(struct api_test_words *words);
// Moves past the next word if it is this one, in any case.
bool api_test_accept(struct api_test_words *words, const char *word);
struct api_test_argument *api_test_read_argument(struct api_test_words *words, bool is_output);

#endif
