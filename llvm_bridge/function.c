// A function's blocks and edges. Blocks go in reverse postorder, so that each operand is there
// before its use, and a phi gets an operand as each edge to it is made.
#include "ir/control_flow.h"
#include "ir/ssa.h"
#include "llvm_bridge/translator.h"

#include <llvm-c/DebugInfo.h>

// A library function up to this long, with no branches, is translated in place of its call.
enum { LONGEST_EXPANSION = 64 };
enum { LONGEST_SEARCHED_PHI = 16 };

struct block {
  LLVMBasicBlockRef llvm;
  struct ir_block *ir; // made with the first edge to it
  struct map places;   // by predecessor: its place in the first phi, if that is long
  unsigned visited_successors;
  bool is_started;
};

typedef VECTOR(struct block *) block_vector;

static struct block *add_block(struct bridge_translator *translator, LLVMBasicBlockRef llvm) {
  struct block *block = ARENA_NEW(&translator->function_arena, struct block);
  block->llvm = llvm;
  map_put(&translator->blocks, (uintptr_t)llvm, block);
  return block;
}

static block_vector find_postorder(struct bridge_translator *translator, LLVMValueRef function) {
  struct arena *arena = &translator->function_arena;
  block_vector order = {0};
  block_vector path = {0};
  VECTOR_PUSH(arena, &path, add_block(translator, LLVMGetEntryBasicBlock(function)));
  while (path.count != 0) {
    struct block *block = VECTOR_LAST(&path);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->llvm);
    unsigned count = LLVMGetNumSuccessors(terminator);
    if (block->visited_successors == count) {
      VECTOR_PUSH(arena, &order, block);
      path.count--;
      continue;
    }
    // Last first, so that the reverse follows the source.
    LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, count - ++block->visited_successors);
    if (!map_get(&translator->blocks, (uintptr_t)next)) {
      VECTOR_PUSH(arena, &path, add_block(translator, next));
    }
  }
  return order;
}

static void list_places(struct arena *arena, struct block *block) {
  LLVMValueRef phi = LLVMGetFirstInstruction(block->llvm);
  unsigned count = LLVMIsAPHINode(phi) ? LLVMCountIncoming(phi) : 0;
  block->places.arena = arena;
  for (unsigned place = 0; count > LONGEST_SEARCHED_PHI && place < count; place++) {
    map_put(&block->places, (uintptr_t)LLVMGetIncomingBlock(phi, place),
            arena_copy(arena, &place, sizeof place));
  }
}

// A block's phis mostly list its predecessors in one order.
static unsigned find_place(const struct block *block, LLVMValueRef phi, LLVMBasicBlockRef from) {
  const unsigned *likely = map_get(&block->places, (uintptr_t)from);
  unsigned place = likely && LLVMGetIncomingBlock(phi, *likely) == from ? *likely : 0;
  while (LLVMGetIncomingBlock(phi, place) != from) {
    place++;
  }
  return place;
}

static void open_block(struct bridge_translator *translator, struct block *block) {
  list_places(&translator->function_arena, block);
  block->ir = ir_add_block(translator->builder.function);
  for (LLVMValueRef phi = LLVMGetFirstInstruction(block->llvm); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    const struct bridge_layout *layout = bridge_layout(translator, LLVMTypeOf(phi));
    struct bridge_value *value = bridge_new_value(translator, layout->count);
    for (uint32_t part = 0; part < layout->count; part++) {
      value->parts[part] =
          ir_phi(&translator->builder, block->ir, bridge_container(layout->leaves[part].width));
    }
    bridge_bind(translator, phi, value);
  }
}

struct ir_block *bridge_prepare_edge(struct bridge_translator *translator, LLVMBasicBlockRef from,
                                     LLVMBasicBlockRef to) {
  struct block *block = map_get(&translator->blocks, (uintptr_t)to);
  if (!block->ir) {
    open_block(translator, block);
  }
  for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    struct bridge_value *incoming = bridge_operand(translator, phi, find_place(block, phi, from));
    struct bridge_value *value = bridge_lookup(translator, phi);
    for (uint32_t part = 0; part < value->count; part++) {
      ir_add_phi_operand(translator->builder.function, value->parts[part], incoming->parts[part]);
    }
  }
  return block->ir;
}

static uint16_t read_unroll_hint(LLVMValueRef hint) {
  LLVMValueRef operands[2] = {0};
  if (!hint || !LLVMIsAMDNode(hint) || LLVMGetMDNodeNumOperands(hint) > ARRAY_LENGTH(operands)) {
    return IR_UNROLL_DEFAULT;
  }
  LLVMGetMDNodeOperands(hint, operands);
  unsigned length = 0;
  const char *name = operands[0] ? LLVMGetMDString(operands[0], &length) : NULL;
  static const struct {
    const char *name;
    uint16_t unroll;
  } hints[] = {{"llvm.loop.unroll.disable", IR_UNROLL_NEVER},
               {"llvm.loop.unroll.enable", IR_UNROLL_FULLY},
               {"llvm.loop.unroll.full", IR_UNROLL_FULLY},
               {"llvm.loop.unroll.count", IR_UNROLL_DEFAULT}};
  for (size_t index = 0; name && index < ARRAY_LENGTH(hints); index++) {
    if (length == strlen(hints[index].name) && memcmp(name, hints[index].name, length) == 0) {
      return operands[1] ? MIN(LLVMConstIntGetZExtValue(operands[1]), IR_UNROLL_FULLY)
                         : hints[index].unroll;
    }
  }
  return IR_UNROLL_DEFAULT;
}

// LLVM keeps a loop's hints on the branches back to its header, which are their first targets.
static void note_unroll_hints(struct bridge_translator *translator, LLVMValueRef branch) {
  LLVMValueRef loop = LLVMGetMetadata(branch, translator->loop_kind);
  struct block *header = map_get(&translator->blocks, (uintptr_t)LLVMGetSuccessor(branch, 0));
  if (!loop || !header->is_started) {
    return;
  }
  unsigned count = LLVMGetMDNodeNumOperands(loop);
  LLVMValueRef *hints = ARENA_ARRAY(&translator->function_arena, LLVMValueRef, count);
  LLVMGetMDNodeOperands(loop, hints);
  for (unsigned index = 1; index < count; index++) {
    uint16_t unroll = read_unroll_hint(hints[index]);
    header->ir->unroll = unroll == IR_UNROLL_DEFAULT ? header->ir->unroll : unroll;
  }
}

static void translate_branch(struct bridge_translator *translator, LLVMValueRef branch) {
  LLVMBasicBlockRef from = LLVMGetInstructionParent(branch);
  LLVMBasicBlockRef first = LLVMGetSuccessor(branch, 0);
  struct ir_block *if_true = bridge_prepare_edge(translator, from, first);
  note_unroll_hints(translator, branch);
  if (!LLVMIsConditional(branch) || LLVMGetSuccessor(branch, 1) == first) {
    ir_jump(&translator->builder, if_true);
    return;
  }
  struct ir_block *if_false = bridge_prepare_edge(translator, from, LLVMGetSuccessor(branch, 1));
  struct ir_value *condition = bridge_lookup(translator, LLVMGetCondition(branch))->parts[0];
  ir_branch(&translator->builder, condition, if_true, if_false);
}

static struct bridge_value *returned_value(struct bridge_translator *translator,
                                           LLVMValueRef instruction) {
  return LLVMGetNumOperands(instruction) ? bridge_operand(translator, instruction, 0)
                                         : bridge_new_value(translator, 0);
}

static void translate_terminator(struct bridge_translator *translator, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  translator->builder.flags = 0;
  bridge_flush_variables(translator);
  if (opcode == LLVMBr) {
    translate_branch(translator, instruction);
  } else if (opcode == LLVMSwitch) {
    bridge_translate_switch(translator, instruction);
  } else if (opcode == LLVMRet) {
    struct bridge_value *value = returned_value(translator, instruction);
    ir_insert(&translator->builder, &(struct ir_value){.opcode = IR_RETURN,
                                                       .operands = value->parts,
                                                       .operand_count = value->count});
  } else if (opcode == LLVMUnreachable) {
    ir_insert(&translator->builder, &(struct ir_value){.opcode = IR_UNREACHABLE});
  } else {
    BRIDGE_FAIL(translator, "a jump to a computed label is not supported");
  }
}

struct bridge_value *bridge_translate_operation(struct bridge_translator *translator,
                                                LLVMValueRef operation, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMAlloca:
    return bridge_translate_alloca(translator, operation);
  case LLVMLoad:
    return bridge_translate_load(translator, operation);
  case LLVMStore:
    bridge_translate_store(translator, operation);
    return NULL;
  case LLVMGetElementPtr:
    return bridge_translate_element_address(translator, operation);
  case LLVMAddrSpaceCast:
    return bridge_translate_space_cast(translator, operation);
  case LLVMCall:
    return bridge_translate_call(translator, operation);
  case LLVMFRem:
    return bridge_translate_remainder(translator, operation);
  case LLVMFence:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    return bridge_translate_atomic(translator, operation, opcode);
  default:
    break;
  }
  struct bridge_value *value = bridge_translate_arithmetic(translator, operation, opcode);
  value = value ? value : bridge_translate_rearrangement(translator, operation, opcode);
  if (!value) {
    BRIDGE_FAIL(translator, "this operation is not supported (LLVM opcode %d)", opcode);
  }
  return value;
}

// Library code has no locations, so it keeps its call's.
static void locate_instruction(struct bridge_translator *translator, LLVMValueRef instruction) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  if (location) {
    bridge_locate(translator, LLVMDILocationGetScope(location), LLVMDILocationGetLine(location),
                  LLVMDILocationGetColumn(location));
  }
}

// Translates the instructions from `first` up to `end`.
static void translate_range(struct bridge_translator *translator, LLVMValueRef first,
                            LLVMValueRef end) {
  for (LLVMValueRef instruction = first; instruction != end;
       instruction = LLVMGetNextInstruction(instruction)) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMPHI) {
      continue;
    }
    locate_instruction(translator, instruction);
    translator->builder.flags = 0;
    struct bridge_value *value = bridge_translate_operation(translator, instruction, opcode);
    if (value) {
      bridge_bind(translator, instruction, value);
    }
  }
}

// The entry continues the builder's block.
static void translate_blocks(struct bridge_translator *translator, LLVMValueRef function) {
  block_vector order = find_postorder(translator, function);
  VECTOR_LAST(&order)->ir = translator->builder.block;
  LLVMValueRef terminator = NULL;
  while (order.count != 0) {
    struct block *block = VECTOR_POP(&order);
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block->llvm));
    if (use && (LLVMGetNextUse(use) || LLVMGetUser(use) != terminator)) {
      translator->run++;
    }
    block->is_started = true;
    translator->builder.block = block->ir;
    terminator = LLVMGetBasicBlockTerminator(block->llvm);
    translate_range(translator, LLVMGetFirstInstruction(block->llvm), terminator);
    locate_instruction(translator, terminator);
    translate_terminator(translator, terminator);
  }
}

// With no `parts`, makes the function's own parameters.
static void bind_parameters(struct bridge_translator *translator, LLVMValueRef function,
                            struct ir_value *const *parts) {
  uint32_t index = 0;
  for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
       parameter = LLVMGetNextParam(parameter)) {
    const struct bridge_layout *layout = bridge_layout(translator, LLVMTypeOf(parameter));
    struct bridge_value *value = bridge_new_value(translator, layout->count);
    for (uint32_t part = 0; part < layout->count; part++, index++) {
      struct ir_value model = {.opcode = IR_PARAMETER,
                               .bits = bridge_container(layout->leaves[part].width),
                               .attributes.index = index};
      value->parts[part] = parts ? parts[index] : ir_insert(&translator->builder, &model);
    }
    bridge_bind(translator, parameter, value);
  }
}

static void locate_function(struct bridge_translator *translator, LLVMValueRef function) {
  LLVMMetadataRef scope = LLVMGetSubprogram(function);
  if (scope) {
    bridge_locate(translator, scope, LLVMDISubprogramGetLine(scope), 1);
  }
}

// Clang makes a kernel as a stub that ends by calling the body. Unless the body has other callers,
// this translates the stub up to that call, and returns the body to go on with.
static LLVMValueRef skip_stub(struct bridge_translator *translator, LLVMValueRef stub) {
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(stub);
  LLVMValueRef call = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(entry));
  LLVMValueRef body = call && LLVMIsACallInst(call) ? LLVMGetCalledValue(call) : NULL;
  if (!body || LLVMGetNextBasicBlock(entry) || !LLVMIsAFunction(body) || LLVMIsDeclaration(body) ||
      LLVMGetNextUse(LLVMGetFirstUse(body))) {
    return stub;
  }
  translate_range(translator, LLVMGetFirstInstruction(entry), call);
  for (unsigned index = 0; index < LLVMCountParams(body); index++) {
    bridge_bind(translator, LLVMGetParam(body, index),
                bridge_lookup(translator, LLVMGetOperand(call, index)));
  }
  return body;
}

void bridge_translate_function(struct bridge_translator *translator,
                               struct bridge_function *function) {
  struct arena_mark mark = arena_mark(&translator->function_arena);
  translator->function = function;
  translator->values = translator->blocks = (struct map){.arena = &translator->function_arena};
  memset(&translator->unwritten, 0, sizeof translator->unwritten);
  translator->run = 1;
  translator->builder = (struct ir_builder){.function = function->ir,
                                            .block = ir_add_block(function->ir),
                                            .location = function->ir->location};
  locate_function(translator, function->llvm);
  function->ir->location = translator->builder.location;
  if (function->ir->kernel) {
    bridge_begin_kernel(translator);
    translate_blocks(translator, skip_stub(translator, function->llvm));
  } else {
    bind_parameters(translator, function->llvm, NULL);
    translate_blocks(translator, function->llvm);
  }
  if (function->ir->variable_count != 0) {
    ir_analyze_control_flow(function->ir);
    ir_build_ssa(function->ir);
  }
  arena_rewind(&translator->function_arena, mark);
}

static bool is_short(LLVMValueRef function) {
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  LLVMValueRef instruction = LLVMGetFirstInstruction(entry);
  for (unsigned count = 0; instruction && count < LONGEST_EXPANSION; count++) {
    instruction = LLVMGetNextInstruction(instruction);
  }
  return !instruction && !LLVMGetNextBasicBlock(entry);
}

static struct bridge_value *expand_call(struct bridge_translator *translator, LLVMValueRef callee,
                                        struct ir_value *const *parts) {
  uint16_t flags = translator->builder.flags;
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(callee);
  LLVMValueRef end = LLVMGetBasicBlockTerminator(entry);
  bind_parameters(translator, callee, parts);
  translate_range(translator, LLVMGetFirstInstruction(entry), end);
  translator->builder.flags = flags;
  return returned_value(translator, end);
}

struct bridge_value *bridge_call_function(struct bridge_translator *translator, LLVMValueRef callee,
                                          struct ir_value **parts, uint32_t count) {
  if (bridge_is_from_library(translator, callee) && is_short(callee)) {
    return expand_call(translator, callee, parts);
  }
  struct ir_builder *builder = &translator->builder;
  struct bridge_function *function = bridge_function_of(translator, callee);
  VECTOR_PUSH(&translator->arena, &translator->function->calls,
              (struct bridge_call_site){.callee = function, .location = builder->location});
  struct ir_value *call = ir_insert(builder, &(struct ir_value){.opcode = IR_CALL,
                                                                .attributes.callee = function->ir,
                                                                .operands = parts,
                                                                .operand_count = count});
  const struct bridge_layout *layout =
      bridge_layout(translator, LLVMGetReturnType(LLVMGlobalGetValueType(callee)));
  struct bridge_value *result = bridge_new_value(translator, layout->count);
  for (uint32_t part = 0; part < layout->count; part++) {
    result->parts[part] =
        ir_insert(builder, &(struct ir_value){.opcode = IR_EXTRACT,
                                              .bits = bridge_container(layout->leaves[part].width),
                                              .attributes.index = part,
                                              IR_OPERANDS(call)});
  }
  return result;
}

struct bridge_loop bridge_begin_loop(struct bridge_translator *translator, struct ir_value *start,
                                     struct ir_value *limit) {
  struct ir_builder *builder = &translator->builder;
  struct ir_block *header = ir_add_block(builder->function);
  struct ir_block *body = ir_add_block(builder->function);
  struct bridge_loop loop = {.counter = ir_phi(builder, header, start->bits),
                             .exit = ir_add_block(builder->function)};
  ir_add_phi_operand(builder->function, loop.counter, start);
  ir_jump(builder, header);
  builder->block = header;
  struct ir_value *goes_on =
      ir_insert(builder, &(struct ir_value){.opcode = IR_COMPARE_UNSIGNED,
                                            .bits = 1,
                                            .attributes.index = IR_LESS,
                                            IR_OPERANDS(loop.counter, limit)});
  ir_branch(builder, goes_on, body, loop.exit);
  builder->block = body;
  return loop;
}

void bridge_end_loop(struct bridge_translator *translator, struct bridge_loop loop,
                     struct ir_value *step) {
  struct ir_builder *builder = &translator->builder;
  ir_add_phi_operand(builder->function, loop.counter,
                     ir_binary(builder, IR_ADD, loop.counter, step));
  ir_jump(builder, loop.counter->block);
  builder->block = loop.exit;
}
