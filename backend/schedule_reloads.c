// The spiller reloads a value just where it is needed, and the thread would wait each time. So each
// reload climbs into the room that the spiller left, as far as the one before it.
#include "backend/allocate.h"

enum { FARTHEST_CLIMB = 48 };

static bool stops_climb(const struct machine_instruction *above, uint32_t value) {
  return above->opcode == MACHINE_RELOAD || machine_is_wall(above) ||
         machine_mentions(above, value);
}

void machine_start_reloads_early(const struct machine_liveness *liveness, uint32_t limit) {
  unsigned file = liveness->file;
  MACHINE_EACH_BLOCK (block, liveness->function) {
    MACHINE_EACH_INSTRUCTION (reload, block) {
      if (reload->opcode != MACHINE_RELOAD || reload->results[0].kind != file) {
        continue;
      }
      const struct machine_operand *result = &reload->results[0];
      struct machine_instruction *place = reload->next;
      struct machine_instruction *above = reload->previous;
      for (unsigned steps = 0;
           above && steps < FARTHEST_CLIMB && !stops_climb(above, result->value) &&
           (uint32_t)above->demand[file] + result->size <= limit;
           steps++, above = above->previous) {
        above->demand[file] += result->size;
        place = above;
      }
      reload->latency = FARTHEST_CLIMB;
      machine_remove(block, reload);
      machine_link(block, place, reload);
    }
  }
}
