// Clang's __builtin_amdgcn_* functions for matrices and across lanes. Those that the IR has an
// operation for become that, and the rest name their instruction in an IR_NATIVE.
#include "isa/amdgpu/rules.h"
#include "llvm_bridge/builtins.h"

#include <ctype.h>

static noreturn void refuse(const struct bridge_call *call) {
  char *name =
      arena_format(&call->translator->arena, "%s", call->callee->name + strlen("llvm.amdgcn."));
  for (char *dot = strchr(name, '.'); dot; dot = strchr(dot, '.')) {
    *dot = '_';
  }
  BRIDGE_FAIL(call->translator, "'__builtin_amdgcn_%s' is not available on %s", name,
              call->translator->target->name);
}

static void require(const struct bridge_call *call, enum amdgpu_opcode opcode) {
  const struct target *target = call->translator->target;
  if (target->family != TARGET_AMDGPU || !amdgpu_offers(target, opcode)) {
    refuse(call);
  }
}

// Clang has seen to it that the argument is a constant.
static uint32_t constant_argument(const struct bridge_call *call, unsigned index, const char *name,
                                  uint32_t most) {
  uint64_t constant = bridge_scalar_argument(call, index)->attributes.constant;
  if (constant > most) {
    BRIDGE_FAIL(call->translator, "the %s of this built-in must be 0 to %u, not %d", name, most,
                (int32_t)constant);
  }
  return constant;
}

static void add_dwords(const struct bridge_call *call, ir_value_vector *dwords, unsigned argument) {
  struct ir_builder *builder = call->builder;
  struct arena *arena = &call->translator->function_arena;
  const struct bridge_value *value = bridge_argument(call, argument);
  for (uint32_t index = 0; index < value->count; index++) {
    struct ir_value *part = value->parts[index];
    struct ir_value *low = ir_resize(builder, IR_ZERO_EXTEND, 32, part);
    unsigned position = index * part->bits % 32;
    if (position) {
      VECTOR_LAST(dwords) = ir_binary(builder, IR_OR, VECTOR_LAST(dwords),
                                      ir_binary_constant(builder, IR_SHIFT_LEFT, low, position));
      continue;
    }
    VECTOR_PUSH(arena, dwords, low);
    if (part->bits == 64) {
      VECTOR_PUSH(arena, dwords, ir_convert(builder, IR_HIGH_HALF, 32, part));
    }
  }
}

static struct bridge_value *from_dwords(const struct bridge_call *call,
                                        struct ir_value *const *dwords) {
  struct bridge_value *result = bridge_new_value(call->translator, call->result->count);
  unsigned bits = bridge_container(call->result->leaves[0].width);
  for (size_t index = 0; index < result->count; index++) {
    struct ir_value *const *first = &dwords[index * bits / 32];
    result->parts[index] =
        bits == 64 ? ir_pack(call->builder, first[0], first[1])
                   : ir_resize(call->builder, IR_ZERO_EXTEND, bits,
                               ir_binary_constant(call->builder, IR_SHIFT_RIGHT_UNSIGNED, *first,
                                                  index * bits % 32));
  }
  return result;
}

static struct ir_value native(enum amdgpu_opcode opcode, uint32_t controls) {
  return (struct ir_value){
      .opcode = IR_NATIVE, .bits = 32, .attributes.index = opcode, .attributes.offset = controls};
}

static enum amdgpu_opcode find_product(const char *suffix) {
  for (enum amdgpu_opcode opcode = AMDGPU_V_MFMA_F32_32X32X1F32;
       amdgpu_has(opcode, AMDGPU_MULTIPLIES_MATRICES); opcode++) {
    const char *name = amdgpu_opcodes[opcode].name + strlen("V_MFMA_");
    size_t length = 0;
    while (name[length] &&
           name[length] == (suffix[length] == '.' ? '_' : toupper((unsigned char)suffix[length]))) {
      length++;
    }
    if (!name[length] && !suffix[length]) {
      return opcode;
    }
  }
  return AMDGPU_INVALID;
}

static struct bridge_value *multiply_matrices(const struct bridge_call *call) {
  // The row's name ends before the result's type, which looks like a suffix and is cut off.
  const char *symbol = bridge_name(LLVMGetCalledValue(call->instruction));
  enum amdgpu_opcode opcode = find_product(symbol + strlen("llvm.amdgcn.mfma."));
  require(call, opcode);
  ir_value_vector dwords = {0};
  for (unsigned argument = 0; argument < 3; argument++) {
    add_dwords(call, &dwords, argument);
  }
  unsigned group =
      constant_argument(call, 3, "cbsz", __builtin_ctz(amdgpu_matrix_shape(opcode).blocks));
  unsigned block = constant_argument(call, 4, "abid", (1U << group) - 1);
  struct ir_value model =
      native(opcode, group | block << 8 | constant_argument(call, 5, "blgp", 7) << 16);
  model.components = amdgpu_type_size(amdgpu_opcodes[opcode].destination);
  model.operands = dwords.items;
  model.operand_count = dwords.count;
  struct ir_value *product = ir_insert(call->builder, &model);
  struct ir_value *results[32];
  for (unsigned index = 0; index < model.components; index++) {
    results[index] = ir_component(call->builder, product, index);
  }
  return from_dwords(call, results);
}

// Applies `model` to each dword of the first `wide` arguments. The next `narrow` ones follow them.
static struct bridge_value *move_dwords(const struct bridge_call *call, struct ir_value model,
                                        unsigned wide, unsigned narrow) {
  require(call, model.opcode == IR_NATIVE ? model.attributes.index : AMDGPU_V_MOV_B32);
  ir_value_vector dwords = {0};
  for (unsigned argument = 0; argument < wide; argument++) {
    add_dwords(call, &dwords, argument);
  }
  uint32_t count = dwords.count / wide;
  struct ir_value *operands[4];
  model.operands = operands;
  model.operand_count = wide + narrow;
  for (uint32_t index = 0; index < count; index++) {
    for (unsigned argument = 0; argument < wide + narrow; argument++) {
      operands[argument] = argument < wide ? dwords.items[argument * count + index]
                                           : bridge_scalar_argument(call, argument);
    }
    dwords.items[index] = ir_insert(call->builder, &model);
  }
  return from_dwords(call, dwords.items);
}

static struct bridge_value *read_lane(const struct bridge_call *call) {
  return move_dwords(call, (struct ir_value){.opcode = call->opcode, .bits = 32}, 1,
                     call->argument_count - 1);
}

static struct ir_value *in_first_lane(const struct bridge_call *call, unsigned argument) {
  struct ir_value *value = bridge_scalar_argument(call, argument);
  return ir_build(
      call->builder,
      &(struct ir_value){.opcode = IR_READ_FIRST, .bits = value->bits, IR_OPERANDS(value)});
}

static struct bridge_value *write_lane(const struct bridge_call *call) {
  require(call, AMDGPU_V_WRITELANE_B32);
  struct ir_builder *builder = call->builder;
  struct ir_value *own = ir_build(builder, &(struct ir_value){.opcode = IR_LANE_ID, .bits = 32});
  struct ir_value *width =
      ir_build(builder, &(struct ir_value){.opcode = IR_SUB_GROUP_WIDTH, .bits = 32});
  struct ir_value *lane = ir_binary(builder, IR_AND, in_first_lane(call, 1),
                                    ir_binary_constant(builder, IR_SUBTRACT, width, 1));
  return bridge_result(
      call, ir_select(builder, ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, own, lane),
                      in_first_lane(call, 0), bridge_scalar_argument(call, 2)));
}

// These take dwords and have no controls. `detail` chooses among them.
static struct bridge_value *plain_instruction(const struct bridge_call *call) {
  static const uint16_t opcodes[] = {AMDGPU_DS_BPERMUTE_B32, AMDGPU_DS_PERMUTE_B32,
                                     AMDGPU_V_MBCNT_LO_U32_B32, AMDGPU_V_MBCNT_HI_U32_B32,
                                     AMDGPU_V_PERMLANE64_B32};
  return move_dwords(call, native(opcodes[call->detail], 0), 1, call->argument_count - 1);
}

static struct bridge_value *swizzle(const struct bridge_call *call) {
  return move_dwords(
      call, native(AMDGPU_DS_SWIZZLE_B32, constant_argument(call, 1, "pattern", UINT16_MAX)), 1, 0);
}

// mov_dpp lacks update_dpp's first argument, the value of the lanes that are not written.
static struct bridge_value *move_by_dpp(const struct bridge_call *call) {
  require(call, AMDGPU_V_MOV_B32);
  const struct target *target = call->translator->target;
  unsigned first = call->argument_count - 4;
  unsigned control = constant_argument(call, first, "DPP control", 0x1ff);
  if (!amdgpu_is_dpp_control(target, control)) {
    BRIDGE_FAIL(call->translator, "%s has no DPP control 0x%x", target->name, control);
  }
  uint32_t controls = control | constant_argument(call, first + 1, "row mask", 15) << 16 |
                      constant_argument(call, first + 2, "bank mask", 15) << 20 |
                      constant_argument(call, first + 3, "bound control", 1) << 24;
  return move_dwords(call, native(AMDGPU_V_MOV_B32, controls), first, 0);
}

static struct bridge_value *move_by_dpp8(const struct bridge_call *call) {
  require(call, AMDGPU_V_PERMLANE16_B32);
  return move_dwords(
      call, native(AMDGPU_V_MOV_B32, constant_argument(call, 1, "selector", 0xffffff) | 1U << 31),
      1, 0);
}

static struct bridge_value *permute_rows(const struct bridge_call *call) {
  uint32_t controls =
      constant_argument(call, 4, "fi", 1) | constant_argument(call, 5, "bound control", 1) << 1;
  return move_dwords(
      call, native(call->detail ? AMDGPU_V_PERMLANEX16_B32 : AMDGPU_V_PERMLANE16_B32, controls), 2,
      2);
}

static struct bridge_value *lanes_where(const struct bridge_call *call,
                                        struct ir_value *condition) {
  require(call, AMDGPU_V_MOV_B32);
  struct ir_value *lanes = ir_insert(
      call->builder, &(struct ir_value){.opcode = IR_BALLOT, .bits = 64, IR_OPERANDS(condition)});
  return bridge_result(
      call, ir_resize(call->builder, IR_ZERO_EXTEND, call->result->leaves[0].width, lanes));
}

static struct bridge_value *ballot(const struct bridge_call *call) {
  return lanes_where(call, bridge_scalar_argument(call, 0));
}

// The third argument is one of LLVM's predicates.
static struct bridge_value *compare_lanes(const struct bridge_call *call) {
  bool is_float = call->opcode == IR_COMPARE_FLOAT;
  unsigned predicate =
      constant_argument(call, 2, "predicate", is_float ? LLVMRealPredicateTrue : LLVMIntSLE);
  if (!is_float && predicate < LLVMIntEQ) {
    BRIDGE_FAIL(call->translator, "the predicate of an integer comparison must be 32 to 41, not %u",
                predicate);
  }
  unsigned relation = bridge_relation_of(predicate);
  return lanes_where(
      call, ir_compare(call->builder, predicate >= LLVMIntSGT ? IR_COMPARE_SIGNED : call->opcode,
                       relation, bridge_scalar_argument(call, 0), bridge_scalar_argument(call, 1)));
}

// The name ends with the dimension's letter, if it has one.
static struct bridge_value *launch_value(const struct bridge_call *call) {
  require(call, AMDGPU_V_MOV_B32);
  const char *suffix = call->callee->suffix;
  return bridge_result(
      call,
      ir_build(call->builder, &(struct ir_value){.opcode = call->opcode,
                                                 .bits = 32,
                                                 .attributes.index = *suffix ? *suffix - 'x' : 0}));
}

// A hint to LLVM's scheduler, which changes no result.
static struct bridge_value *ignore_hint(const struct bridge_call *call) {
  require(call, AMDGPU_V_MOV_B32);
  return NULL;
}

static struct bridge_value *synchronize(const struct bridge_call *call) {
  require(call, AMDGPU_S_BARRIER);
  ir_insert(call->builder,
            &(struct ir_value){.opcode = call->opcode,
                               .attributes.index = IR_FENCE_LOCAL | IR_FENCE_GLOBAL});
  return NULL;
}

const struct bridge_builtin bridge_amdgpu_builtins[] = {
    {.name = "llvm.amdgcn.mfma*", .whole = multiply_matrices},
    {.name = "llvm.amdgcn.readfirstlane", .whole = read_lane, .opcode = IR_READ_FIRST},
    {.name = "llvm.amdgcn.readlane", .whole = read_lane, .opcode = IR_SHUFFLE},
    {.name = "llvm.amdgcn.writelane", .whole = write_lane},
    {.name = "llvm.amdgcn.ds.bpermute", .whole = plain_instruction, .detail = 0},
    {.name = "llvm.amdgcn.ds.permute", .whole = plain_instruction, .detail = 1},
    {.name = "llvm.amdgcn.mbcnt.lo", .whole = plain_instruction, .detail = 2},
    {.name = "llvm.amdgcn.mbcnt.hi", .whole = plain_instruction, .detail = 3},
    {.name = "llvm.amdgcn.permlane64", .whole = plain_instruction, .detail = 4},
    {.name = "llvm.amdgcn.ds.swizzle", .whole = swizzle},
    {.name = "llvm.amdgcn.mov.dpp", .whole = move_by_dpp},
    {.name = "llvm.amdgcn.update.dpp", .whole = move_by_dpp},
    {.name = "llvm.amdgcn.mov.dpp8", .whole = move_by_dpp8},
    {.name = "llvm.amdgcn.permlane16", .whole = permute_rows},
    {.name = "llvm.amdgcn.permlanex16", .whole = permute_rows, .detail = true},
    {.name = "llvm.amdgcn.ballot", .whole = ballot},
    {.name = "llvm.amdgcn.icmp", .whole = compare_lanes, .opcode = IR_COMPARE_UNSIGNED},
    {.name = "llvm.amdgcn.fcmp", .whole = compare_lanes, .opcode = IR_COMPARE_FLOAT},
    {.name = "llvm.amdgcn.wavefrontsize", .whole = launch_value, .opcode = IR_SUB_GROUP_WIDTH},
    {.name = "llvm.amdgcn.workitem.id.*", .whole = launch_value, .opcode = IR_LOCAL_ID},
    {.name = "llvm.amdgcn.workgroup.id.*", .whole = launch_value, .opcode = IR_GROUP_ID},
    {.name = "llvm.amdgcn.s.barrier", .whole = synchronize, .opcode = IR_BARRIER},
    {.name = "llvm.amdgcn.wave.barrier", .whole = synchronize, .opcode = IR_FENCE},
    {.name = "llvm.amdgcn.sched.barrier", .whole = ignore_hint},
    {.name = "llvm.amdgcn.sched.group.barrier", .whole = ignore_hint},
    {.name = "llvm.amdgcn.iglp.opt", .whole = ignore_hint},
    {0},
};
