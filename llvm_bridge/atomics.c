// Atomics, fences and barriers: OpenCL 1's, C11's, and LLVM's own instructions. The IR's atomics
// are relaxed, so a stronger order becomes a fence on each side.
#include "llvm_bridge/builtins.h"

// OpenCL's memory_order and memory_scope, as Clang numbers them.
enum { ORDER_RELAXED = 0, ORDER_ACQUIRE = 2, ORDER_RELEASE = 3, ORDER_SEQUENTIAL = 5 };
enum { SCOPE_WORK_GROUP = 1, SCOPE_DEVICE = 2, SCOPE_ALL_DEVICES = 3 };

// OpenCL's three fence flags have these values too.
enum { ALL_MEMORY = IR_FENCE_LOCAL | IR_FENCE_GLOBAL | IR_FENCE_IMAGE };

struct ordering {
  unsigned order;
  unsigned scope;
};

static void fence(struct ir_builder *builder, enum ir_opcode opcode, unsigned memory,
                  unsigned scope) {
  bool is_wide = (scope == SCOPE_DEVICE || scope == SCOPE_ALL_DEVICES) && memory & ~IR_FENCE_LOCAL;
  if (memory != 0 || opcode == IR_BARRIER) {
    ir_insert(builder,
              &(struct ir_value){.opcode = opcode,
                                 .attributes.index = memory | (is_wide ? IR_FENCE_DEVICE : 0)});
  }
}

// `needless` is the order that needs no fence on this side.
static void fence_unless(struct ir_builder *builder, struct ordering ordering, unsigned needless) {
  if (ordering.order != ORDER_RELAXED && ordering.order != needless) {
    fence(builder, IR_FENCE, IR_FENCE_LOCAL | IR_FENCE_GLOBAL, ordering.scope);
  }
}

static struct ordering from_llvm(LLVMAtomicOrdering ordering) {
  static const uint8_t orders[] = {[LLVMAtomicOrderingAcquire] = ORDER_ACQUIRE,
                                   [LLVMAtomicOrderingRelease] = ORDER_RELEASE,
                                   [LLVMAtomicOrderingAcquireRelease] = ORDER_SEQUENTIAL,
                                   [LLVMAtomicOrderingSequentiallyConsistent] = ORDER_SEQUENTIAL};
  return (struct ordering){.order = orders[ordering], .scope = SCOPE_DEVICE};
}

void bridge_fence_before(struct bridge_translator *translator, LLVMAtomicOrdering ordering) {
  fence_unless(&translator->builder, from_llvm(ordering), ORDER_ACQUIRE);
}

void bridge_fence_after(struct bridge_translator *translator, LLVMAtomicOrdering ordering) {
  fence_unless(&translator->builder, from_llvm(ordering), ORDER_RELEASE);
}

// `expected` is NULL except to compare and exchange.
static struct ir_value *update(struct bridge_translator *translator, LLVMValueRef pointer,
                               enum ir_atomic operation, struct ir_value *value,
                               struct ir_value *expected, struct ordering ordering) {
  struct ir_builder *builder = &translator->builder;
  if (value->bits < 32 || (value->bits == 64 && !translator->target->has_64_bit_atomics)) {
    BRIDGE_FAIL(translator, "%s has no %u-bit atomics", translator->target->name, value->bits);
  }
  struct bridge_address address = bridge_address_of(translator, pointer);
  if (address.space == IR_SPACE_CONSTANT) {
    BRIDGE_FAIL(translator, "an atomic operation cannot change constant memory");
  }
  fence_unless(builder, ordering, ORDER_ACQUIRE);
  struct ir_value *old = ir_insert(
      builder, &(struct ir_value){.opcode = IR_ATOMIC,
                                  .bits = value->bits,
                                  .attributes.index = operation,
                                  .attributes.offset = address.offset,
                                  .attributes.space = address.space,
                                  .attributes.alignment = value->bits / 8,
                                  .operands = (struct ir_value *[]){address.base, value, expected},
                                  .operand_count = expected ? 3 : 2});
  fence_unless(builder, ordering, ORDER_RELEASE);
  return old;
}

static enum ir_atomic operation_of(struct bridge_translator *translator, LLVMValueRef instruction) {
  static const struct {
    LLVMAtomicRMWBinOp llvm;
    enum ir_atomic ir;
  } pairs[] = {
      {LLVMAtomicRMWBinOpXchg, IR_ATOMIC_EXCHANGE},
      {LLVMAtomicRMWBinOpAdd, IR_ATOMIC_ADD},
      {LLVMAtomicRMWBinOpSub, IR_ATOMIC_SUBTRACT},
      {LLVMAtomicRMWBinOpAnd, IR_ATOMIC_AND},
      {LLVMAtomicRMWBinOpOr, IR_ATOMIC_OR},
      {LLVMAtomicRMWBinOpXor, IR_ATOMIC_XOR},
      {LLVMAtomicRMWBinOpMax, IR_ATOMIC_MAXIMUM_SIGNED},
      {LLVMAtomicRMWBinOpMin, IR_ATOMIC_MINIMUM_SIGNED},
      {LLVMAtomicRMWBinOpUMax, IR_ATOMIC_MAXIMUM_UNSIGNED},
      {LLVMAtomicRMWBinOpUMin, IR_ATOMIC_MINIMUM_UNSIGNED},
  };
  for (size_t index = 0; index < ARRAY_LENGTH(pairs); index++) {
    if (pairs[index].llvm == LLVMGetAtomicRMWBinOp(instruction)) {
      return pairs[index].ir;
    }
  }
  BRIDGE_FAIL(translator, "this atomic operation is not supported");
}

struct bridge_value *bridge_translate_atomic(struct bridge_translator *translator,
                                             LLVMValueRef instruction, LLVMOpcode opcode) {
  if (opcode == LLVMFence) {
    bridge_fence_before(translator, LLVMAtomicOrderingSequentiallyConsistent);
    return NULL;
  }
  LLVMValueRef pointer = LLVMGetOperand(instruction, 0);
  struct ir_value *first = bridge_operand(translator, instruction, 1)->parts[0];
  if (bridge_layout(translator, LLVMTypeOf(LLVMGetOperand(instruction, 1)))->count != 1) {
    BRIDGE_FAIL(translator, "an atomic operation needs a scalar of 32 or 64 bits");
  }
  if (opcode == LLVMAtomicRMW) {
    return bridge_scalar_value(translator,
                               update(translator, pointer, operation_of(translator, instruction),
                                      first, NULL, from_llvm(LLVMGetOrdering(instruction))));
  }
  struct bridge_value *result = bridge_new_value(translator, 2);
  result->parts[0] = update(translator, pointer, IR_ATOMIC_COMPARE_EXCHANGE,
                            bridge_operand(translator, instruction, 2)->parts[0], first,
                            from_llvm(LLVMGetCmpXchgSuccessOrdering(instruction)));
  result->parts[1] =
      ir_compare(&translator->builder, IR_COMPARE_UNSIGNED, IR_EQUAL, result->parts[0], first);
  return result;
}

// `strongest` stands in for an argument that is absent or known only at run time.
static unsigned setting(const struct bridge_call *call, unsigned index, unsigned strongest) {
  struct ir_value *value =
      index < call->argument_count ? bridge_scalar_argument(call, index) : NULL;
  return value && ir_is_constant(value) ? value->attributes.constant : strongest;
}

static struct ordering ordering_at(const struct bridge_call *call, unsigned index) {
  return (struct ordering){.order = setting(call, index, ORDER_SEQUENTIAL),
                           .scope = setting(call, index + 1, SCOPE_DEVICE)};
}

static struct ir_value *update_first(const struct bridge_call *call, enum ir_atomic operation,
                                     struct ir_value *value, struct ir_value *expected,
                                     struct ordering ordering) {
  if (call->callee->is_float && operation != IR_ATOMIC_EXCHANGE &&
      operation != IR_ATOMIC_COMPARE_EXCHANGE) {
    BRIDGE_FAIL(call->translator, "atomic arithmetic on floats is not supported");
  }
  if (call->callee->is_signed && operation == IR_ATOMIC_MINIMUM_UNSIGNED) {
    operation = IR_ATOMIC_MINIMUM_SIGNED;
  } else if (call->callee->is_signed && operation == IR_ATOMIC_MAXIMUM_UNSIGNED) {
    operation = IR_ATOMIC_MAXIMUM_SIGNED;
  }
  return update(call->translator, LLVMGetOperand(call->instruction, 0), operation, value, expected,
                ordering);
}

// OpenCL 1's: the value comes last, and is 1 if there is none.
static struct bridge_value *update_relaxed(const struct bridge_call *call) {
  unsigned count = call->argument_count;
  struct ir_value *value = count == 1 ? ir_integer(call->builder, call->callee->bits, 1)
                                      : bridge_scalar_argument(call, count - 1);
  struct ir_value *expected = count == 3 ? bridge_scalar_argument(call, 1) : NULL;
  return bridge_result(call, update_first(call, call->detail, value, expected,
                                          (struct ordering){.order = ORDER_RELAXED}));
}

static struct bridge_value *update_ordered(const struct bridge_call *call) {
  return bridge_result(call, update_first(call, call->detail, bridge_scalar_argument(call, 1), NULL,
                                          ordering_at(call, 2)));
}

static struct bridge_value *compare_exchange(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *desired = bridge_scalar_argument(call, 2);
  struct bridge_access place = bridge_pointer_argument(call, 1, desired->bits / 8);
  struct ir_value *expected = NULL;
  bridge_load(call->translator, place, desired->bits, &expected, 1);
  // The order on failure is never the stronger.
  struct ordering ordering = {.order = setting(call, 3, ORDER_SEQUENTIAL),
                              .scope = setting(call, 5, SCOPE_DEVICE)};
  struct ir_value *old =
      update_first(call, IR_ATOMIC_COMPARE_EXCHANGE, desired, expected, ordering);
  struct ir_value *succeeded = ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, old, expected);
  // After a success, other work-items may already own a shared place.
  if (place.address.space == IR_SPACE_PRIVATE) {
    bridge_store(call->translator, place, &old, 1);
  } else {
    bridge_store_if(call->translator, ir_unary(builder, IR_NOT, succeeded), place, old);
  }
  return bridge_result(call, succeeded);
}

static struct bridge_access atomic_object(const struct bridge_call *call, unsigned bits) {
  struct bridge_access access = bridge_pointer_argument(call, 0, bits / 8);
  access.flags = IR_VOLATILE | bridge_check_flag(call->translator, IR_INDIVISIBLE);
  return access;
}

static struct bridge_value *load_ordered(const struct bridge_call *call) {
  unsigned bits = call->result->leaves[0].width;
  struct ir_value *value = NULL;
  fence_unless(call->builder, ordering_at(call, 1), ORDER_ACQUIRE);
  bridge_load(call->translator, atomic_object(call, bits), bits, &value, 1);
  fence_unless(call->builder, ordering_at(call, 1), ORDER_RELEASE);
  return bridge_result(call, value);
}

static struct bridge_value *store(const struct bridge_call *call, struct ir_value *value,
                                  struct ordering ordering) {
  fence_unless(call->builder, ordering, ORDER_ACQUIRE);
  bridge_store(call->translator, atomic_object(call, value->bits), &value, 1);
  fence_unless(call->builder, ordering, ORDER_RELEASE);
  return NULL;
}

static struct bridge_value *store_ordered(const struct bridge_call *call) {
  return store(call, bridge_scalar_argument(call, 1), ordering_at(call, 2));
}

static struct bridge_value *initialize(const struct bridge_call *call) {
  return store(call, bridge_scalar_argument(call, 1), (struct ordering){.order = ORDER_RELAXED});
}

static struct bridge_value *clear_flag(const struct bridge_call *call) {
  return store(call, ir_integer(call->builder, 32, 0), ordering_at(call, 1));
}

static struct bridge_value *set_flag(const struct bridge_call *call) {
  struct ir_value *old = update_first(call, IR_ATOMIC_EXCHANGE, ir_integer(call->builder, 32, 1),
                                      NULL, ordering_at(call, 1));
  return bridge_result(call, ir_test_nonzero(call->builder, old));
}

static unsigned fenced_memory(const struct bridge_call *call) {
  return setting(call, 0, ALL_MEMORY) & ALL_MEMORY;
}

static unsigned barrier_scope(const struct bridge_call *call) {
  return call->argument_count > 1 ? setting(call, 1, SCOPE_DEVICE) : SCOPE_WORK_GROUP;
}

static struct bridge_value *barrier(const struct bridge_call *call) {
  fence(call->builder, IR_BARRIER, fenced_memory(call), barrier_scope(call));
  return NULL;
}

static struct bridge_value *wait_for_copies(const struct bridge_call *call) {
  fence(call->builder, IR_BARRIER, IR_FENCE_LOCAL | IR_FENCE_GLOBAL, SCOPE_WORK_GROUP);
  return NULL;
}

// A sub-group runs in step, so it only has to wait for memory.
static struct bridge_value *sub_group_barrier(const struct bridge_call *call) {
  const struct ir_value *before = call->builder->block->last;
  fence(call->builder, IR_FENCE, fenced_memory(call), barrier_scope(call));
  if (call->builder->block->last != before) {
    call->builder->block->last->flags = bridge_check_flag(call->translator, IR_INDIVISIBLE);
  }
  return NULL;
}

// OpenCL promises only the work-group's scope for mem_fence, but programs use it between groups.
static struct bridge_value *fence_work_item(const struct bridge_call *call) {
  struct ordering ordering = ordering_at(call, 1);
  if (ordering.order != ORDER_RELAXED) {
    fence(call->builder, IR_FENCE, fenced_memory(call), ordering.scope);
  }
  return NULL;
}

#define RELAXED(suffix, operation)                                                                 \
  {.name = "atomic_" suffix, .whole = update_relaxed, .detail = (operation)}, {                    \
    .name = "atom_" suffix, .whole = update_relaxed, .detail = (operation)                         \
  }
#define ORDERED(suffix, operation)                                                                 \
  {.name = "atomic_" suffix "*", .whole = update_ordered, .detail = (operation)}

const struct bridge_builtin bridge_atomic_builtins[] = {
    {.name = "barrier", .whole = barrier},
    {.name = "work_group_barrier", .whole = barrier},
    {.name = "sub_group_barrier", .whole = sub_group_barrier},
    {.name = "wait_group_events", .whole = wait_for_copies},
    {.name = "mem_fence", .whole = fence_work_item},
    {.name = "read_mem_fence", .whole = fence_work_item},
    {.name = "write_mem_fence", .whole = fence_work_item},
    {.name = "atomic_work_item_fence", .whole = fence_work_item},
    RELAXED("add", IR_ATOMIC_ADD),
    RELAXED("inc", IR_ATOMIC_ADD),
    RELAXED("sub", IR_ATOMIC_SUBTRACT),
    RELAXED("dec", IR_ATOMIC_SUBTRACT),
    RELAXED("and", IR_ATOMIC_AND),
    RELAXED("or", IR_ATOMIC_OR),
    RELAXED("xor", IR_ATOMIC_XOR),
    RELAXED("min", IR_ATOMIC_MINIMUM_UNSIGNED),
    RELAXED("max", IR_ATOMIC_MAXIMUM_UNSIGNED),
    RELAXED("xchg", IR_ATOMIC_EXCHANGE),
    RELAXED("cmpxchg", IR_ATOMIC_COMPARE_EXCHANGE),
    ORDERED("fetch_add", IR_ATOMIC_ADD),
    ORDERED("fetch_sub", IR_ATOMIC_SUBTRACT),
    ORDERED("fetch_and", IR_ATOMIC_AND),
    ORDERED("fetch_or", IR_ATOMIC_OR),
    ORDERED("fetch_xor", IR_ATOMIC_XOR),
    ORDERED("fetch_min", IR_ATOMIC_MINIMUM_UNSIGNED),
    ORDERED("fetch_max", IR_ATOMIC_MAXIMUM_UNSIGNED),
    ORDERED("exchange", IR_ATOMIC_EXCHANGE),
    {.name = "atomic_compare_exchange_*", .whole = compare_exchange},
    {.name = "atomic_load*", .whole = load_ordered},
    {.name = "atomic_store*", .whole = store_ordered},
    {.name = "atomic_init", .whole = initialize},
    {.name = "atomic_flag_clear*", .whole = clear_flag},
    {.name = "atomic_flag_test_and_set*", .whole = set_flag},
    {0},
};
