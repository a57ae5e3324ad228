// Gives loads and stores their best shape: a load is trimmed to the components in use, and accesses
// of one block that touch neighbouring bytes become one. Loads meet at the first and stores at the
// last, within a window that ends at anything that orders memory.
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

enum { WINDOW = 32, LARGEST_ACCESS = 16, LARGEST_CONSTANT_LOAD = 64, LEAST_ALIGNMENT = 4 };

// Where the components of a removed load are now.
struct move {
  struct ir_value *load;
  int shift;
};

struct merging {
  struct ir_function *function;
  struct ir_origins origins;
  struct move *moves; // by id
  uint32_t move_count;
  ir_value_vector accesses; // of a stretch of one block; NULL where one has gone
};

static void redirect_extracts(const struct ir_function *function, const struct move *moves,
                              uint32_t move_count) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      uint32_t id = value->opcode == IR_EXTRACT ? ir_operand(value, 0)->id : move_count;
      if (id >= move_count || !moves[id].load) {
        continue;
      }
      if (moves[id].load->components == 1) {
        ir_replace(value, moves[id].load);
      } else {
        value->operands[0] = moves[id].load;
        value->attributes.index += moves[id].shift;
      }
    }
  }
}

static bool trim(struct ir_value *load, uint32_t used, struct move *move) {
  int first = __builtin_ctz(used);
  unsigned count = floor_log2(used) + 1 - first;
  if (!ir_is_worth_trimming(load, count)) {
    return false;
  }
  ir_advance_access(load, first);
  load->components = count;
  *move = (struct move){load, -first};
  return true;
}

bool ir_trim_loads(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  uint16_t *used = ARENA_ARRAY(scratch, uint16_t, function->value_count);
  ir_value_vector tuples = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      struct ir_value *load = value->opcode == IR_EXTRACT ? ir_operand(value, 0) : NULL;
      if (load && ir_is_plain_access(load)) {
        if (!used[load->id]) {
          VECTOR_PUSH(scratch, &tuples, load);
        }
        used[load->id] |= 1 << value->attributes.index;
      }
    }
  }
  struct move *moves = ARENA_ARRAY(scratch, struct move, tuples.count ? function->value_count : 0);
  bool has_changed = false;
  VECTOR_EACH (load, &tuples) {
    has_changed |= trim(*load, used[(*load)->id], &moves[(*load)->id]);
  }
  if (has_changed) {
    redirect_extracts(function, moves, function->value_count);
  }
  return has_changed;
}

static bool are_alike(const struct ir_value *first, const struct ir_value *second) {
  return first->opcode == second->opcode && ir_operand(first, 0) == ir_operand(second, 0) &&
         first->attributes.space == second->attributes.space &&
         ir_access_bits(first) == ir_access_bits(second) && first->flags == second->flags;
}

static bool may_pass(struct merging *merging, uint32_t moving, uint32_t anchor) {
  struct ir_value *const *accesses = merging->accesses.items;
  for (uint32_t index = MIN(moving, anchor) + 1; index < MAX(moving, anchor); index++) {
    const struct ir_value *other = accesses[index];
    if (!other || (other->opcode == IR_LOAD && accesses[moving]->opcode == IR_LOAD)) {
      continue;
    }
    if (!merging->origins.labels) {
      merging->origins = ir_trace_origins(merging->function, ir_memory_origin);
    }
    if (ir_may_overlap(&merging->origins, accesses[moving], other)) {
      return false;
    }
  }
  return true;
}

// Accesses in the order of their addresses, by their places in the stretch.
struct run {
  uint32_t members[IR_MOST_COMPONENTS];
  unsigned count;
  unsigned components;
  uint64_t start;
  uint64_t end;
};

static bool grow_run(struct merging *merging, struct run *run, uint32_t anchor) {
  const struct ir_value *model = merging->accesses.items[anchor];
  unsigned limit =
      model->attributes.space == IR_SPACE_CONSTANT ? LARGEST_CONSTANT_LOAD : LARGEST_ACCESS;
  for (uint32_t distance = 1; distance <= WINDOW; distance++) {
    uint32_t index = model->opcode == IR_LOAD ? anchor + distance : anchor - distance;
    if (index >= merging->accesses.count) {
      break;
    }
    const struct ir_value *access = merging->accesses.items[index];
    if (!access || !are_alike(model, access)) {
      continue;
    }
    uint64_t start = access->attributes.offset;
    unsigned size = ir_access_size(access);
    bool follows = start == run->end;
    if ((!follows && start + size != run->start) || run->end - run->start + size > limit ||
        run->components + ir_access_count(access) > IR_MOST_COMPONENTS ||
        !may_pass(merging, index, anchor)) {
      continue;
    }
    if (follows) {
      run->end += size;
    } else {
      memmove(run->members + 1, run->members, run->count * sizeof *run->members);
      run->start = start;
    }
    run->members[follows ? run->count : 0] = index;
    run->count++;
    run->components += ir_access_count(access);
    return true;
  }
  return false;
}

// So that a fault names the line of the part that strayed.
static void remember_part(struct ir_function *function, const struct ir_value *joined,
                          const struct ir_value *access) {
  uint32_t start = access->attributes.offset - joined->attributes.offset;
  const struct ir_part whole = {access->location, .size = ir_access_size(access)};
  const struct ir_part *parts = map_get(&function->parts, access->id);
  for (const struct ir_part *part = parts ? parts : &whole; part; part = part->next) {
    struct ir_part moved = {part->location, start + part->offset, part->size,
                            map_get(&function->parts, joined->id)};
    map_put(&function->parts, joined->id,
            arena_copy(&function->context->arena, &moved, sizeof moved));
  }
}

static struct ir_value *join_run(struct merging *merging, const struct run *run,
                                 struct ir_value *anchor) {
  struct ir_value **accesses = merging->accesses.items;
  struct ir_builder builder = ir_builder_before(merging->function, anchor);
  struct ir_value *operands[1 + IR_MOST_COMPONENTS] = {anchor->operands[0]};
  struct ir_value model = *accesses[run->members[0]];
  model.operands = operands;
  model.operand_count = 1;
  model.components = anchor->opcode == IR_LOAD ? run->components : 1;
  for (unsigned member = 0; member < run->count; member++) {
    const struct ir_value *access = accesses[run->members[member]];
    for (uint32_t index = 1; index < access->operand_count; index++) {
      operands[model.operand_count++] = access->operands[index];
    }
  }
  struct ir_value *joined = ir_insert(&builder, &model);
  int first = 0;
  for (unsigned member = 0; member < run->count; member++) {
    struct ir_value *access = accesses[run->members[member]];
    if (merging->function->module->keeps_lines) {
      remember_part(merging->function, joined, access);
    }
    if (access->opcode == IR_LOAD && access->components == 1) {
      builder.next = joined->next;
      ir_replace(access, ir_component(&builder, joined, first));
    } else {
      merging->moves[access->id] = (struct move){joined, first};
      ir_remove(access);
    }
    first += access->components;
    accesses[run->members[member]] = NULL;
  }
  return joined;
}

static void merge_at(struct merging *merging, uint32_t index, enum ir_opcode opcode) {
  struct ir_value *anchor = merging->accesses.items[index];
  if (!anchor || anchor->opcode != opcode) {
    return;
  }
  struct run run = {.members = {index},
                    .count = 1,
                    .components = ir_access_count(anchor),
                    .start = anchor->attributes.offset,
                    .end = (uint64_t)anchor->attributes.offset + ir_access_size(anchor)};
  while (grow_run(merging, &run, index)) {
  }
  if (run.count == 1 || (run.end - run.start) % LEAST_ALIGNMENT ||
      merging->accesses.items[run.members[0]]->attributes.alignment < LEAST_ALIGNMENT) {
    return;
  }
  if (!merging->moves) {
    merging->moves =
        ARENA_ARRAY(&merging->function->context->scratch, struct move, merging->move_count);
  }
  merging->accesses.items[index] = join_run(merging, &run, anchor);
}

static void merge_stretch(struct merging *merging) {
  for (uint32_t index = 0; index < merging->accesses.count; index++) {
    merge_at(merging, index, IR_LOAD);
  }
  for (uint32_t index = merging->accesses.count; index-- > 0;) {
    merge_at(merging, index, IR_STORE);
  }
  merging->accesses.count = 0;
}

bool ir_merge_accesses(struct ir_function *function) {
  struct merging merging = {.function = function, .move_count = function->value_count};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (ir_is_plain_access(value)) {
        VECTOR_PUSH(&function->context->scratch, &merging.accesses, value);
      } else if (ir_has_property(value, IR_READS | IR_EFFECT)) {
        merge_stretch(&merging);
      }
    }
  }
  if (merging.moves) {
    redirect_extracts(function, merging.moves, merging.move_count);
  }
  return merging.moves != NULL;
}
