// From allocated machine IR to Gen machine code.
#ifndef BACKEND_GEN_EMIT_H
#define BACKEND_GEN_EMIT_H

#include "backend/family.h"
#include "backend/gen/function.h"
#include "backend/gen/scoreboard.h"

struct gen_emitter {
  struct context *context;
  const struct target *target;
  struct gen_frame frame;
  struct backend_kernel *kernel;
  bool validates;
  const struct gen_function *function; // being written
  struct gen_scoreboard scoreboard;
  bool may_lack_lanes;   // with fused EUs, in a block under divergent control flow
  bool guards;           // gen_write predicates unmasked instructions on there being a lane
  bool has_guard_flag;   // f1 holds the active lanes
  bool has_parked_lanes; // on Gen7, in a block under divergent control flow
  bool masks;            // gen_write predicates masked instructions on the lane mask
  bool follows_divide;
  uint8_t unread_flags;   // a bit for each flag register that is written since the last branch, and
                          // not read
  uint8_t dangling_flags; // those that were left so at some branch
  bool needs_long_jumps;
  bool has_long_jumps;
};

// Follows machine_finish_layout. Predecessors are not kept up.
void gen_tidy_branches(struct machine_function *function);
void gen_emit_kernel(struct gen_emitter *emitter, struct gen_functions functions);

// Appends one hardware instruction, compacted if it can be.
void gen_write(struct gen_emitter *emitter, struct gen_instruction instruction);
// The same, but never compacted, so that its immediate is its last bytes.
void gen_write_native(struct gen_emitter *emitter, struct gen_instruction instruction);
// The operand's registers for `count` lanes from `first_lane` on.
struct gen_operand gen_locate(const struct gen_emitter *emitter, struct machine_operand operand,
                              unsigned first_lane, unsigned count);
// Where a unit starts in the register file, in bytes.
unsigned gen_unit_byte(const struct gen_emitter *emitter, enum gen_operand_kind file, unsigned unit,
                       unsigned bank);

// `count` elements that are `stride` apart. It serves as a source or as a destination.
static inline struct gen_operand gen_register_region(unsigned byte, enum gen_type type,
                                                     unsigned stride, unsigned count) {
  struct gen_operand operand = {GEN_FILE_GENERAL, type, .number = byte / GEN_REGISTER_SIZE,
                                .offset = byte % GEN_REGISTER_SIZE, .width = 1};
  if (count > 1 && stride == 1) {
    operand.width = MIN(count, gen_types[type].size == 8 ? 4U : 8U);
    operand.vertical_stride = operand.width;
    operand.stride = 1;
  } else if (count > 1) {
    operand.vertical_stride = stride;
  }
  return operand;
}

static inline struct gen_operand gen_as_destination(struct gen_operand region) {
  region.stride = region.width == 1 ? MAX(region.vertical_stride, 1) : 1;
  return region;
}

static inline struct gen_operand gen_literal(enum gen_type type, uint64_t bits) {
  return (struct gen_operand){GEN_FILE_IMMEDIATE, type, .immediate = bits};
}

// An operation that runs in `count` channels, whichever lanes are active.
static inline struct gen_instruction gen_unmasked(enum gen_opcode opcode, unsigned count,
                                                  struct gen_operand result,
                                                  struct gen_operand left,
                                                  struct gen_operand right) {
  return (struct gen_instruction){opcode, count, .no_mask = true,
                                  .destination = gen_as_destination(result),
                                  .sources = {left, right}};
}

static inline struct gen_instruction gen_unmasked_move(unsigned count, struct gen_operand result,
                                                       struct gen_operand source) {
  return gen_unmasked(GEN_MOV, count, result, source, (struct gen_operand){0});
}

static inline struct gen_operand gen_flag_operand(unsigned flag) {
  return (struct gen_operand){
      .type = GEN_TYPE_UW, .number = GEN_ARF_FLAG + (flag / 2), .offset = flag % 2 * 2, .width = 1};
}

static inline struct gen_operand gen_instruction_pointer(void) {
  return (struct gen_operand){.number = GEN_ARF_IP, .width = 1};
}

static inline struct gen_instruction
gen_start_instruction(enum gen_opcode opcode, struct gen_details details, unsigned count) {
  return (struct gen_instruction){opcode,
                                  count,
                                  .predicate = details.test.predicate,
                                  .invert_predicate = details.test.is_inverted,
                                  .condition = details.condition,
                                  .flag = details.uses_lane_mask ? GEN_LANE_MASK_FLAG : 0,
                                  .function = details.function,
                                  .saturate = details.saturates,
                                  .no_mask = details.is_uniform};
}

// The two dwords that call writes and ret reads.
static inline struct gen_operand gen_return_address(const struct gen_emitter *emitter) {
  return gen_register_region(gen_unit_byte(emitter, GEN_UNIFORM, 0, 0), GEN_TYPE_D, 1, 2);
}

// On Gen9, Intel's compiler puts one after each call and at its target, for an erratum.
void gen_write_thread_switch(struct gen_emitter *emitter);
// Sets f1's bits of the lanes that the hardware has active, and clears the others.
void gen_write_active_lanes(struct gen_emitter *emitter);
// Reads the flag registers whose last write may not have been read.
void gen_await_flags(struct gen_emitter *emitter);
// result = the number of this Gen7 thread times `factor`. It also writes the next dword.
void gen_write_thread_multiple(struct gen_emitter *emitter, unsigned result_byte, uint32_t factor);
void gen_write_send(struct gen_emitter *emitter, const struct machine_instruction *instruction);
// A message that does not depend on the active lanes. Its operands are register numbers.
void gen_write_unmasked_send(struct gen_emitter *emitter, const struct gen_message *message,
                             unsigned header, unsigned data);

// MACHINE_MOVE, MACHINE_SWAP, MACHINE_SPILL and MACHINE_RELOAD.
void gen_write_transfer(struct gen_emitter *emitter, const struct machine_instruction *instruction);
// A 64-bit move where the hardware has none, GEN_SEQUENCE_OFFSET and GEN_SEQUENCE_HIGH_PRODUCT.
void gen_write_in_halves(struct gen_emitter *emitter,
                         const struct machine_instruction *instruction);
void gen_write_sequence(struct gen_emitter *emitter, const struct machine_instruction *instruction);

#endif
