#include "ir/spread.h"

struct entry {
  ir_value_vector users;
  bool is_queued;
};

struct spreading {
  struct map entries; // by id
  ir_value_vector queue;
};

static struct entry *entry_of(struct spreading *spreading, const struct ir_value *value) {
  struct entry *entry = map_get(&spreading->entries, value->id);
  if (!entry) {
    entry = ARENA_NEW(spreading->entries.arena, struct entry);
    map_put(&spreading->entries, value->id, entry);
  }
  return entry;
}

static void enqueue(struct spreading *spreading, struct ir_value *value) {
  struct entry *entry = entry_of(spreading, value);
  if (!entry->is_queued) {
    entry->is_queued = true;
    VECTOR_PUSH(spreading->entries.arena, &spreading->queue, value);
  }
}

static void list_users(struct spreading *spreading, const struct ir_block *block) {
  IR_EACH_INSTRUCTION (user, block) {
    for (uint32_t index = 0; index < user->operand_count; index++) {
      struct entry *entry = entry_of(spreading, ir_operand(user, index));
      VECTOR_PUSH(spreading->entries.arena, &entry->users, user);
    }
  }
}

void ir_spread(const struct ir_function *function, uint32_t first, uint32_t end, ir_update *update,
               void *state) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct spreading spreading = {.entries.arena = scratch};
  for (uint32_t index = first; index < end; index++) {
    IR_EACH_PHI (phi, function->blocks.items[index]) {
      enqueue(&spreading, phi);
    }
  }
  bool has_users = false;
  for (uint32_t next = 0; next < spreading.queue.count; next++) {
    struct ir_value *value = spreading.queue.items[next];
    struct entry *entry = entry_of(&spreading, value);
    entry->is_queued = false;
    if (!update(state, value)) {
      continue;
    }
    // Mostly nothing changes, and no users are needed.
    for (uint32_t index = first; !has_users && index < end; index++) {
      list_users(&spreading, function->blocks.items[index]);
    }
    has_users = true;
    VECTOR_EACH (user, &entry->users) {
      enqueue(&spreading, *user);
    }
  }
  arena_rewind(scratch, mark);
}
