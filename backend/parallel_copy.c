// Orders a parallel copy: first each move whose target nothing still reads, as wide as the file
// allows, then swaps for the cycles that remain.
#include "backend/allocate.h"

void machine_add_copy(struct machine_parallel_copy *copy, uint32_t target, uint32_t source,
                      uint32_t size) {
  for (uint32_t part = 0; part < size && target != source; part++) {
    copy->targets[copy->count++] = target + part;
    copy->source_of[target + part] = source + part;
    copy->is_pending[target + part] = true;
    copy->reader_count[source + part]++;
  }
}

static bool can_move(const struct machine_parallel_copy *copy, uint32_t target, uint32_t size) {
  for (uint32_t part = 0; part < size; part++) {
    if (!copy->is_pending[target + part] || copy->reader_count[target + part] ||
        copy->source_of[target + part] != copy->source_of[target] + part) {
      return false;
    }
  }
  return copy->source_of[target] % size == 0;
}

static void finish_unit(struct machine_parallel_copy *copy, uint32_t target) {
  copy->is_pending[target] = false;
  copy->reader_count[copy->source_of[target]]--;
}

static struct machine_operand units(unsigned file, uint32_t start, uint32_t size) {
  return (struct machine_operand){.assigned = start, .size = size, .kind = file};
}

// Follows the chain of moves that each free the next one's target.
static bool emit_moves(struct machine_parallel_copy *copy, struct machine_cursor *cursor,
                       unsigned file, uint32_t target) {
  bool has_moved = false;
  while (can_move(copy, target, 1)) {
    uint32_t size = cursor->function->files[file].widest_move;
    while (!can_move(copy, target - (target % size), size)) {
      size /= 2;
    }
    target -= target % size;
    uint32_t source = copy->source_of[target];
    machine_emit(cursor, &(struct machine_instruction){.opcode = MACHINE_MOVE,
                                                       MACHINE_RESULTS(units(file, target, size)),
                                                       MACHINE_SOURCES(units(file, source, size))});
    for (uint32_t part = 0; part < size; part++) {
      finish_unit(copy, target + part);
    }
    target = source;
    has_moved = true;
  }
  return has_moved;
}

static void emit_cycle(struct machine_parallel_copy *copy, struct machine_cursor *cursor,
                       unsigned file, uint32_t start) {
  for (uint32_t target = start; copy->is_pending[target]; target = copy->source_of[target]) {
    uint32_t source = copy->source_of[target];
    if (source != start) {
      machine_emit(cursor, &(struct machine_instruction){
                               .opcode = MACHINE_SWAP,
                               MACHINE_RESULTS(units(file, target, 1), units(file, source, 1))});
    }
    finish_unit(copy, target);
  }
}

void machine_emit_parallel_copy(struct machine_parallel_copy *copy, struct machine_cursor *cursor,
                                unsigned file) {
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (uint32_t index = 0; index < copy->count; index++) {
      has_moved |= emit_moves(copy, cursor, file, copy->targets[index]);
    }
  }
  for (uint32_t index = 0; index < copy->count; index++) {
    emit_cycle(copy, cursor, file, copy->targets[index]);
  }
  copy->count = 0;
}
