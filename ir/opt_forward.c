// Each space has a history: a chain of the stores that led to this point, which ends where paths
// with different histories meet or something else may have changed memory. A remembered value still
// holds if a short walk back along the chain reaches its moment past no store that may overlap it.
#include "ir/opt_forward.h"

#include "ir/lower.h"
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

enum { LONGEST_WALK = 48 };

struct moment {
  const struct moment *previous;
  const struct ir_value *store; // NULL at the chain's end
};

struct history {
  const struct moment *spaces[IR_SPACE_GENERIC];
};

struct content {
  struct ir_value *access;
  struct ir_value *value;
  const struct ir_block *block;
  const struct moment *moment;
  int64_t offset;
  uint32_t reads_before;
};

struct ir_forwarder {
  struct ir_function *function;
  struct arena *scratch;
  struct ir_origins origins; // traced when first needed
  struct map contents;
  struct history *histories; // by block, at its end or as far as the walk has come
  struct history *history;
  const uint8_t *changed_by_loops;
  struct ir_value *fresh_tuple; // a load since which memory has not changed
  uint32_t reads;               // of anything that may see a store
};

struct ir_forwarder *ir_create_forwarder(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct ir_forwarder *forwarder = ARENA_NEW(scratch, struct ir_forwarder);
  *forwarder = (struct ir_forwarder){
      .function = function,
      .scratch = scratch,
      .contents.arena = scratch,
      .histories = ARENA_ARRAY(scratch, struct history, function->blocks.count),
      .changed_by_loops = ir_spaces_changed_by_loops(function),
  };
  return forwarder;
}

static void forget(struct ir_forwarder *forwarder, unsigned spaces) {
  for (unsigned space = 0; space < IR_SPACE_GENERIC; space++) {
    if (spaces >> space & 1) {
      forwarder->history->spaces[space] = ARENA_NEW(forwarder->scratch, struct moment);
    }
  }
}

void ir_forward_into_block(struct ir_forwarder *forwarder, const struct ir_block *block) {
  forwarder->history = &forwarder->histories[block->index];
  forwarder->fresh_tuple = NULL;
  unsigned changed = block->index ? forwarder->changed_by_loops[block->index] : UINT8_MAX;
  bool is_first = true;
  VECTOR_EACH (predecessor, &block->predecessors) {
    if ((*predecessor)->index >= block->index) {
      continue;
    }
    const struct history *incoming = &forwarder->histories[(*predecessor)->index];
    if (is_first) {
      *forwarder->history = *incoming;
      is_first = false;
    }
    for (unsigned space = 0; space < IR_SPACE_GENERIC; space++) {
      changed |= (unsigned)(incoming->spaces[space] != forwarder->history->spaces[space]) << space;
    }
  }
  forget(forwarder, changed);
}

static int64_t offset_of(const struct ir_value *access, unsigned index) {
  return (int64_t)((uint64_t)access->attributes.offset + index * ir_access_bits(access) / 8);
}

static uint64_t key_of(const struct ir_value *access, unsigned index) {
  return ((uint64_t)ir_operand(access, 0)->id << 32) + ir_access_bits(access) +
         ((uint64_t)offset_of(access, index) << 7);
}

static void remember(struct ir_forwarder *forwarder, struct ir_value *access, unsigned index,
                     struct ir_value *value) {
  struct content *content = arena_allocate_uncleared(forwarder->scratch, sizeof *content);
  *content = (struct content){.access = access,
                              .value = value,
                              .block = access->block,
                              .moment = forwarder->history->spaces[access->attributes.space],
                              .offset = offset_of(access, index),
                              .reads_before = forwarder->reads};
  map_put(&forwarder->contents, key_of(access, index), content);
}

// The last that was known of a component's place, true or not.
static const struct content *recall(const struct ir_forwarder *forwarder,
                                    const struct ir_value *access, unsigned index) {
  const struct content *content = map_get(&forwarder->contents, key_of(access, index));
  bool is_same = content && ir_operand(content->access, 0) == ir_operand(access, 0) &&
                 content->offset == offset_of(access, index) &&
                 content->value->bits == ir_access_bits(access) &&
                 content->access->attributes.space == access->attributes.space;
  return is_same ? content : NULL;
}

static bool still_holds(struct ir_forwarder *forwarder, const struct content *content,
                        const struct ir_value *access) {
  if (!ir_dominates(content->block, access->block)) {
    return false;
  }
  struct ir_value component = *access;
  component.opcode = IR_LOAD;
  component.bits = content->value->bits;
  component.components = 1;
  component.attributes.offset = content->offset;
  const struct moment *moment = forwarder->history->spaces[access->attributes.space];
  for (unsigned step = 0; moment != content->moment; step++, moment = moment->previous) {
    if (step == LONGEST_WALK || !moment->store) {
      return false;
    }
    if (!forwarder->origins.labels) {
      forwarder->origins = ir_trace_origins(forwarder->function, ir_memory_origin);
    }
    if (ir_may_overlap(&forwarder->origins, moment->store, &component)) {
      return false;
    }
  }
  return true;
}

static struct ir_value *forward_load(struct ir_forwarder *forwarder, struct ir_value *load,
                                     unsigned index, struct ir_value *result) {
  const struct content *content = recall(forwarder, load, index);
  if (content && still_holds(forwarder, content, load)) {
    struct ir_value *known = ir_resolve(content->value);
    remember(forwarder, load, index, known);
    return known;
  }
  forwarder->reads++;
  remember(forwarder, load, index, result);
  return NULL;
}

static bool writes_nothing_new(struct ir_forwarder *forwarder, const struct ir_value *store,
                               unsigned index) {
  struct ir_value *value = ir_operand(store, 1 + index);
  const struct content *content = recall(forwarder, store, index);
  return content && ir_resolve(content->value) == value && still_holds(forwarder, content, store);
}

// After lowering, a store must keep to a size that the target has.
static bool may_shrink(const struct ir_function *function, const struct ir_value *store,
                       unsigned first, unsigned end) {
  struct ir_value trimmed = *store;
  trimmed.operand_count = 1 + end - first;
  ir_advance_access(&trimmed, first);
  return function->awaits_lowering || ir_is_lowered(function, &trimmed) ||
         !ir_is_lowered(function, store);
}

// Programs load a vector, change part of it and store all of it.
static void trim_store(struct ir_forwarder *forwarder, struct ir_value *store) {
  unsigned first = 0;
  unsigned end = ir_access_count(store);
  while (first < end && writes_nothing_new(forwarder, store, first)) {
    first++;
  }
  while (first < end && writes_nothing_new(forwarder, store, end - 1)) {
    end--;
  }
  if (first == end) {
    ir_remove(store);
  } else if (ir_is_worth_trimming(store, end - first) &&
             may_shrink(forwarder->function, store, first, end)) {
    ir_advance_access(store, first);
    memmove(store->operands + 1, store->operands + 1 + first,
            (end - first) * sizeof(struct ir_value *));
    store->operand_count = 1 + end - first;
  }
}

static void note_store(struct ir_forwarder *forwarder, struct ir_value *store) {
  trim_store(forwarder, store);
  if (!store->block) {
    return;
  }
  const struct content *old = recall(forwarder, store, 0);
  if (old && old->access->opcode == IR_STORE && old->access->block == store->block &&
      old->reads_before == forwarder->reads &&
      old->access->attributes.offset == store->attributes.offset &&
      old->access->operand_count <= store->operand_count) {
    ir_remove(old->access);
  }
  const struct moment **last = &forwarder->history->spaces[store->attributes.space];
  struct moment *moment = ARENA_NEW(forwarder->scratch, struct moment);
  *moment = (struct moment){.previous = *last, .store = store};
  *last = moment;
  for (unsigned index = 0; index < ir_access_count(store); index++) {
    remember(forwarder, store, index, ir_operand(store, 1 + index));
  }
}

struct ir_value *ir_forward(struct ir_forwarder *forwarder, struct ir_value *value) {
  if (value->opcode == IR_EXTRACT && ir_operand(value, 0) == forwarder->fresh_tuple) {
    return forward_load(forwarder, forwarder->fresh_tuple, value->attributes.index, value);
  }
  if (!ir_has_property(value, IR_READS | IR_EFFECT)) {
    return NULL;
  }
  forwarder->fresh_tuple = NULL;
  if (!ir_is_plain_access(value)) {
    forwarder->reads++;
    forget(forwarder, ir_changed_spaces(value));
  } else if (value->opcode == IR_STORE) {
    note_store(forwarder, value);
  } else if (value->components == 1) {
    return forward_load(forwarder, value, 0, value);
  } else {
    forwarder->reads++;
    forwarder->fresh_tuple = value;
  }
  return NULL;
}
