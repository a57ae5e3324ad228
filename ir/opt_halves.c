// Splits 64-bit logic, selects, phis, loads and stores into halves, where they only pass on what
// comes and goes in halves. Values that feed each other form a web, which is split as a whole if
// that saves more joining of halves than it causes: taking a value apart costs nothing. Runs on
// lowered code, and leaves each old value as a `pack` for the simplifier to see through.
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

struct member {
  uint32_t parent; // in a union-find forest, plus 1; 0 for a root
  int gain;        // of a root: the joins that splitting saves
  bool is_used_whole;
  bool varies; // of a root: a value that is the same in all lanes is cheap either way
};

struct splitting {
  struct ir_function *function;
  struct member *members; // by id
  ir_value_vector values;
  ir_value_vector stores;
};

static bool is_plain_long_access(const struct ir_value *value) {
  return ir_is_plain_access(value) && ir_access_bits(value) == 64 &&
         2 * ir_access_count(value) <= IR_MOST_COMPONENTS;
}

static bool is_member(const struct ir_value *value) {
  if (value->bits != 64) {
    return false;
  }
  return (value->opcode >= IR_AND && value->opcode <= IR_NOT) || value->opcode == IR_SELECT ||
         value->opcode == IR_PHI ||
         is_plain_long_access(value->opcode == IR_EXTRACT ? ir_operand(value, 0) : value);
}

static struct member *root_of(const struct splitting *splitting, const struct ir_value *value) {
  struct member *members = splitting->members;
  struct member *member = &members[value->id];
  while (member->parent) {
    uint32_t next = members[member->parent - 1].parent;
    member->parent = next ? next : member->parent;
    member = &members[member->parent - 1];
  }
  return member;
}

static void unite(const struct splitting *splitting, const struct ir_value *first,
                  const struct ir_value *second) {
  struct member *kept = root_of(splitting, first);
  struct member *joined = root_of(splitting, second);
  if (kept != joined) {
    joined->parent = kept - splitting->members + 1;
    kept->gain += joined->gain;
  }
}

static void weigh(struct splitting *splitting, struct ir_value *value) {
  struct arena *scratch = &splitting->function->context->scratch;
  bool belongs = is_member(value);
  bool is_store = value->opcode == IR_STORE && is_plain_long_access(value);
  if (belongs || is_store) {
    VECTOR_PUSH(scratch, belongs ? &splitting->values : &splitting->stores, value);
  }
  if (belongs && value->opcode == IR_LOAD) {
    root_of(splitting, value)->gain += value->components;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    bool is_passed_on = belongs && value->opcode != IR_LOAD;
    if (!is_member(operand)) {
      root_of(splitting, value)->gain += is_passed_on && operand->opcode == IR_PACK;
    } else if (is_passed_on) {
      unite(splitting, operand, value);
    } else if (is_store && index) {
      root_of(splitting, operand)->gain++;
    } else if (value->opcode != IR_TRUNCATE && value->opcode != IR_HIGH_HALF &&
               !splitting->members[operand->id].is_used_whole) {
      splitting->members[operand->id].is_used_whole = true;
      root_of(splitting, operand)->gain--;
    }
  }
}

static struct ir_value *half_of(struct ir_builder *builder, struct ir_value *value, bool is_high) {
  return value->bits == 64 ? ir_convert(builder, is_high ? IR_HIGH_HALF : IR_TRUNCATE, 32, value)
                           : value;
}

// A load of several values keeps its place, so that each `extract` can be split in its turn.
static struct ir_value *split_load(struct ir_builder *builder, struct ir_value *load) {
  struct ir_value *dwords = load;
  if (load->components == 1) {
    dwords = ir_insert(builder, load);
    void *parts = map_get(&builder->function->parts, load->id);
    if (parts) {
      map_put(&builder->function->parts, dwords->id, parts);
    }
  }
  dwords->bits = 32;
  dwords->components *= 2;
  return dwords;
}

static struct ir_value *split_half(struct ir_builder *builder, struct ir_value *value,
                                   bool is_high) {
  if (value->opcode == IR_PHI) {
    return ir_phi(builder, value->block, 32);
  }
  if (value->opcode == IR_EXTRACT) {
    return ir_component(builder, ir_operand(value, 0), 2 * value->attributes.index + is_high);
  }
  struct ir_value *operands[3];
  for (uint32_t index = 0; index < value->operand_count; index++) {
    operands[index] = half_of(builder, ir_operand(value, index), is_high);
  }
  return ir_build(builder, &(struct ir_value){.opcode = value->opcode,
                                              .bits = 32,
                                              .operands = operands,
                                              .operand_count = value->operand_count});
}

static void split(struct ir_function *function, struct ir_value *value) {
  struct ir_builder builder = ir_builder_before(function, value);
  struct ir_value *dwords = value->opcode == IR_LOAD ? split_load(&builder, value) : NULL;
  if (dwords == value) {
    return;
  }
  struct ir_value *halves[2];
  for (unsigned side = 0; side < 2; side++) {
    halves[side] =
        dwords ? ir_component(&builder, dwords, side) : split_half(&builder, value, side);
  }
  builder.next = value->opcode == IR_PHI ? ir_first_after_phis(value->block) : value;
  ir_replace(value, ir_insert(&builder, &(struct ir_value){.opcode = IR_PACK,
                                                           .bits = 64,
                                                           IR_OPERANDS(halves[0], halves[1])}));
}

static void fill_phis(struct ir_function *function, const struct ir_value *old) {
  for (unsigned side = 0; side < 2; side++) {
    struct ir_value *phi = old->replacement->operands[side];
    for (uint32_t index = 0; index < old->operand_count; index++) {
      struct ir_builder builder =
          ir_builder_before(function, phi->block->predecessors.items[index]->last);
      ir_add_phi_operand(function, phi, half_of(&builder, ir_operand(old, index), side));
    }
  }
}

static bool split_store(struct ir_function *function, struct ir_value *store) {
  uint32_t count = ir_access_count(store);
  for (uint32_t index = 1; index <= count; index++) {
    if (ir_operand(store, index)->opcode != IR_PACK) {
      return false;
    }
  }
  struct ir_value **operands =
      ARENA_ARRAY(&function->context->arena, struct ir_value *, 1 + 2 * count);
  operands[0] = store->operands[0];
  for (uint32_t index = 0; index < 2 * count; index++) {
    operands[1 + index] = ir_operand(ir_operand(store, 1 + index / 2), index % 2);
  }
  store->operands = operands;
  store->operand_count = 1 + 2 * count;
  return true;
}

bool ir_split_into_halves(struct ir_function *function) {
  struct splitting splitting = {
      .function = function,
      .members = ARENA_ARRAY(&function->context->scratch, struct member, function->value_count)};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      weigh(&splitting, value);
    }
  }
  const uint8_t *ranks = NULL;
  VECTOR_EACH (value, &splitting.values) {
    struct member *root = root_of(&splitting, *value);
    if (root->gain > 0) {
      ranks = ranks ? ranks : ir_rank_values(function);
      root->varies |= ranks[(*value)->id] & IR_RANK_VARIES;
    }
  }
  bool has_changed = false;
  VECTOR_EACH (value, &splitting.values) {
    if (root_of(&splitting, *value)->varies) {
      split(function, *value);
      has_changed = true;
    }
  }
  VECTOR_EACH (value, &splitting.values) {
    if ((*value)->opcode == IR_PHI && (*value)->replacement) {
      fill_phis(function, *value);
    }
  }
  VECTOR_EACH (store, &splitting.stores) {
    has_changed |= split_store(function, *store);
  }
  return has_changed;
}
