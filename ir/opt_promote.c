// Turns private objects into SSA values. An object qualifies if its address is only ever offset and
// accessed. Each of its dwords becomes variables as wide as the widest load from it, so that unions
// and copies of any width work, by shifting and masking. Bytes that are never loaded need no
// variable, and the stores to them go. A small object that is indexed at run time can become a
// variable for each dword, picked by selects. Outside an object, loads are undefined and stores
// lost.
#include "ir/opt_objects.h"
#include "ir/opt_passes.h"
#include "ir/ssa.h"

enum {
  LARGEST_OBJECT = 1 << 16,
  MOST_INDEXED_DWORDS = 32,
  // Selects that are worth adding for an object, and for each access that they save.
  SELECTS_FOR_OBJECT = 160,
  SELECTS_FOR_ACCESS = 8,
};

struct ir_dword {
  uint8_t width; // in bytes, of its variables; 0 if it is never loaded
  bool is_split; // something other than a whole, aligned 64-bit value is accessed here
  uint32_t variable;
};

static bool qualifies(const struct ir_candidate *candidate, const struct ir_object *object,
                      bool takes_indexed) {
  if (candidate->escapes || !candidate->is_loaded) {
    return !candidate->escapes;
  }
  if (!candidate->indexed_dwords) {
    return object->size <= LARGEST_OBJECT;
  }
  uint64_t count = divide_rounding_up(object->size, 4);
  return takes_indexed && !candidate->has_misaligned_index && count &&
         count <= MOST_INDEXED_DWORDS &&
         candidate->indexed_dwords * count <=
             SELECTS_FOR_OBJECT +
                 SELECTS_FOR_ACCESS * (candidate->plain_accesses + candidate->indexed_dwords);
}

static bool is_inside(const struct ir_candidate *candidate, uint32_t offset, unsigned size) {
  return (uint64_t)offset + size <= 4 * (uint64_t)candidate->dword_count;
}

static void measure_access(const struct ir_object_use *use) {
  const struct ir_candidate *candidate = use->place.candidate;
  unsigned size = ir_access_bits(use->value) / 8;
  for (unsigned index = 0; index < ir_access_count(use->value); index++) {
    uint32_t offset = use->place.offset + index * size;
    for (uint32_t at = offset / 4; is_inside(candidate, offset, size) && 4 * at < offset + size;
         at++) {
      struct ir_dword *dword = &candidate->dwords[at];
      dword->is_split |= size != 8 || offset % 8;
      if (use->value->opcode == IR_LOAD) {
        dword->width = MAX(dword->width, size);
      }
    }
  }
}

static void add_variables(struct ir_function *function, const struct ir_candidate *candidate) {
  for (uint32_t index = 0; index < candidate->dword_count; index++) {
    struct ir_dword *dword = &candidate->dwords[index];
    if (candidate->indexed_dwords ||
        (dword->width == 8 && (dword->is_split || candidate->dwords[index ^ 1].is_split))) {
      dword->width = 4;
    }
    dword->variable = function->variable_count;
    function->variable_count += dword->width ? MAX(4 / dword->width, 1) : 0;
  }
}

static struct ir_value *read_slot(struct ir_builder *builder, const struct ir_dword *dword,
                                  uint32_t offset) {
  return ir_read_variable(builder, dword->variable + offset % 4 / dword->width, 8 * dword->width);
}

static void write_slot(struct ir_builder *builder, const struct ir_dword *dword, uint32_t offset,
                       struct ir_value *value) {
  ir_write_variable(builder, dword->variable + offset % 4 / dword->width,
                    ir_resize(builder, IR_ZERO_EXTEND, 8 * dword->width, value));
}

static struct ir_value *widen(struct ir_builder *builder, struct ir_value *value) {
  return ir_resize(builder, IR_ZERO_EXTEND, 32, value);
}

// `whole` with `size` bytes, `shift` bits up, taken from the low ones of `part`.
static struct ir_value *insert_bytes(struct ir_builder *builder, struct ir_value *whole,
                                     struct ir_value *part, unsigned size, struct ir_value *shift) {
  struct ir_value *mask = ir_integer(builder, 32, low_bits(8 * size));
  part = ir_binary(builder, IR_SHIFT_LEFT, ir_binary(builder, IR_AND, part, mask), shift);
  mask = ir_unary(builder, IR_NOT, ir_binary(builder, IR_SHIFT_LEFT, mask, shift));
  return ir_binary(builder, IR_OR, ir_binary(builder, IR_AND, whole, mask), part);
}

// Up to four bytes, from as many variables as they lie in.
static struct ir_value *read_bytes(struct ir_builder *builder, const struct ir_candidate *candidate,
                                   uint32_t offset, unsigned size) {
  struct ir_value *result = ir_integer(builder, 32, 0);
  for (uint32_t at = offset; at < offset + size;) {
    const struct ir_dword *dword = &candidate->dwords[at / 4];
    unsigned skipped = at % dword->width;
    struct ir_value *piece = widen(builder, read_slot(builder, dword, at));
    piece = ir_binary_constant(builder, IR_SHIFT_RIGHT_UNSIGNED, piece, 8 * skipped);
    piece = ir_binary_constant(builder, IR_SHIFT_LEFT, piece, 8 * (at - offset));
    result = ir_binary(builder, IR_OR, result, piece);
    at += dword->width - skipped;
  }
  return ir_resize(builder, IR_ZERO_EXTEND, 8 * size, result);
}

static void write_bytes(struct ir_builder *builder, const struct ir_candidate *candidate,
                        uint32_t offset, struct ir_value *value) {
  uint32_t end = offset + value->bits / 8;
  for (uint32_t at = offset, size; at < end; at += size) {
    const struct ir_dword *dword = &candidate->dwords[at / 4];
    unsigned width = dword->width ? dword->width : 4;
    size = MIN(width - at % width, end - at);
    if (!dword->width) {
      continue;
    }
    struct ir_value *piece = ir_binary_constant(builder, IR_SHIFT_RIGHT_UNSIGNED,
                                                widen(builder, value), 8 * (at - offset));
    if (size != width) {
      piece = insert_bytes(builder, widen(builder, read_slot(builder, dword, at)), piece, size,
                           ir_integer(builder, 32, 8 * (at % width)));
    }
    write_slot(builder, dword, at, piece);
  }
}

// How far up its dword a narrow value lies.
static struct ir_value *shift_within_dword(struct ir_builder *builder, struct ir_value *offset) {
  return ir_binary_constant(builder, IR_SHIFT_LEFT, offset, 3);
}

// Of the bytes in an object that a run-time offset can reach.
struct index {
  struct ir_value *offset;
  uint32_t first_dword;
  uint32_t dword_step; // a power of two
};

// A tree of selects, with a level for each bit of the offset.
static struct ir_value *read_indexed(struct ir_builder *builder,
                                     const struct ir_candidate *candidate, struct index at,
                                     unsigned size) {
  struct ir_value *choices[MOST_INDEXED_DWORDS] = {ir_undefined(builder->function, 32)};
  uint32_t count = 0;
  for (uint32_t index = at.first_dword; index < candidate->dword_count; index += at.dword_step) {
    choices[count++] = read_slot(builder, &candidate->dwords[index], 0);
  }
  for (uint32_t step = 1; step < count; step *= 2) {
    struct ir_value *bit = ir_binary_constant(builder, IR_AND, at.offset, 4 * at.dword_step * step);
    struct ir_value *is_upper =
        ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_NOT_EQUAL, bit, 0);
    for (uint32_t index = 0; index + step < count; index += 2 * step) {
      choices[index] = ir_select(builder, is_upper, choices[index + step], choices[index]);
    }
  }
  if (size == 4) {
    return choices[0];
  }
  return ir_convert(builder, IR_TRUNCATE, 8 * size,
                    ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, choices[0],
                              shift_within_dword(builder, at.offset)));
}

static void write_indexed(struct ir_builder *builder, const struct ir_candidate *candidate,
                          struct index at, struct ir_value *value) {
  struct ir_value *offset = at.offset;
  if (value->bits < 32) {
    struct ir_value *whole = read_indexed(builder, candidate, at, 4);
    struct ir_value *part = widen(builder, value);
    value =
        insert_bytes(builder, whole, part, value->bits / 8, shift_within_dword(builder, offset));
    offset = ir_binary_constant(builder, IR_AND, offset, -4);
  }
  for (uint32_t index = at.first_dword; index < candidate->dword_count; index += at.dword_step) {
    const struct ir_dword *dword = &candidate->dwords[index];
    struct ir_value *is_here =
        ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, offset, 4 * index);
    write_slot(builder, dword, 0, ir_select(builder, is_here, value, read_slot(builder, dword, 0)));
  }
}

// The low bits of a sum of scaled terms that are plainly zero, up to a limit that no object needs.
static unsigned count_low_zeros(const struct ir_value *value, unsigned depth) {
  enum { MOST_ZEROS = 8 };
  if (ir_is_constant(value)) {
    return __builtin_ctzll(value->attributes.constant | 1U << MOST_ZEROS);
  }
  bool is_sum = value->opcode == IR_ADD || value->opcode == IR_SUBTRACT;
  if (depth && (is_sum || value->opcode == IR_MULTIPLY)) {
    unsigned left = count_low_zeros(ir_operand(value, 0), depth - 1);
    unsigned right = count_low_zeros(ir_operand(value, 1), depth - 1);
    return is_sum ? MIN(left, right) : MIN(left + right, MOST_ZEROS);
  }
  bool is_scaled = value->opcode == IR_SHIFT_LEFT && ir_is_constant(ir_operand(value, 1));
  return is_scaled ? MIN(ir_operand(value, 1)->attributes.constant % 32, MOST_ZEROS) : 0;
}

// The object's address has become 0 by now, so an address is an offset.
static struct index indexed_offset(struct ir_builder *builder, const struct ir_object_use *use,
                                   uint32_t start) {
  enum { DEEPEST_TERM = 4 };
  struct ir_value *address = ir_operand(use->value, 0);
  uint64_t constant = (uint64_t)use->value->attributes.offset + start;
  uint32_t step = 1U << (MAX(count_low_zeros(address, DEEPEST_TERM), 2) - 2);
  return (struct index){.offset = ir_binary_constant(builder, IR_ADD, address, constant),
                        .first_dword = constant / 4 % step,
                        .dword_step = step};
}

// `start` counts from the access's first byte.
static struct ir_value *read_value(struct ir_builder *builder, const struct ir_object_use *use,
                                   uint32_t start, unsigned size) {
  const struct ir_candidate *candidate = use->place.candidate;
  uint32_t offset = use->place.offset + start;
  if (!use->place.is_indexed) {
    if (!is_inside(candidate, offset, size)) {
      return ir_undefined(builder->function, 8 * size);
    }
    if (candidate->dwords[offset / 4].width == size && offset % size == 0) {
      return read_slot(builder, &candidate->dwords[offset / 4], offset);
    }
  }
  if (size == 8) {
    struct ir_value *low = read_value(builder, use, start, 4);
    return ir_pack(builder, low, read_value(builder, use, start + 4, 4));
  }
  return use->place.is_indexed
             ? read_indexed(builder, candidate, indexed_offset(builder, use, start), size)
             : read_bytes(builder, candidate, offset, size);
}

static void write_value(struct ir_builder *builder, const struct ir_object_use *use, uint32_t start,
                        struct ir_value *value) {
  const struct ir_candidate *candidate = use->place.candidate;
  uint32_t offset = use->place.offset + start;
  unsigned size = value->bits / 8;
  if (!use->place.is_indexed) {
    if (!is_inside(candidate, offset, size)) {
      return;
    }
    if (candidate->dwords[offset / 4].width == size && offset % size == 0) {
      write_slot(builder, &candidate->dwords[offset / 4], offset, value);
      return;
    }
  }
  if (size == 8) {
    write_value(builder, use, start, ir_convert(builder, IR_TRUNCATE, 32, value));
    write_value(builder, use, start + 4, ir_convert(builder, IR_HIGH_HALF, 32, value));
  } else if (use->place.is_indexed) {
    write_indexed(builder, candidate, indexed_offset(builder, use, start), value);
  } else {
    write_bytes(builder, candidate, offset, value);
  }
}

// `tuples` has the components of each load so far, by its id.
static void rewrite_use(struct ir_function *function, struct map *tuples,
                        const struct ir_object_use *use) {
  struct ir_value *value = use->value;
  struct ir_builder builder = ir_builder_before(function, value);
  if (value->opcode == IR_OBJECT_ADDRESS) {
    ir_replace(value, ir_integer(&builder, 32, 0));
    return;
  }
  if (value->opcode == IR_EXTRACT) {
    struct ir_value **components = map_get(tuples, ir_operand(value, 0)->id);
    ir_replace(value, components[value->attributes.index]);
    return;
  }
  unsigned size = ir_access_bits(value) / 8;
  if (value->opcode == IR_STORE) {
    for (unsigned index = 0; use->place.candidate->is_loaded && index < ir_access_count(value);
         index++) {
      write_value(&builder, use, index * size, ir_operand(value, 1 + index));
    }
    ir_remove(value);
  } else if (value->components == 1) {
    ir_replace(value, read_value(&builder, use, 0, size));
  } else {
    struct ir_value **components = ARENA_ARRAY(tuples->arena, struct ir_value *, value->components);
    for (unsigned index = 0; index < value->components; index++) {
      components[index] = read_value(&builder, use, index * size, size);
    }
    map_put(tuples, value->id, components);
    ir_remove(value);
  }
}

static bool promote(struct ir_function *function, bool takes_indexed) {
  if (!function->objects.count) {
    return false;
  }
  struct arena *scratch = &function->context->scratch;
  struct ir_object_uses found = ir_find_object_uses(function);
  VECTOR_EACH (object, &function->objects) {
    struct ir_candidate *candidate = &found.candidates[(*object)->index];
    if (qualifies(candidate, *object, takes_indexed)) {
      candidate->dword_count = candidate->is_loaded ? divide_rounding_up((*object)->size, 4) : 0;
      candidate->dwords = ARENA_ARRAY(scratch, struct ir_dword, candidate->dword_count + 1);
    }
  }
  VECTOR_EACH (use, &found.uses) {
    if (use->place.candidate->dwords && ir_is_access(use->value) && !use->place.is_indexed) {
      measure_access(use);
    }
  }
  for (uint32_t index = 0; index < function->objects.count; index++) {
    add_variables(function, &found.candidates[index]);
  }
  struct map tuples = {.arena = scratch};
  bool has_changed = false;
  VECTOR_EACH (use, &found.uses) {
    if (use->place.candidate->dwords) {
      rewrite_use(function, &tuples, use);
      has_changed = true;
    }
  }
  ir_build_ssa(function);
  return has_changed;
}

bool ir_promote_objects(struct ir_function *function) {
  return promote(function, false);
}

bool ir_promote_indexed_objects(struct ir_function *function) {
  return promote(function, true);
}
