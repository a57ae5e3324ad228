#include "ir/opt_objects.h"

#include "ir/opt_passes.h"

struct search {
  struct ir_function *function;
  struct arena *scratch;
  struct ir_candidate *candidates;
  struct ir_place *places; // by id: of an address, or of what a load reads
};

static struct ir_place place_of(const struct search *search, const struct ir_value *value) {
  return value->opcode == IR_LOAD ? (struct ir_place){0} : search->places[value->id];
}

static void let_escape(const struct search *search, const struct ir_value *value, uint32_t first) {
  for (uint32_t index = first; index < value->operand_count; index++) {
    struct ir_candidate *candidate = place_of(search, ir_operand(value, index)).candidate;
    if (candidate) {
      candidate->escapes = true;
    }
  }
}

static void note_sum(struct search *search, const struct ir_value *sum) {
  unsigned side = sum->opcode == IR_ADD && !place_of(search, ir_operand(sum, 0)).candidate;
  struct ir_place place = place_of(search, ir_operand(sum, side));
  const struct ir_value *offset = ir_operand(sum, !side);
  if (place_of(search, offset).candidate) {
    let_escape(search, sum, 0);
  } else if (place.candidate) {
    place.is_indexed |= !ir_is_constant(offset);
    if (!place.is_indexed) {
      place.offset += (sum->opcode == IR_ADD ? 1 : -1) * offset->attributes.constant;
    }
    search->places[sum->id] = place;
  }
}

static struct ir_place note_access(struct search *search, const struct ir_value *access) {
  let_escape(search, access, 1);
  struct ir_place place = place_of(search, ir_operand(access, 0));
  struct ir_candidate *candidate = place.candidate;
  if (!candidate) {
    return place;
  }
  place.offset += access->attributes.offset;
  candidate->escapes |= access->flags & IR_VOLATILE || access->attributes.space != IR_SPACE_PRIVATE;
  if (access->opcode == IR_LOAD) {
    candidate->is_loaded = true;
    search->places[access->id].candidate = candidate;
  }
  unsigned size = ir_access_bits(access) / 8;
  if (place.is_indexed) {
    candidate->indexed_dwords +=
        ir_access_count(access) * divide_rounding_up(size, 4) * (access->opcode == IR_LOAD ? 1 : 2);
    candidate->has_misaligned_index |= access->attributes.alignment < MIN(size, 4);
  } else {
    candidate->plain_accesses++;
  }
  return place;
}

static void find_uses(struct search *search, struct ir_object_uses *found) {
  IR_EACH_BLOCK (block, search->function) {
    IR_EACH_INSTRUCTION (value, block) {
      struct ir_place place = {0};
      if (ir_is_access(value)) {
        place = note_access(search, value);
      } else if (value->opcode == IR_ADD || value->opcode == IR_SUBTRACT) {
        note_sum(search, value);
      } else if (value->opcode == IR_EXTRACT) {
        place = search->places[ir_operand(value, 0)->id];
      } else if (value->opcode != IR_OBJECT_ADDRESS) {
        let_escape(search, value, 0);
      } else if (value->attributes.object->space == IR_SPACE_PRIVATE) {
        place.candidate = &search->candidates[value->attributes.object->index];
        search->places[value->id] = place;
      }
      if (place.candidate) {
        VECTOR_PUSH(search->scratch, &found->uses, (struct ir_object_use){value, place});
      }
    }
  }
  VECTOR_EACH (loop, &search->function->loops) {
    IR_EACH_PHI (phi, (*loop)->header) {
      let_escape(search, phi, 0);
    }
  }
}

struct ir_object_uses ir_find_object_uses(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct ir_object_uses found = {
      .candidates = ARENA_ARRAY(scratch, struct ir_candidate, function->objects.count)};
  struct search search = {
      .function = function,
      .scratch = scratch,
      .candidates = found.candidates,
      .places = ARENA_ARRAY(scratch, struct ir_place, function->value_count),
  };
  find_uses(&search, &found);
  return found;
}
