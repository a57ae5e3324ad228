// Turns allocated machine IR into a listing of real instructions, with jumps between the blocks.
#include "backend/amdgpu/passes.h"
#include "backend/debug.h"

static struct amdgpu_note *append(struct amdgpu_compilation *compilation,
                                  struct amdgpu_instruction instruction) {
  struct arena *arena = &compilation->context->arena;
  if (instruction.format == 0) {
    instruction.format = amdgpu_format_of(compilation->target, instruction.opcode);
  }
  VECTOR_PUSH(arena, &compilation->steps,
              (struct amdgpu_step){.instruction = instruction,
                                   .branch_target = AMDGPU_NO_STEP,
                                   .is_absent = instruction.opcode == AMDGPU_S_WAITCNT ||
                                                instruction.opcode == AMDGPU_S_WAITCNT_VSCNT});
  VECTOR_PUSH(arena, &compilation->notes, (struct amdgpu_note){0});
  return &VECTOR_LAST(&compilation->notes);
}

static struct amdgpu_operand dword(unsigned code) {
  return (struct amdgpu_operand){.code = code, .size = 1};
}

static struct amdgpu_operand register_of(struct machine_operand operand) {
  unsigned code = operand.kind == AMDGPU_SCALAR_FILE        ? AMDGPU_SGPR0 + operand.assigned
                  : operand.kind == AMDGPU_VECTOR_FILE      ? AMDGPU_VGPR0 + operand.assigned
                  : operand.kind == AMDGPU_ACCUMULATOR_FILE ? AMDGPU_AGPR0 + operand.assigned
                  : operand.kind == AMDGPU_KIND_CODE        ? (int)operand.immediate
                                                            : AMDGPU_LITERAL;
  return (struct amdgpu_operand){
      .code = code, .size = operand.size, .modifiers = operand.modifiers};
}

static enum amdgpu_opcode move_opcode(struct amdgpu_operand destination,
                                      struct amdgpu_operand source) {
  if (amdgpu_is_agpr(source.code)) {
    return amdgpu_is_agpr(destination.code) ? AMDGPU_V_ACCVGPR_MOV_B32 : AMDGPU_V_ACCVGPR_READ_B32;
  }
  if (amdgpu_is_vgpr(destination.code)) {
    return amdgpu_is_agpr(destination.code) ? AMDGPU_V_ACCVGPR_WRITE_B32 : AMDGPU_V_MOV_B32;
  }
  return destination.size == 2 ? AMDGPU_S_MOV_B64 : AMDGPU_S_MOV_B32;
}

static void append_move(struct amdgpu_compilation *compilation, struct amdgpu_operand destination,
                        struct amdgpu_operand source) {
  append(compilation, (struct amdgpu_instruction){.opcode = move_opcode(destination, source),
                                                  .destination = destination,
                                                  .sources = {source}});
}

// Nothing else uses M0, and unlike three exclusive ors, moves through it keep SCC.
static void append_swap(struct amdgpu_compilation *compilation, struct amdgpu_operand first,
                        struct amdgpu_operand second) {
  if (amdgpu_is_vgpr(first.code) && !amdgpu_is_agpr(first.code)) {
    append(compilation, (struct amdgpu_instruction){.opcode = AMDGPU_V_SWAP_B32,
                                                    .destination = first,
                                                    .sources = {second}});
    return;
  }
  struct amdgpu_operand spare =
      dword(amdgpu_is_agpr(first.code) ? AMDGPU_VGPR0 + compilation->swap_vgpr : AMDGPU_M0);
  append_move(compilation, spare, first);
  append_move(compilation, first, second);
  append_move(compilation, second, spare);
}

static void point_at_spills(struct amdgpu_compilation *compilation, uint32_t page) {
  int32_t offset = (int32_t)(compilation->spill_offset + page);
  append(compilation, (struct amdgpu_instruction){
                          .opcode = AMDGPU_S_MOV_B32,
                          .destination = dword(compilation->spill_sgpr),
                          .sources = {dword(amdgpu_constant_code(offset, AMDGPU_TYPE_B32))},
                          .immediate = offset});
}

static void transfer_by_memory(struct amdgpu_compilation *compilation,
                               struct amdgpu_operand registers, uint32_t slot, bool is_spill) {
  uint32_t page_size = 1U << amdgpu_flat_offset_bits(compilation->target);
  for (unsigned done = 0; done < registers.size; done += 4) {
    struct amdgpu_operand piece = {.code = registers.code + done,
                                   .size = MIN(registers.size - done, 4)};
    uint32_t offset = 4 * (slot + done);
    struct amdgpu_instruction access = {
        .opcode = (is_spill ? AMDGPU_FLAT_STORE_DWORD : AMDGPU_FLAT_LOAD_DWORD) + piece.size - 1,
        .format = AMDGPU_SCRATCH,
        .sources[AMDGPU_BASE] = dword(compilation->spill_sgpr),
        .immediate = (int32_t)(offset % page_size)};
    *(is_spill ? &access.sources[AMDGPU_DATA] : &access.destination) = piece;
    if (offset >= page_size) {
      point_at_spills(compilation, offset - offset % page_size);
    }
    append(compilation, access);
    if (offset >= page_size) {
      point_at_spills(compilation, 0);
    }
  }
}

static void transfer(struct amdgpu_compilation *compilation, struct amdgpu_operand registers,
                     uint32_t slot, bool is_spill) {
  if (amdgpu_is_agpr(registers.code)) {
    transfer_by_memory(compilation, registers, compilation->first_agpr_slot + slot, is_spill);
    return;
  }
  if (amdgpu_is_vgpr(registers.code)) {
    for (; registers.size && slot < compilation->spill_agpr_count; slot++, registers.size--) {
      struct amdgpu_operand sides[] = {dword(registers.code++),
                                       dword(AMDGPU_AGPR0 + compilation->spill_agpr + slot)};
      append_move(compilation, sides[is_spill], sides[!is_spill]);
    }
    transfer_by_memory(compilation, registers, slot - compilation->spill_agpr_count, is_spill);
    return;
  }
  unsigned wave_size = compilation->target->wave_size;
  for (unsigned index = 0; index < registers.size; index++) {
    struct amdgpu_operand sgpr = dword(registers.code + index);
    struct amdgpu_operand vgpr =
        dword(AMDGPU_VGPR0 + compilation->spill_vgpr + (slot + index) / wave_size);
    append(compilation, (struct amdgpu_instruction){
                            .opcode = is_spill ? AMDGPU_V_WRITELANE_B32 : AMDGPU_V_READLANE_B32,
                            .destination = is_spill ? vgpr : sgpr,
                            .sources = {is_spill ? sgpr : vgpr,
                                        dword(AMDGPU_ZERO + (slot + index) % wave_size)}});
  }
}

static void append_object_address(struct amdgpu_compilation *compilation,
                                  struct amdgpu_operand pair, const struct ir_object *object) {
  struct amdgpu_instruction sequence[AMDGPU_RELATIVE_ADDRESS_LENGTH];
  amdgpu_relative_address(sequence, pair.code, 0);
  for (unsigned index = 0; index < ARRAY_LENGTH(sequence); index++) {
    append(compilation, sequence[index])->object = index > 0 ? object : NULL;
  }
}

// Addresses that happen to be consecutive take the shorter encoding.
static void place_addresses(const struct machine_instruction *source,
                            struct amdgpu_instruction *instruction) {
  unsigned count = MAX(source->source_count, AMDGPU_SOURCE_COUNT) - AMDGPU_SOURCE_COUNT;
  const struct machine_operand *further = source->sources + source->source_count - count;
  bool is_scattered = false;
  for (unsigned index = 0; index < count; index++) {
    is_scattered |= further[index].assigned != source->sources[AMDGPU_ADDRESS].assigned + 1 + index;
  }
  for (unsigned index = 0; index < count && is_scattered; index++) {
    instruction->image.addresses[index] = further[index].assigned;
  }
  instruction->flags |= is_scattered ? AMDGPU_SCATTERED : 0;
  instruction->sources[AMDGPU_ADDRESS].size += is_scattered ? 0 : count;
}

static void append_plain(struct amdgpu_compilation *compilation,
                         const struct machine_instruction *source) {
  struct amdgpu_details details = amdgpu_details_of(source);
  struct amdgpu_instruction instruction = {.opcode = amdgpu_opcode_of(source),
                                           .format = details.format,
                                           .immediate = details.immediate,
                                           .data_mask = details.data_mask,
                                           .flags = details.flags};
  for (unsigned index = 0; index < source->result_count; index++) {
    *(index == 0 ? &instruction.destination : &instruction.carry) =
        register_of(source->results[index]);
  }
  for (unsigned index = 0; index < MIN(source->source_count, AMDGPU_SOURCE_COUNT); index++) {
    instruction.sources[index] = register_of(source->sources[index]);
    if (source->sources[index].kind == AMDGPU_KIND_LITERAL) {
      instruction.immediate = (int32_t)source->sources[index].immediate;
    }
  }
  if (instruction.opcode == AMDGPU_S_WAITCNT_VSCNT) {
    instruction.sources[0] = dword(AMDGPU_NULL);
  } else if (details.format == AMDGPU_MIMG) {
    instruction.image.dimension = details.dimension;
    place_addresses(source, &instruction);
  } else if (details.format == AMDGPU_SDWA) {
    instruction.sdwa.destination_select = AMDGPU_DWORD;
    for (unsigned index = 0; index < MIN(source->source_count, 2); index++) {
      instruction.sdwa.source_select[index] = amdgpu_select_of(source->sources[index]);
    }
  } else if (details.format == AMDGPU_MAI) {
    memcpy(&instruction.matrix, &details.immediate, sizeof instruction.matrix);
  } else if (details.flags & AMDGPU_DPP8) {
    instruction.dpp8_lanes = details.immediate;
  } else if (details.format == AMDGPU_DPP) {
    instruction.dpp.control = details.dpp_control;
    instruction.dpp.row_mask = 0xf ^ details.skipped_rows;
    instruction.dpp.bank_mask = 0xf ^ details.skipped_banks;
  }
  amdgpu_choose_encoding(compilation->target, &instruction);
  append(compilation, instruction)->reads_writable_memory = source->reads & MACHINE_GLOBAL_MEMORY;
}

// A loop that serves, at each turn, the lanes that want the same one as the first that is left.
static void append_lane_fetch(struct amdgpu_compilation *compilation,
                              const struct machine_instruction *fetch) {
  const struct amdgpu_operand vcc = {.code = AMDGPU_VCC, .size = 2};
  const struct amdgpu_operand exec = {.code = AMDGPU_EXEC, .size = 2};
  struct amdgpu_operand result = register_of(fetch->results[0]);
  struct amdgpu_operand saved = register_of(fetch->results[1]);
  struct amdgpu_operand scalar = register_of(fetch->results[2]);
  struct amdgpu_operand lane = register_of(fetch->sources[1]);
  const struct amdgpu_instruction sequence[] = {
      {.opcode = AMDGPU_S_AND_SAVEEXEC_B64,
       .destination = saved,
       .sources = {register_of(fetch->sources[2])}},
      {.opcode = AMDGPU_V_READFIRSTLANE_B32, .destination = scalar, .sources = {lane}},
      {.opcode = AMDGPU_V_CMP_NE_U32, .destination = vcc, .sources = {scalar, lane}},
      {.opcode = AMDGPU_V_READLANE_B32,
       .destination = scalar,
       .sources = {register_of(fetch->sources[0]), scalar}},
      {.opcode = AMDGPU_V_MOV_B32, .destination = result, .sources = {scalar}},
      {.opcode = AMDGPU_S_AND_B64, .destination = exec, .sources = {exec, vcc}},
      {.opcode = AMDGPU_S_CBRANCH_EXECNZ},
  };
  uint32_t loop = compilation->steps.count + 1;
  for (size_t index = 0; index < ARRAY_LENGTH(sequence); index++) {
    append(compilation, sequence[index]);
  }
  VECTOR_LAST(&compilation->steps).branch_target = loop;
  VECTOR_LAST(&compilation->notes).is_inner_branch = true;
  append_move(compilation, exec, saved);
}

static void append_instruction(struct amdgpu_compilation *compilation,
                               const struct machine_instruction *instruction) {
  const struct amdgpu_operand return_address = {.code = AMDGPU_RETURN_ADDRESS, .size = 2};
  const struct machine_operand *operands = instruction->results;
  switch (instruction->opcode) {
  case MACHINE_MOVE:
    append_move(compilation, register_of(operands[0]), register_of(operands[1]));
    break;
  case MACHINE_SWAP:
    append_swap(compilation, register_of(operands[0]), register_of(operands[1]));
    break;
  case MACHINE_SPILL:
  case MACHINE_RELOAD:
    transfer(compilation, register_of(operands[0]),
             compilation->current->first_slots[operands[0].kind] + instruction->details.words[0],
             instruction->opcode == MACHINE_SPILL);
    break;
  case MACHINE_FIRST_TARGET_OPCODE + AMDGPU_NOTHING:
    break;
  case MACHINE_FIRST_TARGET_OPCODE + AMDGPU_OBJECT_ADDRESS:
    append_object_address(compilation, register_of(operands[0]), instruction->details.pointer);
    break;
  case MACHINE_FIRST_TARGET_OPCODE + AMDGPU_FETCH_LANES:
    append_lane_fetch(compilation, instruction);
    break;
  case MACHINE_FIRST_TARGET_OPCODE + AMDGPU_CALL:
    append(compilation,
           (struct amdgpu_instruction){.opcode = AMDGPU_S_CALL_B64, .destination = return_address})
        ->callee = instruction->details.pointer;
    break;
  case MACHINE_FIRST_TARGET_OPCODE + AMDGPU_RETURN:
    append(compilation,
           (struct amdgpu_instruction){.opcode = AMDGPU_S_SETPC_B64, .sources = {return_address}});
    VECTOR_LAST(&compilation->steps).returns = true;
    break;
  default:
    REQUIRE(compilation->context, amdgpu_opcode_of(instruction) != AMDGPU_INVALID);
    append_plain(compilation, instruction);
    break;
  }
}

// FLAT_SCRATCH is the queue's scratch memory plus this wave's offset in it. It is an SGPR pair on
// GFX9 and a hardware register on RDNA2, and RDNA3 sets it by itself.
static void append_prologue(struct amdgpu_compilation *compilation) {
  enum { FLAT_SCRATCH_REGISTER = 20, ALL_32_BITS = 31 << 11 };
  const struct hsa_kernel *hsa = compilation->kernel->description.hsa;
  bool is_rdna = amdgpu_is_rdna(compilation->target);
  for (unsigned half = 0; half < 2 && hsa->inputs[HSA_INPUT_FLAT_SCRATCH_INIT]; half++) {
    struct amdgpu_operand base = dword(hsa_input_register(hsa, HSA_INPUT_FLAT_SCRATCH_INIT) + half);
    append(compilation,
           (struct amdgpu_instruction){
               .opcode = half ? AMDGPU_S_ADDC_U32 : AMDGPU_S_ADD_U32,
               .destination = is_rdna ? base : dword(AMDGPU_FLAT_SCRATCH + half),
               .sources = {base,
                           dword(half ? AMDGPU_ZERO
                                      : hsa_input_register(hsa, HSA_INPUT_SCRATCH_WAVE_OFFSET))}});
    if (is_rdna) {
      append(compilation,
             (struct amdgpu_instruction){
                 .opcode = AMDGPU_S_SETREG_B32,
                 .sources = {base},
                 .immediate = (int16_t)(ALL_32_BITS | (FLAT_SCRATCH_REGISTER + half))});
    }
  }
  if (compilation->spills_to_memory) {
    point_at_spills(compilation, 0);
  }
}

// Until the end, a branch's target is a block's index.
static void append_branch(struct amdgpu_compilation *compilation, enum amdgpu_opcode opcode,
                          const struct machine_block *target) {
  append(compilation, (struct amdgpu_instruction){.opcode = opcode});
  VECTOR_LAST(&compilation->steps).branch_target = target->index;
}

static void append_block(struct amdgpu_compilation *compilation, const struct machine_block *block,
                         const struct machine_block *next, const struct machine_block **resolved) {
  struct machine_block *const *successors = block->edges[MACHINE_LINEAR].successors;
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    backend_mark(compilation->kernel, compilation->steps.count, instruction);
    if (instruction != block->last || !successors[1]) {
      append_instruction(compilation, instruction);
    }
  }
  const struct machine_block *otherwise = successors[0] ? resolved[successors[0]->index] : next;
  const struct machine_block *taken = successors[1] ? resolved[successors[1]->index] : otherwise;
  // The conditional branch goes where the next block is not, and for choice back to a loop's start.
  if (taken != otherwise && (taken == next || otherwise->index <= block->index)) {
    append_branch(compilation, amdgpu_opposite_branch(amdgpu_opcode_of(block->last)), otherwise);
    otherwise = taken;
  } else if (taken != otherwise) {
    append_branch(compilation, amdgpu_opcode_of(block->last), taken);
  }
  if (otherwise != next) {
    append_branch(compilation, AMDGPU_S_BRANCH, otherwise);
  }
}

static void append_routine(struct amdgpu_compilation *compilation, struct amdgpu_routine *routine) {
  struct arena *scratch = &compilation->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct machine_block *const *blocks = routine->function->blocks.items;
  uint32_t count = routine->function->blocks.count;
  const struct machine_block **resolved = ARENA_ARRAY(scratch, const struct machine_block *, count);
  const struct machine_block **following =
      ARENA_ARRAY(scratch, const struct machine_block *, count);
  uint32_t *starts = ARENA_ARRAY(scratch, uint32_t, count);
  const struct machine_block *next = NULL;
  for (uint32_t index = count; index-- > 0;) {
    following[index] = next;
    const struct machine_block *successor = blocks[index]->edges[MACHINE_LINEAR].successors[0];
    if (!amdgpu_is_transparent(blocks[index])) {
      next = resolved[index] = blocks[index];
    } else {
      resolved[index] = successor->index > index ? resolved[successor->index] : successor;
    }
  }
  compilation->current = routine;
  routine->first_step = compilation->steps.count;
  for (uint32_t index = 0; index < count; index++) {
    starts[index] = compilation->steps.count;
    if (resolved[index] == blocks[index]) {
      append_block(compilation, blocks[index], following[index], resolved);
    }
  }
  for (uint32_t index = routine->first_step; index < compilation->steps.count; index++) {
    struct amdgpu_step *step = &compilation->steps.items[index];
    if (step->branch_target != AMDGPU_NO_STEP && !compilation->notes.items[index].is_inner_branch) {
      step->branch_target = starts[step->branch_target];
    }
  }
  arena_rewind(scratch, mark);
}

// The kernel comes first, and every call goes forward.
void amdgpu_linearize(struct amdgpu_compilation *compilation) {
  append_prologue(compilation);
  for (uint32_t index = compilation->routine_count; index-- > 0;) {
    append_routine(compilation, &compilation->routines[index]);
  }
  for (uint32_t index = 0; index < compilation->steps.count; index++) {
    const struct amdgpu_routine *callee = compilation->notes.items[index].callee;
    if (callee) {
      compilation->steps.items[index].branch_target = callee->first_step;
    }
    if (compilation->steps.items[index].branch_target != AMDGPU_NO_STEP) {
      compilation->notes.items[compilation->steps.items[index].branch_target].is_branch_target =
          true;
    }
  }
}
