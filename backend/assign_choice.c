// Chooses among the free places the one that makes copies free: where the source of a copy dies,
// where a variable was before, or where the value will be copied to.
#include "backend/assigner.h"

enum { LONGEST_PARTNER_CHAIN = 4 };

void assigner_find_partners(struct assigner *assigner) {
  MACHINE_EACH_BLOCK (block, assigner->function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      for (uint32_t index = 0; index < instruction->result_count; index++) {
        const struct machine_operand *result = &instruction->results[index];
        assigner->values[result->value].definitions_left += !(result->flags & MACHINE_UPDATES);
      }
      if (instruction->opcode > MACHINE_COLLECT ||
          !assigner_owns(assigner, &instruction->results[0])) {
        continue;
      }
      int offset = instruction->results[0].part;
      for (uint32_t index = 0; index < instruction->source_count; index++) {
        const struct machine_operand *source = &instruction->sources[index];
        struct assigned_value *value = &assigner->values[source->value];
        if ((source->flags & MACHINE_DIES) &&
            (!value->partner_loop || block->index < value->partner_loop->end)) {
          value->partner_loop = block->loop;
          value->partner = instruction->results[0].value;
          value->offset = offset - source->part;
        }
        offset += source->size;
      }
    }
  }
}

struct search {
  struct assigner *assigner;
  struct machine_shape shape;
  struct unit_set taken;
};

static bool fits(const struct search *search, uint32_t unit) {
  return unit_set_has_room(&search->taken, unit, search->shape, search->assigner->limit);
}

static uint32_t over_source(const struct search *search,
                            const struct machine_instruction *instruction, uint32_t index) {
  uint32_t offset = instruction->results[index].part;
  for (uint32_t earlier = 0; earlier < index; earlier++) {
    offset -= instruction->results[earlier].size;
  }
  for (uint32_t place = 0; place < instruction->source_count; place++) {
    const struct machine_operand *source = &instruction->sources[place];
    uint32_t unit = search->assigner->values[source->value].unit + source->part - offset;
    if (fits(search, unit)) {
      return unit;
    }
    offset += source->size;
  }
  return NO_UNIT;
}

static uint32_t over_preferred_source(const struct search *search,
                                      const struct machine_instruction *instruction) {
  for (uint32_t place = 0; place < instruction->source_count; place++) {
    const struct machine_operand *source = &instruction->sources[place];
    uint32_t unit = search->assigner->values[source->value].unit + source->part;
    if ((source->flags & MACHINE_PREFERRED) && assigner_owns(search->assigner, source) &&
        fits(search, unit)) {
      return unit;
    }
  }
  return NO_UNIT;
}

static uint32_t lowest_unplanned(const struct search *search, struct machine_shape shape) {
  const struct assigner *assigner = search->assigner;
  struct unit_set avoided;
  unit_set_unite(&avoided, &search->taken, &assigner->planned, assigner->limit);
  uint32_t unit = NO_UNIT;
  if (assigner->reading_left) {
    struct unit_set slow;
    unit_set_unite(&slow, &avoided, &assigner->being_read, assigner->limit);
    unit = unit_set_find_room(&slow, shape, assigner->limit);
  }
  return unit != NO_UNIT ? unit : unit_set_find_room(&avoided, shape, assigner->limit);
}

static uint32_t within_partner(struct search *search, uint32_t value) {
  struct assigner *assigner = search->assigner;
  uint32_t tuple = MACHINE_NO_VALUE;
  uint32_t offset_in_tuple = 0;
  uint32_t offset = 0;
  for (unsigned step = 0; step < LONGEST_PARTNER_CHAIN && assigner->values[value].partner; step++) {
    offset += assigner->values[value].offset;
    value = assigner->values[value].partner;
    if (assigner->values[value].has_unit) {
      if (fits(search, assigner->values[value].unit + offset)) {
        return assigner->values[value].unit + offset;
      }
    } else if (!tuple && assigner_shape(assigner, value).size > search->shape.size) {
      tuple = value;
      offset_in_tuple = offset;
    }
  }
  if (!tuple) {
    return NO_UNIT;
  }
  // The first member of a tuple finds room for all of it, and the others follow.
  struct machine_shape shape = assigner_shape(assigner, tuple);
  uint32_t unit = lowest_unplanned(search, shape);
  if (unit == NO_UNIT || !fits(search, unit + offset_in_tuple)) {
    return NO_UNIT;
  }
  assigner->values[tuple].unit = unit;
  assigner->values[tuple].has_unit = true;
  unit_set_add(&assigner->planned, unit, shape.size);
  return unit + offset_in_tuple;
}

uint32_t assigner_choose(struct assigner *assigner, const struct machine_instruction *instruction,
                         uint32_t index) {
  const struct machine_operand *result = &instruction->results[index];
  const struct assigned_value *value = &assigner->values[result->value];
  struct search search;
  search.assigner = assigner;
  search.shape = assigner_shape(assigner, result->value);
  unit_set_unite(&search.taken, assigner_obstacles(assigner, result), &assigner->results,
                 assigner->limit);

  bool can_return = value->has_unit && fits(&search, value->unit);
  if (can_return && instruction->opcode == MACHINE_COLLECT) {
    return value->unit;
  }
  uint32_t unit = machine_is_copy(instruction) ? over_source(&search, instruction, index) : NO_UNIT;
  if (unit == NO_UNIT) {
    unit = can_return ? value->unit : within_partner(&search, result->value);
  }
  if (unit == NO_UNIT && index == 0) {
    unit = over_preferred_source(&search, instruction);
  }
  if (unit == NO_UNIT) {
    unit = lowest_unplanned(&search, search.shape);
  }
  return unit != NO_UNIT ? unit : unit_set_find_room(&search.taken, search.shape, assigner->limit);
}
