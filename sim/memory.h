// Device memory. Each region lies alone in a 16 GiB slot of a 47-bit address space, so an address
// finds its region with a shift, a stray one finds none, and none can name the host's memory.
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "support/context.h"

enum { SIM_SLOT_BITS = 34, SIM_SLOT_COUNT = 1 << (47 - SIM_SLOT_BITS) };

enum sim_access { SIM_READ, SIM_WRITE };

struct sim_region {
  uint64_t address;
  uint64_t size;
  uint8_t *bytes;          // `address` is a multiple of 256, but borrowed bytes may lie anywhere
  uint64_t writable_start; // a kernel may write the offsets from here up to writable_end
  uint64_t writable_end;
  const char *name;
  bool is_borrowed;
};

// A zeroed one is empty. It must not change during a launch.
struct sim_memory {
  struct sim_region *regions; // by slot
  uint32_t slot_count;        // slots from here on were never used
};

struct sim_allocation {
  const char *name; // for faults: "argument 2"
  uint64_t size;
  void *bytes; // the host's own, to borrow; NULL for new ones
  bool is_read_only;
  // Put a multiple of 4 GiB in the middle, which shows up address arithmetic that drops a carry.
  // Otherwise the low 32 bits of the region's address are 0.
  bool spans_carry;
};

// New bytes start as zeros and are committed when touched. The region stays put until freed.
struct sim_region *sim_memory_allocate(struct context *context, struct sim_memory *memory,
                                       struct sim_allocation allocation);
void sim_memory_free(struct sim_region *region);
void sim_memory_release(struct sim_memory *memory);

// The region that an address is in or near; NULL or an empty one where there is none.
static inline const struct sim_region *sim_memory_region(const struct sim_memory *memory,
                                                         uint64_t address) {
  uint64_t slot = address >> SIM_SLOT_BITS;
  return slot < memory->slot_count ? &memory->regions[slot] : NULL;
}

// The host's pointer to `size` bytes, or NULL if a kernel may not access them so.
static inline uint8_t *sim_memory_find(const struct sim_memory *memory, uint64_t address,
                                       uint64_t size, enum sim_access access) {
  const struct sim_region *region = sim_memory_region(memory, address);
  if (!region) {
    return NULL;
  }
  uint64_t offset = address - region->address;
  uint64_t start = access == SIM_WRITE ? region->writable_start : 0;
  uint64_t end = access == SIM_WRITE ? region->writable_end : region->size;
  return offset >= start && offset < end && size <= end - offset ? region->bytes + offset : NULL;
}

enum sim_atomic {
  SIM_ATOMIC_ADD,
  SIM_ATOMIC_SUBTRACT,
  SIM_ATOMIC_REVERSE_SUBTRACT, // operand - old
  SIM_ATOMIC_AND,
  SIM_ATOMIC_OR,
  SIM_ATOMIC_XOR,
  SIM_ATOMIC_EXCHANGE,
  SIM_ATOMIC_COMPARE_EXCHANGE, // stores the operand if old == expected
  SIM_ATOMIC_SIGNED_MINIMUM,
  SIM_ATOMIC_SIGNED_MAXIMUM,
  SIM_ATOMIC_UNSIGNED_MINIMUM,
  SIM_ATOMIC_UNSIGNED_MAXIMUM,
  SIM_ATOMIC_WRAPPING_INCREMENT, // old >= operand ? 0 : old + 1
  SIM_ATOMIC_WRAPPING_DECREMENT, // old == 0 || old > operand ? operand : old - 1
  SIM_ATOMIC_FLOAT_ADD,
  SIM_ATOMIC_FLOAT_MINIMUM,
  SIM_ATOMIC_FLOAT_MAXIMUM,
  SIM_ATOMIC_FLOAT_COMPARE_EXCHANGE,
};

// Updates 4 or 8 aligned bytes, atomically across host threads, and returns the old value.
uint64_t sim_atomic(void *bytes, unsigned size, enum sim_atomic operation, uint64_t operand,
                    uint64_t expected);
// The same, and faster, for memory that only one host thread sees.
uint64_t sim_unshared_atomic(void *bytes, unsigned size, enum sim_atomic operation,
                             uint64_t operand, uint64_t expected);

// The same pattern each time, of values that are unlikely to be right by accident.
void sim_fill_with_garbage(void *bytes, size_t size);

#endif
