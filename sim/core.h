// What an instruction set's simulator implements, and what the shared part gives it.
//
// Each host thread owns one sim_group and its sim_threads, and runs one work-group after another
// on them. The hardware threads (waves) of a work-group take turns on that host thread.
#ifndef SIM_CORE_H
#define SIM_CORE_H

#include "object/debug.h"
#include "object/probe.h"
#include "sim/launch.h"

// One launch. Nothing here changes once work-groups run.
struct sim_dispatch {
  const struct sim_request *request;
  const struct sim_program *program;
  const struct object_kernel *kernel;
  const void *code; // from the core's `decode`
  struct sim_memory *memory;
  const struct sim_argument *arguments; // one for each of the kernel's, checked
  struct sim_range range;               // unused dimensions have size 1; the local size is set
  uint32_t group_count[3];              // a last, smaller work-group included
  uint32_t threads_per_group;           // in a work-group of the full size
  uint32_t slot_count;                  // hardware threads that exist at once
  uint32_t local_memory_size;           // the kernel's own, then that of its arguments
  uint32_t *local_offsets;              // by argument
  bool is_timed;
  struct sim_profile *profile; // or NULL

  // Read-only device memory of payload_size bytes, padded with zeros to a multiple of 256. The
  // kernel's fields are filled in after `prepare`, which may write the other bytes.
  struct sim_region *payload;

  // From the binary's own account of its source; see sim/access.h.
  const struct object_access **accesses; // by code offset from the kernel's start, in dwords
  struct sim_variable *variables;

  // For `prepare` to set.
  uint64_t private_base;      // the value of OBJECT_FIELD_PRIVATE_BASE
  uint64_t printf_buffer;     // the value of OBJECT_FIELD_PRINTF_BUFFER
  uint64_t *handles;          // by argument: what the payload holds for an image or a sampler
  uint32_t local_offset_base; // what the kernel itself adds to `local_offsets`
  void *core_state;

  VECTOR(struct sim_region *) temporaries;
};

struct sim_group {
  struct context *context; // this host thread's
  const struct sim_dispatch *dispatch;
  uint64_t turn;   // how many work-groups start before it
  uint64_t number; // its linear id
  uint32_t id[3];
  uint32_t size[3]; // less than the range's local size in the last group of a non-uniform range
  uint32_t work_item_count;
  uint32_t thread_count;
  uint8_t *local_memory; // garbage at the start of each work-group
  struct sim_findings *findings;
  struct sim_probes *probes; // NULL unless the kernel was compiled with checks
  alignas(8) uint8_t nowhere[1024];
};

struct sim_thread {
  struct sim_group *group;
  struct sim_memory memory;   // the dispatch's, one load nearer
  void *state;                // from the core's `create_thread`
  uint32_t index;             // in the work-group: lane l has linear id index * lane_count + l
  uint32_t slot;              // unique among the threads that exist at once
  uint32_t active_lane_count; // the lanes that have a work-item

  // The core keeps these two up to date. Statistics start at zero in each work-group.
  uint64_t code_offset; // of the running instruction, as `cruller disasm` shows it
  struct sim_statistics statistics;
  bool is_at_second_address; // for the core to set, during an instruction that has two
  uint64_t barrier_lanes;    // for the core to set when it stops at a barrier: the active ones

  uint64_t turn_end;         // in statistics.instructions
  struct sim_timing *timing; // NULL unless the launch is timed
};

enum sim_stop {
  SIM_STOP_END,
  SIM_STOP_BARRIER, // run again, from after it, once every thread of the group is at a barrier
  SIM_STOP_YIELD,   // run again after the others have had a turn
};

struct sim_core {
  // Once per kernel: decodes it and checks the static rules. Allocates in context->arena.
  const void *(*decode)(struct context *context, const struct sim_program *program,
                        const struct object_kernel *kernel);
  // Once per launch, before any thread exists. What it puts in context->arena goes with the launch.
  void (*prepare)(struct context *context, struct sim_dispatch *dispatch);
  // Once per slot and launch: allocates registers and scratch in thread->group->context->arena.
  void *(*create_thread)(struct sim_thread *thread);
  // Once per work-group: sets the state that the hardware gives a new thread.
  void (*start_thread)(struct sim_thread *thread);
  enum sim_stop (*run_thread)(struct sim_thread *thread);
  // After a timed launch.
  struct sim_residency (*residency)(const struct sim_dispatch *dispatch);
  // After a launch whose `prepare` set printf_buffer: gives each call to sim_printf_format.
  void (*read_printf_buffer)(struct context *context, const struct sim_dispatch *dispatch,
                             struct text *output);
};

// Test this at least on each backward branch, and yield if it holds. That is what stops a runaway
// kernel, and lets a thread wait for another in a loop.
static inline bool sim_turn_is_over(const struct sim_thread *thread) {
  return thread->statistics.instructions >= thread->turn_end;
}

// For each instruction of a timed launch.
static inline void sim_add_to_profile(const struct sim_thread *thread, uint64_t offset,
                                      uint32_t cycles) {
  const struct sim_profile *profile = thread->group->dispatch->profile;
  if (profile && offset / SIM_PROFILE_STEP < profile->count) {
    profile->costs[offset / SIM_PROFILE_STEP].instructions++;
    profile->costs[offset / SIM_PROFILE_STEP].cycles += cycles;
  }
}

static inline uint64_t sim_dispatch_group_total(const struct sim_dispatch *dispatch) {
  return (uint64_t)dispatch->group_count[0] * dispatch->group_count[1] * dispatch->group_count[2];
}

// For `prepare`: device memory that is freed when the launch ends.
struct sim_region *sim_dispatch_allocate(struct context *context, struct sim_dispatch *dispatch,
                                         struct sim_allocation allocation);
enum { SIM_PRINTF_BUFFER_SIZE = 4 << 20 };

// For `prepare`: sets printf_buffer if the kernel takes one, which then starts with the header.
void sim_open_printf_buffer(struct context *context, struct sim_dispatch *dispatch,
                            const void *header, size_t header_size);
noreturn void sim_fail_printf_record(struct context *context, const struct sim_dispatch *dispatch);

// Writes the kernel's fields as a work-group of `local_size` sees them.
void sim_payload_fill(const struct sim_dispatch *dispatch, const uint32_t local_size[3],
                      uint8_t *payload);
void sim_local_id(const struct sim_thread *thread, unsigned lane, uint32_t id[3]);

enum { SIM_NO_LANE = -1 };

// Ends the launch with a message that also names the line, the kernel, the work-item and the code
// offset.
noreturn void sim_fault(const struct sim_thread *thread, int lane, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
// The same, when only `count` work-items reach a barrier.
noreturn void sim_fault_barrier(const struct sim_thread *thread, int lane, struct location location,
                                uint32_t count) __attribute__((cold));

#endif
