#include "sim/memory.h"

#include "support/bits.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

// Slot 0 stays empty for null pointers. A region starts well inside its slot, so that an address
// a little before it still says which region was meant.
enum { FIRST_SLOT = 1, REGION_ALIGNMENT = 256 };
static const uint64_t slot_margin = UINT64_C(1) << 32;
static const uint64_t largest_region = UINT64_C(1) << 33;

static uint32_t find_free_slot(struct context *context, struct sim_memory *memory) {
  // Fresh slots go first, so that a stale address faults for as long as possible.
  if (memory->slot_count < SIM_SLOT_COUNT) {
    memory->slot_count = MAX(memory->slot_count, FIRST_SLOT) + 1;
    return memory->slot_count - 1;
  }
  for (uint32_t slot = FIRST_SLOT; slot < SIM_SLOT_COUNT; slot++) {
    if (!memory->regions[slot].bytes) {
      return slot;
    }
  }
  context_fail(context, NO_LOCATION, "the device cannot hold more than %d buffers at once",
               SIM_SLOT_COUNT - FIRST_SLOT);
}

struct sim_region *sim_memory_allocate(struct context *context, struct sim_memory *memory,
                                       struct sim_allocation allocation) {
  if (allocation.size > largest_region) {
    context_fail(context, NO_LOCATION, "%s needs %llu bytes of device memory; the limit is %llu",
                 allocation.name, (unsigned long long)allocation.size,
                 (unsigned long long)largest_region);
  }
  if (!memory->regions) {
    memory->regions = calloc(SIM_SLOT_COUNT, sizeof *memory->regions);
  }
  if (!memory->regions) {
    context_fail_out_of_memory(context);
  }
  uint64_t slot = find_free_slot(context, memory);
  uint8_t *bytes = allocation.bytes ? allocation.bytes
                                    : mmap(NULL, MAX(allocation.size, 1), PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED) {
    context_fail_out_of_memory(context);
  }
  uint64_t before_carry = allocation.spans_carry ? allocation.size / 2 & -REGION_ALIGNMENT : 0;
  memory->regions[slot] = (struct sim_region){
      .address = (slot << SIM_SLOT_BITS) + slot_margin - before_carry,
      .size = allocation.size,
      .bytes = bytes,
      .writable_end = allocation.is_read_only ? 0 : allocation.size,
      .name = allocation.name,
      .is_borrowed = allocation.bytes != NULL,
  };
  return &memory->regions[slot];
}

void sim_memory_free(struct sim_region *region) {
  if (region->bytes && !region->is_borrowed) {
    munmap(region->bytes, MAX(region->size, 1));
  }
  *region = (struct sim_region){0};
}

void sim_memory_release(struct sim_memory *memory) {
  for (uint32_t slot = 0; slot < memory->slot_count; slot++) {
    sim_memory_free(&memory->regions[slot]);
  }
  free(memory->regions);
  *memory = (struct sim_memory){0};
}

static double as_float(uint64_t bits, unsigned size) {
  return size == sizeof(float) ? float_from_bits(bits) : double_from_bits(bits);
}

static uint64_t combine_floats(enum sim_atomic operation, unsigned size, uint64_t old,
                               uint64_t operand, uint64_t expected) {
  double left = as_float(old, size);
  double right = as_float(operand, size);
  switch (operation) {
  case SIM_ATOMIC_FLOAT_ADD:
    return size == sizeof(float) ? float_to_bits((float)(left + right))
                                 : double_to_bits(left + right);
  case SIM_ATOMIC_FLOAT_MINIMUM:
    return right < left || isnan(left) ? operand : old;
  case SIM_ATOMIC_FLOAT_MAXIMUM:
    return right > left || isnan(left) ? operand : old;
  default:
    return left == as_float(expected, size) ? operand : old;
  }
}

static inline uint64_t combine(enum sim_atomic operation, unsigned size, uint64_t old,
                               uint64_t operand, uint64_t expected) {
  switch (operation) {
  case SIM_ATOMIC_ADD:
    return old + operand;
  case SIM_ATOMIC_SUBTRACT:
    return old - operand;
  case SIM_ATOMIC_REVERSE_SUBTRACT:
    return operand - old;
  case SIM_ATOMIC_AND:
    return old & operand;
  case SIM_ATOMIC_OR:
    return old | operand;
  case SIM_ATOMIC_XOR:
    return old ^ operand;
  case SIM_ATOMIC_EXCHANGE:
    return operand;
  case SIM_ATOMIC_COMPARE_EXCHANGE:
    return old == expected ? operand : old;
  case SIM_ATOMIC_SIGNED_MINIMUM:
    return MIN(sign_extend(old, size * 8), sign_extend(operand, size * 8));
  case SIM_ATOMIC_SIGNED_MAXIMUM:
    return MAX(sign_extend(old, size * 8), sign_extend(operand, size * 8));
  case SIM_ATOMIC_UNSIGNED_MINIMUM:
    return MIN(old, operand);
  case SIM_ATOMIC_UNSIGNED_MAXIMUM:
    return MAX(old, operand);
  case SIM_ATOMIC_WRAPPING_INCREMENT:
    return old >= operand ? 0 : old + 1;
  case SIM_ATOMIC_WRAPPING_DECREMENT:
    return old == 0 || old > operand ? operand : old - 1;
  default:
    return combine_floats(operation, size, old, operand, expected);
  }
}

#define UPDATE(type)                                                                               \
  do {                                                                                             \
    type old = __atomic_load_n((type *)bytes, __ATOMIC_RELAXED);                                   \
    while (!__atomic_compare_exchange_n(                                                           \
        (type *)bytes, &old, (type)combine(operation, size, old, (type)operand, (type)expected),   \
        true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {                                               \
    }                                                                                              \
    return old;                                                                                    \
  } while (0)

uint64_t sim_atomic(void *bytes, unsigned size, enum sim_atomic operation, uint64_t operand,
                    uint64_t expected) {
  if (size == sizeof(uint32_t)) {
    UPDATE(uint32_t);
  }
  UPDATE(uint64_t);
}

uint64_t sim_unshared_atomic(void *bytes, unsigned size, enum sim_atomic operation,
                             uint64_t operand, uint64_t expected) {
  if (size == sizeof(uint32_t)) {
    uint32_t old = *(uint32_t *)bytes;
    *(uint32_t *)bytes = combine(operation, size, old, (uint32_t)operand, (uint32_t)expected);
    return old;
  }
  uint64_t old = *(uint64_t *)bytes;
  *(uint64_t *)bytes = combine(operation, size, old, operand, expected);
  return old;
}

void sim_fill_with_garbage(void *bytes, size_t size) {
  uint64_t word = UINT64_C(0xdeadbeefbaadf00d);
  size_t offset = 0;
  for (; offset + sizeof word <= size; offset += sizeof word) {
    memcpy((char *)bytes + offset, &word, sizeof word);
    word += UINT64_C(0x9e3779b97f4a7c15);
  }
  memcpy((char *)bytes + offset, &word, size - offset);
}
