// The AMDGPU back end's own passes, in the order in which they run.
#ifndef BACKEND_AMDGPU_PASSES_H
#define BACKEND_AMDGPU_PASSES_H

#include "backend/amdgpu/machine.h"
#include "backend/family.h"
#include "isa/amdgpu/counters.h"
#include "isa/amdgpu/hazards.h"
#include "object/hsa.h"

// What the listing knows of an instruction besides its step.
struct amdgpu_note {
  const struct ir_object *object; // the literal is relocated to reach this
  struct amdgpu_wait wait;        // comes first
  const struct amdgpu_routine *callee;
  bool waits;
  bool waits_for_stores;
  bool reads_writable_memory;
  bool is_branch_target;
  bool is_long_branch;
  bool is_inner_branch; // within the expansion of one machine instruction
};

// The kernel or one of its callees.
struct amdgpu_routine {
  struct ir_function *source;
  struct machine_function *function;
  VECTOR(struct machine_instruction *) calls;
  // By file, each with what its callees need. Its own spill slots come after theirs.
  uint32_t unit_counts[MACHINE_MOST_FILES];
  uint32_t first_slots[AMDGPU_FILE_COUNT];
  uint32_t slot_ends[AMDGPU_FILE_COUNT];
  uint32_t first_step;
};

// Waves are counted for each SIMD.
struct amdgpu_budget {
  uint32_t work_group_size;
  uint32_t least_waves;
  uint32_t most_waves;   // 0 for any number
  uint32_t useful_waves; // fewer registers would not give more
  uint32_t vgprs;        // that `least_waves` allow, with accumulation registers
};

struct amdgpu_compilation {
  struct context *context;
  const struct target *target; // with the kernel's wave size
  struct backend_kernel *kernel;
  struct amdgpu_budget budget;
  bool uses_accumulators;
  bool accesses_scratch;           // it may, on a path never taken, with no private memory
  struct amdgpu_routine *routines; // each after those that it calls, so the kernel is last
  uint32_t routine_count;
  struct map routine_by_source;
  struct map side_masks; // by the join of a branch's side: the instruction that makes its mask

  // Spills use registers above those that allocation gave out.
  uint32_t spill_vgpr;   // the first of those whose lanes hold SGPRs
  uint32_t spill_sgpr;   // holds `spill_offset`
  uint32_t spill_offset; // where spilled VGPRs start in private memory
  bool spills_to_memory;
  uint32_t spill_agpr; // the first of those that hold the lowest slots of VGPRs
  uint32_t spill_agpr_count;
  uint32_t first_agpr_slot; // where spilled accumulation registers follow the other slots in memory
  uint32_t swap_vgpr;
  const struct amdgpu_routine *current; // whose instructions are being listed

  // The listing.
  VECTOR(struct amdgpu_step) steps;
  VECTOR(struct amdgpu_note) notes;
};

static inline struct amdgpu_routine *
amdgpu_kernel_routine(const struct amdgpu_compilation *compilation) {
  return &compilation->routines[compilation->routine_count - 1];
}

void amdgpu_describe(const struct target *target, struct ir_capabilities *capabilities);

// Fails where the request cannot be met. Local memory counts once the kernel is lowered.
struct amdgpu_budget amdgpu_find_budget(const struct target *target,
                                        const struct ir_function *function,
                                        const struct backend_options *options);
_Noreturn void amdgpu_fail_budget(const struct amdgpu_compilation *compilation,
                                  const char *registers, uint32_t needed, uint32_t allowed);
// Raises the declared registers to meet a maximum, and limits the work-group to what they allow.
void amdgpu_settle_occupancy(struct amdgpu_compilation *compilation);

// Sets the routine's `function` and `calls`, and for the kernel its inputs and argument layout.
void amdgpu_select(struct amdgpu_compilation *compilation, struct amdgpu_routine *routine);
void amdgpu_combine(const struct target *target, struct machine_function *function);
void amdgpu_merge_local_accesses(const struct amdgpu_compilation *compilation,
                                 struct machine_function *function);
// Schedules, allocates, and sets the kernel's register counts and private size.
void amdgpu_allocate(struct amdgpu_compilation *compilation, const struct backend_options *options);
// Removes changes of EXEC, and branches around a few instructions, that gain nothing.
void amdgpu_simplify_masks(struct amdgpu_compilation *compilation,
                           struct machine_function *function);
// Whether it has a shorter form that adds to its destination.
bool amdgpu_can_accumulate(const struct target *target, enum amdgpu_opcode opcode);
// Settles what depends on the registers that an instruction was given.
void amdgpu_choose_encoding(const struct target *target, struct amdgpu_instruction *instruction);
// Makes the listing.
void amdgpu_linearize(struct amdgpu_compilation *compilation);
// AMDGPU_INVALID for an operation that has no packed form.
enum amdgpu_opcode amdgpu_packed_opcode(enum amdgpu_opcode opcode);
// Makes `upper` do the work of both, if it can.
bool amdgpu_join_packed(const struct amdgpu_compilation *compilation,
                        struct amdgpu_instruction *upper, const struct amdgpu_instruction *lower);
// Makes dual and packed instructions. Each leaves an absent s_nop where its second half was.
void amdgpu_pair_instructions(struct amdgpu_compilation *compilation);
// Sets each note's wait. An s_waitcnt in the listing only asks for one, and emits nothing itself.
void amdgpu_insert_waits(struct amdgpu_compilation *compilation);
// Adds wait states, and makes the kernel's code and relocations.
void amdgpu_assemble(struct amdgpu_compilation *compilation);

// The 32-bit form of a scalar operation that lane masks use, or else the opcode itself.
enum amdgpu_opcode amdgpu_narrow_opcode(enum amdgpu_opcode opcode);

// Bits of a global or scratch instruction's offset, without its sign.
static inline unsigned amdgpu_flat_offset_bits(const struct target *target) {
  return amdgpu_is_rdna(target) && !amdgpu_is_rdna3(target) ? 11 : 12;
}

enum { AMDGPU_RELATIVE_ADDRESS_LENGTH = 3 };

// Sets a pair of SGPRs to `distance` from the sequence's second instruction.
void amdgpu_relative_address(struct amdgpu_instruction sequence[AMDGPU_RELATIVE_ADDRESS_LENGTH],
                             unsigned pair, int64_t distance);

// Conditional branches come in pairs.
static inline enum amdgpu_opcode amdgpu_opposite_branch(enum amdgpu_opcode opcode) {
  return AMDGPU_S_CBRANCH_SCC0 + ((opcode - AMDGPU_S_CBRANCH_SCC0) ^ 1);
}

// Whether the block makes no code and is no loop's start, so that a jump may go to its successor.
bool amdgpu_is_transparent(const struct machine_block *block);

#endif
