// Makes a window for a result when the free units are enough but lie apart.
#include "backend/assigner.h"

enum { WAIT_COST = 16 };

static void note_move(struct assigner *assigner, uint32_t value) {
  struct assigned_value *state = &assigner->values[value];
  if (!state->has_moved) {
    state->has_moved = true;
    state->origin = state->unit;
    VECTOR_PUSH(&assigner->function->context->scratch, &assigner->moved, value);
  }
}

// The value has been vacated.
static void move_to(struct assigner *assigner, uint32_t value, uint32_t unit, bool lives_through) {
  note_move(assigner, value);
  assigner_occupy(assigner, value, unit);
  if (!lives_through) {
    unit_set_remove(&assigner->through, unit, assigner_shape(assigner, value).size);
  }
}

// Large values count for more than their size, as they are also harder to put elsewhere.
static uint32_t cheapest_window(const struct assigner *assigner, const struct unit_set *obstacles,
                                struct machine_shape shape) {
  uint32_t best = NO_UNIT;
  uint32_t lowest_cost = UINT32_MAX;
  for (uint32_t start = 0; start + shape.size <= assigner->limit; start += shape.alignment) {
    uint32_t cost = 0;
    for (uint32_t unit = start; unit < start + shape.size; unit++) {
      if (unit_set_has(obstacles, unit)) {
        uint32_t owner = assigner->owners[unit];
        cost += assigner_shape(assigner, owner).size +
                (assigner->values[owner].is_loading ? WAIT_COST : 0);
      }
    }
    if (cost < lowest_cost &&
        unit_set_has_room(&assigner->results, start, shape, assigner->limit)) {
      lowest_cost = cost;
      best = start;
    }
  }
  return best;
}

// A dying source may lie under the result, so it can change places with a value in the window.
static bool exchange_with_dying(struct assigner *assigner, uint32_t value,
                                const struct unit_set *reserved) {
  struct machine_shape shape = assigner_shape(assigner, value);
  uint32_t home = assigner->values[value].unit;
  for (uint32_t unit = 0; unit < assigner->limit; unit += shape.alignment) {
    uint32_t dying = assigner->owners[unit];
    if (unit_set_has(&assigner->before, unit) && !unit_set_has(&assigner->through, unit) &&
        assigner->values[dying].unit == unit &&
        assigner_shape(assigner, dying).size == shape.size &&
        home % assigner_shape(assigner, dying).alignment == 0 &&
        unit_set_has_room(reserved, unit, shape, assigner->limit)) {
      move_to(assigner, value, unit, true);
      move_to(assigner, dying, home, false);
      return true;
    }
  }
  return false;
}

uint32_t assigner_evict(struct assigner *assigner, const struct machine_operand *result) {
  const struct unit_set *obstacles = assigner_obstacles(assigner, result);
  struct machine_shape shape = assigner_shape(assigner, result->value);
  uint32_t start = cheapest_window(assigner, obstacles, shape);
  if (start == NO_UNIT) {
    return NO_UNIT;
  }
  struct unit_set reserved = assigner->results;
  unit_set_add(&reserved, start, shape.size);
  for (uint32_t unit = start; unit < start + shape.size; unit++) {
    if (!unit_set_has(obstacles, unit)) {
      continue;
    }
    uint32_t value = assigner->owners[unit];
    struct unit_set taken;
    unit_set_unite(&taken, &assigner->before, &reserved, assigner->limit);
    uint32_t refuge = unit_set_find_room(&taken, assigner_shape(assigner, value), assigner->limit);
    if (refuge != NO_UNIT) {
      bool lives_through = unit_set_has(&assigner->through, unit);
      assigner_vacate(assigner, value);
      move_to(assigner, value, refuge, lives_through);
    } else if ((result->flags & MACHINE_EARLY_CLOBBER) ||
               !exchange_with_dying(assigner, value, &reserved)) {
      return NO_UNIT;
    }
  }
  return start;
}

struct occupant {
  uint32_t value;
  bool lives_through;
};

typedef VECTOR(struct occupant) occupant_vector;

// Vacates each value that starts below `end`, and lists it.
static void turn_out(struct assigner *assigner, uint32_t end, occupant_vector *occupants) {
  for (uint32_t unit = 0; unit < end; unit++) {
    if (unit_set_has(&assigner->before, unit)) {
      uint32_t value = assigner->owners[unit];
      VECTOR_PUSH(&assigner->function->context->scratch, occupants,
                  (struct occupant){value, unit_set_has(&assigner->through, unit)});
      assigner_vacate(assigner, value);
    }
  }
}

// Houses the occupants at `start` or above, most aligned first, until one finds no room.
static void house(struct assigner *assigner, uint32_t start, occupant_vector *occupants) {
  struct unit_set low = {0};
  unit_set_add(&low, 0, start);
  for (uint32_t alignment = assigner->liveness->alignment; alignment; alignment /= 2) {
    for (uint32_t index = occupants->count; index-- > 0;) {
      uint32_t value = occupants->items[index].value;
      if (assigner_shape(assigner, value).alignment != alignment) {
        continue;
      }
      struct unit_set taken;
      unit_set_unite(&taken, &assigner->before, &low, assigner->limit);
      uint32_t unit = unit_set_find_room(&taken, assigner_shape(assigner, value), assigner->limit);
      if (unit == NO_UNIT) {
        return;
      }
      move_to(assigner, value, unit, true);
      struct occupant last = VECTOR_POP(occupants);
      occupants->items[index] = last;
    }
  }
}

void assigner_clear_low_units(struct assigner *assigner, uint32_t clobbered) {
  occupant_vector occupants = {0};
  assigner->before = assigner->through;
  turn_out(assigner, clobbered, &occupants);
  house(assigner, clobbered, &occupants);
  if (occupants.count) {
    turn_out(assigner, assigner->limit, &occupants);
    house(assigner, clobbered, &occupants);
  }
  REQUIRE(assigner->function->context, occupants.count == 0);
}

// What must stay apart fills the file from the bottom. Dying sources fill it from the top, and so
// do ordinary results, over them. Sizes are multiples of alignments, so taking the most aligned
// first leaves no gap, and the demand says that the two ends do not meet.
void assigner_compact(struct assigner *assigner, struct machine_instruction *instruction) {
  occupant_vector occupants = {0};
  turn_out(assigner, assigner->limit, &occupants);
  assigner->results = (struct unit_set){0};
  uint32_t bottom = 0;
  uint32_t below_sources = assigner->limit;
  uint32_t below_results = assigner->limit;
  for (uint32_t alignment = assigner->liveness->alignment; alignment; alignment /= 2) {
    VECTOR_EACH (occupant, &occupants) {
      struct machine_shape shape = assigner_shape(assigner, occupant->value);
      if (shape.alignment != alignment) {
        continue;
      }
      below_sources -= occupant->lives_through ? 0 : shape.size;
      move_to(assigner, occupant->value, occupant->lives_through ? bottom : below_sources,
              occupant->lives_through);
      bottom += occupant->lives_through ? shape.size : 0;
    }
    for (uint32_t index = 0; index < instruction->result_count; index++) {
      struct machine_operand *result = &instruction->results[index];
      struct machine_shape shape = assigner_shape(assigner, result->value);
      if (!assigner_places(assigner, result) || shape.alignment != alignment) {
        continue;
      }
      if (result->flags & MACHINE_EARLY_CLOBBER) {
        result->assigned = bottom;
        bottom += shape.size;
      } else {
        below_results -= shape.size;
        result->assigned = below_results;
      }
    }
  }
  REQUIRE(assigner->function->context, bottom <= MIN(below_sources, below_results));
}
