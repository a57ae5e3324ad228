// The checks on every access to memory, for all cores.
//
// A core knows the *extent* that the hardware would let an instruction reach: a buffer, local
// memory, or a lane's private memory. Our own binaries also say which variable in it the source
// meant. sim_allowed gives the addresses that need no more thought, and sim_vet judges the rest.
#ifndef SIM_ACCESS_H
#define SIM_ACCESS_H

#include "sim/core.h"
#include "support/bits.h"

struct sim_extent {
  enum object_space space;
  uint8_t *bytes; // only global memory needs it
  uint64_t start; // the address of the first byte; 0 unless it is global
  uint64_t size;
  bool is_read_only;
  const char *name; // NULL if the address is in no buffer
};

// Where a variable is in this launch.
struct sim_variable {
  bool is_placed;
  uint64_t place;   // in global memory, as the host's address; otherwise an offset
  uint64_t address; // as the device has it
  uint64_t size;
  bool is_read_only;
};

struct sim_window {
  uint64_t start;
  uint64_t size;
  uint32_t alignment;
};

// Once for a kernel, in context->arena: sim_dispatch's `accesses`.
const struct object_access **sim_index_accesses(struct context *context,
                                                const struct object_kernel *kernel);
// Once for a launch, after the core has prepared it.
void sim_place_variables(struct context *context, struct sim_dispatch *dispatch);

// The source's access that the running instruction carries out, or NULL.
static inline const struct object_access *sim_source_access(const struct sim_thread *thread) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  uint64_t offset = thread->code_offset - dispatch->kernel->code_offset;
  const struct object_access *access = dispatch->accesses && offset < dispatch->kernel->code_size
                                           ? dispatch->accesses[offset / 4]
                                           : NULL;
  return access && access->partner && thread->is_at_second_address
             ? &dispatch->kernel->debug->accesses.items[access->partner - 1]
             : access;
}

// An instruction may carry out only a piece of the source's access, of `size` bytes.
static inline uint32_t sim_source_alignment(const struct object_access *source, uint32_t size) {
  return source ? MIN(source->alignment, size & -size) : 1;
}

// The variable that an access in `space` must stay in, or NULL.
static inline const struct sim_variable *sim_source_variable(const struct sim_thread *thread,
                                                             const struct object_access *source,
                                                             enum object_space space) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  if (!source || !source->variable) {
    return NULL;
  }
  const struct sim_variable *variable = &dispatch->variables[source->variable - 1];
  return variable->is_placed &&
                 dispatch->kernel->debug->variables.items[source->variable - 1].space == space
             ? variable
             : NULL;
}

// An access of `size` bytes that lies in the window, and is so aligned, is right.
static inline struct sim_window sim_allowed(const struct sim_thread *thread,
                                            const struct sim_extent *extent, uint32_t size,
                                            enum sim_access access) {
  const struct object_access *source = sim_source_access(thread);
  const struct sim_variable *variable = sim_source_variable(thread, source, extent->space);
  struct sim_window window = {extent->start,
                              extent->is_read_only && access == SIM_WRITE ? 0 : extent->size,
                              sim_source_alignment(source, size)};
  if (variable) {
    uint64_t offset =
        variable->place - (extent->space == OBJECT_SPACE_GLOBAL ? (uintptr_t)extent->bytes : 0);
    window.start += offset;
    window.size = offset < window.size ? MIN(variable->size, window.size - offset) : 0;
  }
  return window;
}

static inline bool sim_window_holds(struct sim_window window, uint64_t address, uint32_t size) {
  uint64_t offset = address - window.start;
  return offset < window.size && size <= window.size - offset &&
         !(address & (window.alignment - 1));
}

// One lane's access.
struct sim_touch {
  int lane;
  uint64_t address;
  uint32_t size;
  uint32_t alignment; // that the hardware needs; 0 for none
  enum sim_access access;
};

// An access of the source that a thread makes only once stands for that of each active lane.
static inline int sim_blamed_lane(const struct sim_thread *thread, uint64_t active) {
  return active && sim_source_access(thread) ? __builtin_ctzll(active) : SIM_NO_LANE;
}

// Reports what is wrong with an access, and says whether the core may carry it out.
bool sim_vet(const struct sim_thread *thread, const struct sim_extent *extent,
             struct sim_touch touch);
// The buffer at a device address. For a write, only the part that may be written, if it is there.
static inline struct sim_extent sim_global_extent(const struct sim_thread *thread, uint64_t address,
                                                  enum sim_access access) {
  const struct sim_region *region = sim_memory_region(&thread->memory, address);
  if (!region || !region->bytes) {
    return (struct sim_extent){OBJECT_SPACE_GLOBAL, .start = 0};
  }
  uint64_t offset = address - region->address;
  bool is_writable = offset >= region->writable_start && offset < region->writable_end;
  uint64_t start = is_writable && access == SIM_WRITE ? region->writable_start : 0;
  uint64_t end = is_writable && access == SIM_WRITE ? region->writable_end : region->size;
  return (struct sim_extent){OBJECT_SPACE_GLOBAL,          region->bytes + start,
                             region->address + start,      end - start,
                             .is_read_only = !is_writable, region->name};
}

static inline struct sim_extent sim_local_extent(const struct sim_thread *thread) {
  return (struct sim_extent){OBJECT_SPACE_LOCAL, thread->group->local_memory,
                             .size = thread->group->dispatch->local_memory_size,
                             .name = "local memory"};
}

// The host's pointer for an access. A faulty one gets bytes that read as zeros and mean nothing.
// An atomic is a write.
uint8_t *sim_reach(const struct sim_thread *thread, const struct sim_extent *extent,
                   struct sim_touch touch);
uint8_t *sim_global(const struct sim_thread *thread, int lane, uint64_t address, uint32_t size,
                    enum sim_access access);
uint8_t *sim_local(const struct sim_thread *thread, int lane, uint32_t offset, uint32_t size,
                   enum sim_access access);
uint8_t *sim_nowhere(const struct sim_thread *thread, uint32_t size);

// The same for a probe, which has `offset` in the variable with that number. Says whether it is
// inside.
bool sim_vet_probe(const struct sim_thread *thread, int lane, const struct object_probe *probe,
                   uint32_t variable, uint64_t offset);

// For a rule of the hardware's. `alignment` is a power of two.
static inline void sim_require_aligned(const struct sim_thread *thread, int lane, uint64_t address,
                                       uint32_t alignment) {
  if (address & (alignment - 1)) {
    sim_fault(thread, lane, "misaligned access: address 0x%llx is not a multiple of %u",
              (unsigned long long)address, alignment);
  }
}

#endif
