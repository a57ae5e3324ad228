#include "sim/probes.h"

#include "sim/access.h"
#include "sim/findings.h"
#include "sim/races.h"

// For each byte of local or private memory.
struct shadow {
  uint8_t *bits;
  uint16_t *origins;
  uint32_t size;
};

struct item {
  struct object_mailbox mailbox;
  struct shadow private_shadow;
  bool is_at_barrier;
};

struct sim_probes {
  const struct object_debug *debug;
  struct item *items; // by linear id in the work-group
  struct shadow local_shadow;
  struct sim_races *races;
  // The barrier that some work-items have reached, and the first of them.
  const struct object_probe *barrier;
  uint32_t first_arrival;
  uint32_t arrivals;
};

static struct shadow create_shadow(struct arena *arena, uint32_t size) {
  return (struct shadow){arena_allocate(arena, size), ARENA_ARRAY(arena, uint16_t, size), size};
}

struct sim_probes *sim_create_probes(const struct sim_group *group) {
  const struct sim_dispatch *dispatch = group->dispatch;
  const struct object_debug *debug = dispatch->kernel->debug;
  if (!debug || !debug->frame.checks) {
    return NULL;
  }
  struct arena *arena = &group->context->arena;
  uint32_t count = dispatch->threads_per_group * dispatch->kernel->lane_count;
  struct sim_probes *probes = ARENA_NEW(arena, struct sim_probes);
  *probes = (struct sim_probes){debug, .items = ARENA_ARRAY(arena, struct item, count)};
  if (debug->frame.checks & OBJECT_CHECK_UNINIT) {
    probes->local_shadow = create_shadow(arena, dispatch->local_memory_size);
  }
  if (debug->frame.checks & OBJECT_CHECK_RACES) {
    probes->races = sim_create_races(group);
  }
  return probes;
}

static void set_origins(struct shadow *shadow, uint32_t offset, uint32_t size, uint32_t origin) {
  for (uint32_t index = 0; index < size; index++) {
    shadow->origins[offset + index] = origin <= UINT16_MAX ? origin : 0;
  }
}

static void unset(struct shadow *shadow, uint64_t offset, uint64_t size, uint32_t origin) {
  if (offset < shadow->size) {
    size = MIN(size, shadow->size - offset);
    memset(shadow->bits + offset, UINT8_MAX, size);
    set_origins(shadow, offset, size, origin);
  }
}

void sim_begin_probes(const struct sim_group *group) {
  struct sim_probes *probes = group->probes;
  unset(&probes->local_shadow, 0, probes->local_shadow.size, 0);
  for (uint32_t index = 0; index < probes->debug->variables.count; index++) {
    const struct sim_variable *variable = &group->dispatch->variables[index];
    if (probes->debug->variables.items[index].space == OBJECT_SPACE_LOCAL && variable->is_placed) {
      unset(&probes->local_shadow, variable->place, variable->size, index + 1);
    }
  }
  if (probes->races) {
    sim_begin_races(probes->races);
  }
}

// `threads` are the work-group's.
static noreturn void fault_barrier(const struct sim_thread *threads) {
  const struct sim_probes *probes = threads->group->probes;
  uint32_t lane_count = threads->group->dispatch->kernel->lane_count;
  sim_fault_barrier(&threads[probes->first_arrival / lane_count],
                    (int)(probes->first_arrival % lane_count), probes->barrier->location,
                    probes->arrivals);
}

void sim_end_probes(const struct sim_thread *threads) {
  if (threads->group->probes->arrivals) {
    fault_barrier(threads);
  }
}

// Counted here too, so that the race detector knows when all have come.
static void arrive(const struct sim_thread *thread, uint32_t item,
                   const struct object_probe *probe) {
  struct sim_probes *probes = thread->group->probes;
  if (probes->arrivals == 0) {
    probes->barrier = probe;
    probes->first_arrival = item;
  } else if (probe != probes->barrier || probes->items[item].is_at_barrier) {
    fault_barrier(thread - thread->index);
  }
  probes->items[item].is_at_barrier = true;
  if (++probes->arrivals < thread->group->work_item_count) {
    return;
  }
  while (probes->arrivals) {
    probes->items[--probes->arrivals].is_at_barrier = false;
  }
  if (probes->races) {
    sim_pass_barrier(probes->races, probe->space);
  }
}

// For a pointer whose variable the compiler could not tell. 0 if it is in none.
static uint32_t variable_at(const struct sim_dispatch *dispatch, enum object_space space,
                            uint64_t address) {
  const struct object_debug *debug = dispatch->kernel->debug;
  for (uint32_t index = 0; space != OBJECT_SPACE_PRIVATE && index < debug->variables.count;
       index++) {
    const struct sim_variable *variable = &dispatch->variables[index];
    if (debug->variables.items[index].space == space && variable->is_placed &&
        address - variable->address < variable->size) {
      return index + 1;
    }
  }
  return 0;
}

// The instruction itself is checked too, which covers an address that is in no variable.
static void check_access(const struct sim_thread *thread, unsigned lane,
                         const struct object_probe *probe, struct object_mailbox mailbox) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct sim_probes *probes = thread->group->probes;
  if (!mailbox.variable) {
    enum object_space space =
        probe->space == OBJECT_SPACE_COUNT ? OBJECT_SPACE_GLOBAL : probe->space;
    mailbox.variable = variable_at(dispatch, space, mailbox.offset);
    if (!mailbox.variable) {
      return;
    }
    mailbox.offset -= dispatch->variables[mailbox.variable - 1].address;
  }
  enum object_space space = probes->debug->variables.items[mailbox.variable - 1].space;
  mailbox.offset =
      space == OBJECT_SPACE_GLOBAL ? mailbox.offset : (uint64_t)(int32_t)mailbox.offset;
  if (sim_vet_probe(thread, (int)lane, probe, mailbox.variable, mailbox.offset) && probes->races &&
      space != OBJECT_SPACE_PRIVATE) {
    sim_race_access(probes->races, thread, lane, probe, &mailbox);
  }
}

static void report_use(const struct sim_thread *thread, unsigned lane,
                       const struct object_probe *probe, uint32_t origin) {
  static const char *const uses[OBJECT_USE_COUNT] = {
      [OBJECT_USE_BRANCH] = "decides a branch",
      [OBJECT_USE_ADDRESS] = "is used in an address",
      [OBJECT_USE_RESULT] = "is written to global memory",
      [OBJECT_USE_ATOMIC] = "is used in an atomic operation",
      [OBJECT_USE_IMAGE] = "is used to read or write an image",
      [OBJECT_USE_PRINTF] = "is printed",
  };
  if (!sim_is_new(thread, (struct sim_place){SIM_FINDING_UNINITIALIZED, probe->location,
                                             .is_probed = true})) {
    return;
  }
  const struct object_variable *variable =
      origin ? &thread->group->probes->debug->variables.items[origin - 1] : NULL;
  sim_report(thread, (int)lane, "an uninitialised value from %s %s",
             variable ? sim_variable_name(thread, variable) : "memory", uses[probe->space]);
  if (variable) {
    sim_note_declaration(thread, variable);
  }
}

// Made on first use, since most kernels need none. What no declaration has unset counts as set.
static struct shadow *private_shadow(const struct sim_thread *thread, struct item *item) {
  if (!item->private_shadow.bits) {
    item->private_shadow = create_shadow(&thread->group->context->arena,
                                         thread->group->probes->debug->frame.private_size);
  }
  return &item->private_shadow;
}

static void trigger(const struct sim_thread *thread, unsigned lane, uint32_t index,
                    const struct object_probe *probe) {
  struct sim_probes *probes = thread->group->probes;
  struct object_mailbox mailbox = probes->items[index].mailbox;
  mailbox.variable = mailbox.variable <= probes->debug->variables.count ? mailbox.variable : 0;
  switch (probe->kind) {
  case OBJECT_PROBE_FENCE:
  case OBJECT_PROBE_SUB_GROUP_BARRIER:
    if (probes->races) {
      sim_race_fence(probes->races, thread, lane, probe);
    }
    break;
  case OBJECT_PROBE_BARRIER:
    arrive(thread, index, probe);
    break;
  case OBJECT_PROBE_DECLARATION:
    unset(private_shadow(thread, &probes->items[index]), mailbox.offset, probe->size,
          mailbox.variable);
    break;
  case OBJECT_PROBE_USE:
    if (mailbox.value) {
      report_use(thread, lane, probe, mailbox.variable);
    }
    break;
  default:
    check_access(thread, lane, probe, mailbox);
  }
}

static uint8_t *reach_shadow(const struct sim_thread *thread, struct shadow *shadow,
                             struct object_mailbox *mailbox, struct sim_touch touch) {
  if (touch.address + touch.size > shadow->size) {
    return sim_nowhere(thread, touch.size);
  }
  if (touch.access == SIM_WRITE) {
    set_origins(shadow, touch.address, touch.size, mailbox->variable);
  }
  for (uint32_t index = touch.access == SIM_READ ? touch.size : 0; index-- > 0;) {
    if (shadow->bits[touch.address + index]) {
      mailbox->variable = shadow->origins[touch.address + index];
    }
  }
  return shadow->bits + touch.address;
}

uint8_t *sim_port(const struct sim_thread *thread, uint32_t address, uint32_t size,
                  enum sim_access access) {
  struct sim_probes *probes = thread->group->probes;
  uint32_t offset = address & low_bits(OBJECT_PORT_OFFSET_BITS);
  unsigned lane = address >> OBJECT_PORT_OFFSET_BITS & low_bits(OBJECT_PORT_LANE_BITS);
  enum object_port port =
      address >> (OBJECT_PORT_OFFSET_BITS + OBJECT_PORT_LANE_BITS) & low_bits(OBJECT_PORT_BITS);
  if (lane >= thread->active_lane_count) {
    return sim_nowhere(thread, size);
  }
  uint32_t index = thread->index * thread->group->dispatch->kernel->lane_count + lane;
  struct item *item = &probes->items[index];
  if (port == OBJECT_PORT_MAILBOX && offset + size <= sizeof item->mailbox) {
    return (uint8_t *)&item->mailbox + offset;
  }
  if (port == OBJECT_PORT_TRIGGER && offset / 4 < probes->debug->probes.count && size == 4) {
    trigger(thread, lane, index, &probes->debug->probes.items[offset / 4]);
    return thread->group->nowhere;
  }
  if (port == OBJECT_PORT_LOCAL_SHADOW || port == OBJECT_PORT_PRIVATE_SHADOW) {
    return reach_shadow(
        thread,
        port == OBJECT_PORT_LOCAL_SHADOW ? &probes->local_shadow : private_shadow(thread, item),
        &item->mailbox, (struct sim_touch){.address = offset, .size = size, .access = access});
  }
  return sim_nowhere(thread, size);
}
