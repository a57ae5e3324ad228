// Running one kernel over an index space.
#ifndef SIM_LAUNCH_H
#define SIM_LAUNCH_H

#include "sim/image.h"
#include "sim/program.h"
#include "sim/timing.h"

// What the host gives for an argument; its kind in the kernel says which member counts.
struct sim_argument {
  const void *bytes; // a value
  uint64_t size;     // of a value, of a buffer from `address` on, or of local memory
  uint64_t address;  // a buffer, or 0 for a null pointer
  const struct sim_image *image;
  const struct sim_sampler *sampler;
};

struct sim_range {
  uint32_t dimension_count;
  uint64_t global_offset[3];
  uint64_t global_size[3];
  uint32_t local_size[3]; // zeros to have one chosen
};

enum { SIM_PROFILE_STEP = 4 };

// Summed over hardware threads, for each SIM_PROFILE_STEP bytes of the kernel's code segment.
struct sim_profile {
  struct sim_cost {
    uint64_t instructions;
    uint64_t cycles;
  } *costs;
  size_t count;
};

struct sim_request {
  const struct object_kernel *kernel; // one of the program's
  const struct sim_argument *arguments;
  uint32_t argument_count;
  struct sim_range range;
  struct text *output;         // what the kernel prints is appended to this, unless it is NULL
  uint32_t host_thread_count;  // 0 for one per processor
  uint64_t instruction_limit;  // for each hardware thread; 0 for SIM_DEFAULT_INSTRUCTION_LIMIT
  bool is_timed;               // also make the latency-aware estimate, which slows the launch
  struct sim_profile *profile; // unless NULL, is filled in, by a timed launch on one host thread
  uint64_t seed; // 0 runs work-groups and their threads in order, and others shuffle them
  // Unless NULL, the places whose findings are dropped: FILE, FILE:LINE or FILE:FIRST-LAST, with
  // commas between them.
  const char *suppressions;
};

enum { SIM_DEFAULT_INSTRUCTION_LIMIT = 1 << 28 };
// Even an empty kernel takes minutes over this many.
#define SIM_MOST_WORK_ITEMS (UINT64_C(1) << 36)

// Each is summed over hardware threads.
struct sim_statistics {
  uint64_t instructions;
  uint64_t cycles; // issue cycles, from the vendor's documented rates
  uint64_t memory_requests;
  uint64_t scratch_bytes; // read from and written to spill and private memory

  // These are zero unless the launch is timed.
  struct sim_load load;
  uint64_t estimated_cycles; // of one execution unit that runs them all
  uint32_t occupancy;        // not a sum: the threads that such a unit holds at once
};

// How a fault names the buffer of an argument.
const char *sim_argument_name(struct context *context, const struct object_kernel *kernel,
                              uint32_t index);

// Fails with the cause for a request that a driver would refuse, and for a fault in the kernel.
// Each faulty place is reported once, from its first work-group, whatever the number of host
// threads.
struct sim_statistics sim_launch(struct context *context, struct sim_program *program,
                                 const struct sim_request *request);

#endif
