// The arguments of `cruller run`: [NAME=][TYPE:][SHAPE:]DATA. docs/run.md gives the forms.
#ifndef CLI_ARGUMENT_H
#define CLI_ARGUMENT_H

#include "api/cruller.h"
#include "cli/array.h"

struct cli_argument {
  struct cli_array array; // without bytes for a null pointer, local memory and a sampler
  struct cru_image image;
  struct cru_sampler sampler;
};

// What is known of an argument before its data are read.
struct cli_wish {
  struct api_type type;   // of length 0 if the data are to decide
  struct cli_shape shape; // or none
  struct cli_shape range; // the shape of `zeros` and the like, where they give none
  uint32_t image_rank;    // an image's dimensions, its layers included; otherwise 0
  long double white;      // what the brightest sample of a PNG becomes; 0 to leave it
  uint32_t seed;          // of `random`
  uint64_t earlier_size;  // of the arguments before it, in bytes
};

// Gives the parameter's type, or that of what it points to, if it is one of OpenCL's own.
bool cli_parameter_type(const struct cru_parameter *parameter, struct api_type *type);
// "x", or "2" where the binary has no names.
const char *cli_parameter_name(struct arena *arena, const struct cru_kernel *kernel, size_t index);
// By name or by number. Fails if there is none.
size_t cli_find_parameter(struct context *context, const struct cru_kernel *kernel,
                          const char *name);
const char *cli_signature(struct arena *arena, const struct cru_kernel *kernel);
// Calls `body`. If that fails, adds the signature and the forms of one parameter, or of all for
// SIZE_MAX.
void cli_explain_failure(struct context *context, const struct cru_kernel *kernel, size_t index,
                         void (*body)(struct context *, void *), void *data);

// The length of the NAME in NAME=..., or 0.
size_t cli_name_length(const char *word);
// One for each of the kernel's parameters.
struct cli_argument *cli_read_arguments(struct context *context, const struct cru_kernel *kernel,
                                        const char *const *words, size_t count,
                                        const struct cli_shape *global,
                                        const struct cli_shape *local);

// A number as in C, with or without a suffix. Returns what follows it, or NULL.
const char *cli_read_number(const char *text, struct api_type type, long double *value);
// Whether the word stands for a file, and then its path.
const char *cli_data_path(const char *text);
// A list, a range, a generator such as `zeros`, or a file.
struct cli_array cli_read_data(struct context *context, const char *text,
                               const struct cli_wish *wish);

#endif
