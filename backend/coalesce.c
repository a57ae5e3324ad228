// Gives one name to a phi's variable and the values that are copied into it, unless one is written
// while the other is alive (Chaitin). That saves the move in `if (c) x = f(x)`, and spilled values
// share a slot, so that a copy is not a reload and a store. The spiller and the assigner may still
// split the merged life.
#include "backend/allocate.h"

// Comparing and merging two lives takes time in proportion to their spans.
enum { MOST_SPANS = 160 };

// Of points: an instruction reads at an even one, and writes at the odd one after it.
struct span {
  struct span *next;
  uint32_t start;
  uint32_t end;
  struct machine_block *block; // these two are for a write
  struct machine_instruction *instruction;
};

// The lists are ascending.
struct life {
  struct span *alive;
  struct span *writes;
  uint32_t span_count;
  uint32_t definition_count;
  uint32_t merged_into;
  bool is_candidate;
};

struct coalescer {
  struct machine_function *function;
  struct life *lives;
};

static bool is_whole_copy(const struct machine_function *function,
                          const struct machine_instruction *instruction) {
  if (instruction->opcode != MACHINE_COPY || (instruction->results[0].flags & MACHINE_UPDATES)) {
    return false;
  }
  struct machine_shape to = machine_shape_of(function, instruction->results[0].value);
  struct machine_shape from = machine_shape_of(function, instruction->sources[0].value);
  return instruction->results[0].size == to.size && from.size == to.size &&
         from.alignment == to.alignment;
}

static bool is_candidate(const struct coalescer *coalescer,
                         const struct machine_instruction *instruction) {
  return is_whole_copy(coalescer->function, instruction) &&
         coalescer->lives[instruction->results[0].value].definition_count > 1 &&
         !machine_recipe_of(coalescer->function, instruction->sources[0].value);
}

// The walk goes backward, so a new span is the first.
static void prepend(struct coalescer *coalescer, struct life *life, struct span **list,
                    struct span span) {
  span.next = *list;
  *list = arena_copy(&coalescer->function->context->scratch, &span, sizeof span);
  life->span_count++;
}

// A value is taken to be alive from the block's start, until its definition shows.
static void cover(struct coalescer *coalescer, uint32_t value, uint32_t start, uint32_t end) {
  struct life *life = &coalescer->lives[value];
  if (life->alive && life->alive->start <= end) {
    life->alive->start = start;
  } else if (life->is_candidate) {
    prepend(coalescer, life, &life->alive, (struct span){.start = start, .end = end});
  }
}

// A target may count on an update being clear of the other sources.
static bool writes_early(const struct machine_instruction *instruction,
                         const struct machine_operand *result) {
  return (result->flags & MACHINE_EARLY_CLOBBER) ||
         ((result->flags & MACHINE_UPDATES) && !(instruction->flags & MACHINE_WRITES_ACTIVE_LANES));
}

static void trace_instruction(struct coalescer *coalescer, struct span here, uint32_t block_start) {
  const struct machine_instruction *instruction = here.instruction;
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    const struct machine_operand *result = &instruction->results[index];
    struct life *life = &coalescer->lives[result->value];
    if (life->is_candidate) {
      struct span write = here;
      write.start += !writes_early(instruction, result);
      prepend(coalescer, life, &life->writes, write);
      cover(coalescer, result->value, result->flags & MACHINE_UPDATES ? block_start : write.start,
            write.end);
    }
  }
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    cover(coalescer, instruction->sources[index].value, block_start, here.start + 1);
  }
}

static void cover_exit(struct coalescer *coalescer, const struct machine_liveness *liveness,
                       const struct machine_block *block, struct span whole) {
  const struct machine_edges *edges = &block->edges[liveness->graph];
  for (unsigned side = 0; side < 2 && edges->successors[side]; side++) {
    MACHINE_EACH_LIVE_VALUE (value, &liveness->live_in[edges->successors[side]->index]) {
      cover(coalescer, value, whole.start, whole.end);
    }
  }
}

static void trace_lives(struct coalescer *coalescer, unsigned files) {
  struct machine_function *function = coalescer->function;
  struct machine_liveness liveness[MACHINE_MOST_FILES];
  unsigned count = 0;
  for (; files; files &= files - 1) {
    liveness[count++] = machine_compute_liveness(function, __builtin_ctz(files), true);
  }
  uint32_t point = UINT32_MAX - 1;
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    struct machine_block *block = function->blocks.items[index];
    struct span whole = {.start = point - 2, .end = point};
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      whole.start -= 2;
    }
    for (unsigned file = 0; file < count; file++) {
      cover_exit(coalescer, &liveness[file], block, whole);
    }
    MACHINE_EACH_INSTRUCTION_BACKWARD (instruction, block) {
      point -= 2;
      trace_instruction(coalescer, (struct span){NULL, point, point + 2, block, instruction},
                        whole.start);
    }
    point = whole.start;
  }
}

static uint32_t name_of(const struct coalescer *coalescer, uint32_t value) {
  struct life *lives = coalescer->lives;
  while (lives[value].merged_into) {
    uint32_t next = lives[value].merged_into;
    lives[value].merged_into = lives[next].merged_into ? lives[next].merged_into : next;
    value = next;
  }
  return value;
}

// Moves `alive` on to the first span that does not end before the write.
static bool falls_in(const struct span *write, const struct span **alive) {
  while (*alive && (*alive)->end <= write->start) {
    *alive = (*alive)->next;
  }
  return *alive && (*alive)->start < write->end;
}

// A copy between the two changes neither, and an undefined value may as well be the other one.
static bool overwrites(const struct coalescer *coalescer, uint32_t writer, uint32_t victim) {
  const struct span *alive = coalescer->lives[victim].alive;
  for (const struct span *write = coalescer->lives[writer].writes; write; write = write->next) {
    const struct machine_instruction *instruction = write->instruction;
    if (!falls_in(write, &alive) || instruction->opcode == MACHINE_UNDEFINED) {
      continue;
    }
    uint32_t source = is_whole_copy(coalescer->function, instruction)
                          ? name_of(coalescer, instruction->sources[0].value)
                          : MACHINE_NO_VALUE;
    if (source != writer && source != victim) {
      return true;
    }
  }
  return false;
}

static void drop_undefined_writes(struct life *life, const struct span *alive) {
  for (struct span **write = &life->writes; *write;) {
    if ((*write)->instruction->opcode == MACHINE_UNDEFINED && falls_in(*write, &alive)) {
      machine_remove((*write)->block, (*write)->instruction);
      *write = (*write)->next;
    } else {
      write = &(*write)->next;
    }
  }
}

// Returns the length of the result.
static uint32_t merge_lists(struct span **list, struct span *other) {
  struct span *own = *list;
  struct span *last = NULL;
  uint32_t count = 0;
  while (own || other) {
    struct span **earlier = !other || (own && own->start < other->start) ? &own : &other;
    struct span *span = *earlier;
    *earlier = span->next;
    if (last && !span->instruction && last->end >= span->start) {
      last->end = MAX(last->end, span->end);
      continue;
    }
    *(last ? &last->next : list) = span;
    last = span;
    last->next = NULL;
    count++;
  }
  return count;
}

static void try_to_merge(struct coalescer *coalescer, const struct machine_instruction *copy) {
  uint32_t kept = name_of(coalescer, copy->results[0].value);
  uint32_t merged = name_of(coalescer, copy->sources[0].value);
  struct life *life = &coalescer->lives[kept];
  struct life *other = &coalescer->lives[merged];
  if (kept == merged || life->span_count + other->span_count > MOST_SPANS ||
      overwrites(coalescer, kept, merged) || overwrites(coalescer, merged, kept)) {
    return;
  }
  drop_undefined_writes(life, other->alive);
  drop_undefined_writes(other, life->alive);
  life->span_count =
      merge_lists(&life->alive, other->alive) + merge_lists(&life->writes, other->writes);
  other->merged_into = kept;
}

static void rename_values(struct coalescer *coalescer) {
  MACHINE_EACH_BLOCK (block, coalescer->function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
        instruction->results[index].value = name_of(coalescer, instruction->results[index].value);
      }
      if (is_whole_copy(coalescer->function, instruction) &&
          instruction->results[0].value == instruction->sources[0].value) {
        machine_remove(block, instruction);
      }
    }
  }
}

void machine_coalesce(struct machine_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct coalescer coalescer = {function,
                                ARENA_ARRAY(scratch, struct life, function->values.count)};
  VECTOR(const struct machine_instruction *) copies = {0};
  MACHINE_EACH_BLOCK (block, function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      if (instruction->result_count) {
        coalescer.lives[instruction->results[0].value].definition_count +=
            !(instruction->results[0].flags & MACHINE_UPDATES) ||
            (instruction->flags & (MACHINE_WRITES_ACTIVE_LANES | MACHINE_MERGE));
      }
      if (instruction->opcode == MACHINE_COPY) {
        VECTOR_PUSH(scratch, &copies, instruction);
      }
    }
  }
  unsigned files = 0;
  VECTOR_EACH (copy, &copies) {
    if (is_candidate(&coalescer, *copy)) {
      coalescer.lives[(*copy)->results[0].value].is_candidate = true;
      coalescer.lives[(*copy)->sources[0].value].is_candidate = true;
      files |= 1U << machine_shape_of(function, (*copy)->results[0].value).file;
    }
  }
  if (files) {
    trace_lives(&coalescer, files);
    // Backward, so that a loop's own copies come before those that enter it.
    while (copies.count) {
      const struct machine_instruction *copy = VECTOR_POP(&copies);
      if (is_candidate(&coalescer, copy)) {
        try_to_merge(&coalescer, copy);
      }
    }
    rename_values(&coalescer);
  }
  arena_rewind(scratch, mark);
}
