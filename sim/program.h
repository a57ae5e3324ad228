// A program loaded into device memory.
#ifndef SIM_PROGRAM_H
#define SIM_PROGRAM_H

#include "object/program.h"
#include "sim/memory.h"

struct sim_core;

struct sim_segment {
  uint64_t address;
  uint8_t *bytes; // all of the object_segment's size, relocated
};

struct sim_program {
  struct context *context; // holds this and the decoded kernels
  const struct object_program *object;
  const struct sim_core *core; // the target's, from the first launch on
  struct sim_memory *memory;
  struct sim_segment *segments;           // as the object's
  const void **decoded;                   // by kernel: the core's result, from its first launch on
  const struct object_access ***accesses; // by kernel, likewise: sim_dispatch's
};

// Segments keep their distances if any has an address; otherwise each is a region of its own, at a
// multiple of 4 GiB. Only global segments are writable. They stay until the memory is released.
struct sim_program *sim_program_load(struct context *context, struct sim_memory *memory,
                                     const struct object_program *object);
// The core's form of a kernel, made on first use. A failure is `context`'s, not the program's.
const void *sim_program_decode(struct context *context, struct sim_program *program,
                               const struct object_kernel *kernel);

#endif
