// Loads and stores as the largest accesses that their alignment and the target allow. An access is
// taken as a run of bytes, so bytes and shorts move as dwords where they are aligned, and wide
// values move in parts where they are not. No byte outside the run is touched.
#include "ir/lower.h"
#include "ir/lower_expand.h"

enum { LONGEST_ACCESS = IR_MOST_COMPONENTS * 8 };

struct shape {
  unsigned bits;
  unsigned count;
};

// For each byte of an access, the value that holds it. Each lies at a multiple of its own size.
struct bytes {
  struct ir_value *holders[LONGEST_ACCESS];
};

static struct shape shape_of(const struct ir_value *access) {
  return (struct shape){.bits = ir_access_bits(access), .count = ir_access_count(access)};
}

static unsigned size_of(struct shape shape) {
  return shape.bits / 8 * shape.count;
}

static uint32_t dword_counts(const struct ir_function *function, const struct ir_value *access) {
  return function->module->capabilities->memory[access->attributes.space].dword_counts;
}

bool ir_is_native_access(const struct ir_function *function, const struct ir_value *value) {
  struct shape shape = shape_of(value);
  if (value->attributes.space == IR_SPACE_GENERIC ||
      value->attributes.alignment < MIN(shape.bits / 8, 4)) {
    return false;
  }
  if (shape.bits < 32) {
    return shape.count == 1;
  }
  return (uint64_t)dword_counts(function, value) >> size_of(shape) / 4 & 1;
}

static void hold(struct bytes *bytes, unsigned position, struct ir_value *holder) {
  for (unsigned index = 0; index < holder->bits / 8U; index++) {
    bytes->holders[position + index] = holder;
  }
}

static struct ir_value *gather_dword(struct ir_builder *builder, const struct bytes *bytes,
                                     unsigned position, unsigned size) {
  struct ir_value *holder = bytes->holders[position];
  unsigned holder_size = holder->bits / 8;
  if (holder_size == 8) {
    holder = position & 4 ? HIGH(holder) : LOW(holder);
  }
  if (holder_size >= size) {
    unsigned shift = position % MIN(holder_size, 4) * 8;
    return IMMEDIATE(SHIFT_RIGHT_UNSIGNED, ir_resize(builder, IR_ZERO_EXTEND, 32, holder), shift);
  }
  struct ir_value *dword = CONVERT(ZERO_EXTEND, 32, holder);
  for (unsigned offset = holder_size; offset < size; offset += holder->bits / 8) {
    holder = bytes->holders[position + offset];
    bool is_last = offset + holder->bits / 8 == size;
    struct ir_value *part = is_last ? ir_widen(builder, holder) : CONVERT(ZERO_EXTEND, 32, holder);
    dword = BINARY(OR, dword, IMMEDIATE(SHIFT_LEFT, part, offset * 8));
  }
  return dword;
}

// Fills `values` with the bytes from `position` on, cut to the shape.
static void gather(struct ir_builder *builder, const struct bytes *bytes, unsigned position,
                   struct shape shape, struct ir_value **values) {
  for (unsigned index = 0; index < shape.count; index++, position += shape.bits / 8) {
    if (bytes->holders[position]->bits == shape.bits) {
      values[index] = bytes->holders[position];
      continue;
    }
    struct ir_value *low = gather_dword(builder, bytes, position, MIN(shape.bits / 8, 4));
    values[index] = shape.bits == 64 ? PACK(low, gather_dword(builder, bytes, position + 4, 4))
                                     : ir_resize(builder, IR_ZERO_EXTEND, shape.bits, low);
  }
}

static struct shape next_piece(const struct ir_function *function, const struct ir_value *access,
                               unsigned position) {
  struct shape whole = shape_of(access);
  unsigned left = size_of(whole) - position;
  unsigned unit = MIN(access->attributes.alignment, left);
  if (unit < 4) {
    return (struct shape){.bits = unit == 1 ? 8 : 16, .count = 1};
  }
  uint32_t counts =
      dword_counts(function, access) & low_bits(MIN(left / 4, IR_MOST_COMPONENTS) + 1);
  REQUIRE(function->context, counts & 1U << 1);
  unsigned dwords = floor_log2(counts);
  unsigned bits = whole.bits == 64 && dwords % 2 == 0 && position % 8 == 0 ? 64 : 32;
  return (struct shape){.bits = bits, .count = dwords * 32 / bits};
}

void ir_replace_access(struct ir_value *value, struct ir_value **components, struct map *tuples) {
  if (value->bits != 0 && value->components == 1) {
    ir_replace(value, components[0]);
    return;
  }
  if (value->bits != 0) {
    map_put(tuples, value->id, components);
  }
  ir_remove(value);
}

static void split_access(struct ir_builder *builder, struct ir_value *access, struct map *tuples) {
  struct shape whole = shape_of(access);
  struct bytes bytes;
  for (uint32_t index = 1; index < access->operand_count; index++) {
    hold(&bytes, (index - 1) * whole.bits / 8, ir_operand(access, index));
  }
  struct ir_value *operands[1 + IR_MOST_COMPONENTS] = {ir_operand(access, 0)};
  for (unsigned position = 0; position < size_of(whole);) {
    struct shape shape = next_piece(builder->function, access, position);
    struct ir_value model = *access;
    unsigned alignments = position | access->attributes.alignment;
    model.attributes.alignment = alignments & -alignments;
    model.attributes.offset = (int64_t)((uint64_t)access->attributes.offset + position);
    model.operands = operands;
    if (access->opcode == IR_STORE) {
      gather(builder, &bytes, position, shape, operands + 1);
      model.operand_count = 1 + shape.count;
      ir_insert(builder, &model);
    } else {
      model.bits = shape.bits;
      model.components = shape.count;
      struct ir_value *piece = ir_insert(builder, &model);
      for (unsigned index = 0; index < shape.count; index++) {
        hold(&bytes, position + index * shape.bits / 8, ir_component(builder, piece, index));
      }
    }
    position += size_of(shape);
  }
  struct ir_value **components = NULL;
  if (access->opcode == IR_LOAD) {
    components = ARENA_ARRAY(tuples->arena, struct ir_value *, whole.count);
    gather(builder, &bytes, 0, whole, components);
  }
  ir_replace_access(access, components, tuples);
}

// Nothing else can see a work-item's private memory.
struct ir_value *ir_update_in_place(struct ir_builder *builder, const struct ir_value *atomic) {
  static const uint8_t operations[IR_ATOMIC_COUNT] = {
      [IR_ATOMIC_ADD] = IR_ADD,
      [IR_ATOMIC_SUBTRACT] = IR_SUBTRACT,
      [IR_ATOMIC_AND] = IR_AND,
      [IR_ATOMIC_OR] = IR_OR,
      [IR_ATOMIC_XOR] = IR_XOR,
      [IR_ATOMIC_MINIMUM_SIGNED] = IR_MINIMUM_SIGNED,
      [IR_ATOMIC_MINIMUM_UNSIGNED] = IR_MINIMUM_UNSIGNED,
      [IR_ATOMIC_MAXIMUM_SIGNED] = IR_MAXIMUM_SIGNED,
      [IR_ATOMIC_MAXIMUM_UNSIGNED] = IR_MAXIMUM_UNSIGNED,
  };
  struct ir_attributes attributes = {.space = atomic->attributes.space,
                                     .offset = atomic->attributes.offset,
                                     .alignment = atomic->bits / 8};
  struct ir_value *address = ir_operand(atomic, 0);
  struct ir_value *old = ir_insert(builder, &(struct ir_value){.opcode = IR_LOAD,
                                                               .bits = atomic->bits,
                                                               .attributes = attributes,
                                                               IR_OPERANDS(address)});
  struct ir_value *stored = ir_operand(atomic, 1);
  if (atomic->attributes.index == IR_ATOMIC_COMPARE_EXCHANGE) {
    stored = SELECT(COMPARE(UNSIGNED, IR_EQUAL, old, ir_operand(atomic, 2)), stored, old);
  } else if (atomic->attributes.index != IR_ATOMIC_EXCHANGE) {
    stored = ir_binary(builder, operations[atomic->attributes.index], old, stored);
  }
  ir_insert(builder, &(struct ir_value){.opcode = IR_STORE,
                                        .attributes = attributes,
                                        IR_OPERANDS(address, stored)});
  return old;
}

void ir_lower_access(struct ir_builder *builder, struct ir_value *value, struct map *tuples) {
  if (value->opcode == IR_ATOMIC) {
    ir_replace(value, ir_update_in_place(builder, value));
    return;
  }
  REQUIRE(builder->function->context, value->opcode == IR_LOAD || value->opcode == IR_STORE);
  split_access(builder, value, tuples);
}
