// Each dword of memory keeps its last write, two reads and two atomic accesses, with who made them
// and when. Two are enough: one of them is not the work-item's that comes next. A page changes to
// single bytes when an access first touches part of a dword.
//
// One clock serves all, and ticks at each barrier, fence and atomic. An earlier access is ordered
// before this one by a barrier of the work-group or the sub-group, or by a fence and an atomic
// write after it together with an atomic access before this one. Which atomic variables those were
// is not kept. That can hide a race in a kernel that has both, but never invents one.
#include "sim/races.h"

#include "sim/access.h"
#include "sim/findings.h"

enum { PAGE_BITS = 12, PAGE_SIZE = 1 << PAGE_BITS, CACHED_PAGES = 256, SHARED_SPACES = 2 };

enum plane { WRITE, READ, OTHER_READ, ATOMIC, OTHER_ATOMIC, PLANE_COUNT };

struct record {
  uint32_t item; // counted from 1 over the whole launch; 0 for no access
  uint32_t time;
  uint32_t probe;
  uint32_t value; // a hash of what was written
};

struct page {
  uint64_t key;
  unsigned shift;                     // a record is for 1 << shift bytes
  struct record *planes[PLANE_COUNT]; // made on first use
};

// What was done before these times is handed on to whoever makes an atomic access later.
struct release {
  uint32_t group;
  uint32_t *items;
};

struct item_times {
  uint32_t fences[SHARED_SPACES];
  uint32_t sub_group_barriers[SHARED_SPACES];
  uint32_t releases[SHARED_SPACES]; // to its own work-group
  uint32_t atomic;
  uint32_t global_atomic;
};

struct group_times {
  uint32_t barrier;
  uint32_t barriers[SHARED_SPACES];
  bool has_fenced_global;
  uint32_t global_atomic;        // the latest of any work-item
  uint32_t shared_global_atomic; // the same, as of the last barrier
  struct release *release;       // to other work-groups
};

struct sim_races {
  const struct sim_group *group;
  const struct object_debug *debug;
  struct arena *arena;
  uint32_t group_size; // of a full one
  uint32_t first_item;
  uint32_t clock;
  struct item_times *items;
  struct group_times times;
  struct map releases; // by work-group
  struct map pages;
  struct page *cache[CACHED_PAGES];
};

struct access {
  struct sim_races *races;
  const struct sim_thread *thread;
  unsigned lane;
  const struct object_probe *probe;
  const struct object_mailbox *mailbox;
  enum object_space space;
  uint32_t index; // in the work-group
  struct record record;
  bool has_raced;
};

struct sim_races *sim_create_races(const struct sim_group *group) {
  struct arena *arena = &group->context->arena;
  const uint32_t *size = group->dispatch->range.local_size;
  struct sim_races *races = ARENA_NEW(arena, struct sim_races);
  *races = (struct sim_races){group,
                              group->dispatch->kernel->debug,
                              arena,
                              .group_size = size[0] * size[1] * size[2],
                              .releases.arena = arena,
                              .pages.arena = arena};
  races->items = ARENA_ARRAY(arena, struct item_times, races->group_size);
  return races;
}

void sim_begin_races(struct sim_races *races) {
  races->first_item = 1 + races->group->number * races->group_size;
  races->times = (struct group_times){0};
  memset(races->items, 0, races->group_size * sizeof *races->items);
}

void sim_pass_barrier(struct sim_races *races, unsigned spaces) {
  struct group_times *times = &races->times;
  times->barrier = ++races->clock;
  for (unsigned space = 0; space < SHARED_SPACES; space++) {
    times->barriers[space] = spaces >> space & 1 ? times->barrier : times->barriers[space];
  }
  times->has_fenced_global |= spaces >> OBJECT_SPACE_GLOBAL & 1;
  times->shared_global_atomic = times->global_atomic;
}

static uint32_t index_of(const struct sim_thread *thread, unsigned lane) {
  return thread->index * thread->group->dispatch->kernel->lane_count + lane;
}

void sim_race_fence(struct sim_races *races, const struct sim_thread *thread, unsigned lane,
                    const struct object_probe *probe) {
  struct item_times *item = &races->items[index_of(thread, lane)];
  races->clock++;
  for (unsigned space = 0; space < SHARED_SPACES; space++) {
    if (probe->space >> space & 1) {
      item->fences[space] = races->clock;
      if (probe->kind == OBJECT_PROBE_SUB_GROUP_BARRIER) {
        item->sub_group_barriers[space] = races->clock;
      }
    }
  }
  races->times.has_fenced_global |= probe->space >> OBJECT_SPACE_GLOBAL & 1;
}

static void synchronize(const struct access *access) {
  struct sim_races *races = access->races;
  struct group_times *times = &races->times;
  struct item_times *item = &races->items[access->index];
  bool is_global = access->space == OBJECT_SPACE_GLOBAL;
  item->atomic = ++races->clock;
  if (is_global) {
    item->global_atomic = times->global_atomic = races->clock;
  }
  if (access->probe->kind != OBJECT_PROBE_ATOMIC_WRITE) {
    return;
  }
  memcpy(item->releases, item->fences, sizeof item->releases);
  if (!is_global || !times->has_fenced_global) {
    return;
  }
  if (!times->release) {
    times->release = ARENA_NEW(races->arena, struct release);
    times->release->items = ARENA_ARRAY(races->arena, uint32_t, races->group_size);
    map_put(&races->releases, races->group->number, times->release);
  }
  times->release->group = times->barrier;
  times->release->items[access->index] = item->fences[OBJECT_SPACE_GLOBAL];
}

static bool is_released_by_other_group(const struct access *access, const struct record *earlier) {
  const struct sim_races *races = access->races;
  uint32_t acquired =
      MAX(races->items[access->index].global_atomic, races->times.shared_global_atomic);
  const struct release *release =
      earlier->time < acquired ? map_get(&races->releases, (earlier->item - 1) / races->group_size)
                               : NULL;
  return release && earlier->time < MAX(release->group,
                                        release->items[(earlier->item - 1) % races->group_size]);
}

static inline bool is_ordered(const struct access *access, const struct record *earlier) {
  const struct sim_races *races = access->races;
  enum object_space space = access->space;
  uint32_t other = earlier->item - races->first_item;
  if (earlier->item == 0 || other == access->index) {
    return true;
  }
  if (other >= races->group_size) {
    return space == OBJECT_SPACE_LOCAL || is_released_by_other_group(access, earlier);
  }
  if (earlier->time < races->times.barriers[space]) {
    return true;
  }
  const struct item_times *own = &races->items[access->index];
  const struct item_times *others = &races->items[other];
  bool shares_thread = other - (access->index - access->lane) < access->thread->active_lane_count;
  return (shares_thread && earlier->time < own->sub_group_barriers[space]) ||
         (earlier->time < others->releases[space] &&
          earlier->time < MAX(own->atomic, races->times.barrier));
}

static const char *verb_of(const struct object_probe *probe) {
  static const char *const verbs[] = {[OBJECT_PROBE_READ] = "read",
                                      [OBJECT_PROBE_WRITE] = "write",
                                      [OBJECT_PROBE_ATOMIC_READ] = "atomic read",
                                      [OBJECT_PROBE_ATOMIC_WRITE] = "atomic update"};
  return verbs[probe->kind];
}

static void report(struct access *access, const struct record *earlier) {
  const struct sim_races *races = access->races;
  const struct sim_thread *thread = access->thread;
  const struct object_probe *probe = access->probe;
  const struct object_probe *other = &races->debug->probes.items[earlier->probe];
  // Work-items that all store the same flag or result do no harm.
  bool is_same_write = probe->kind == OBJECT_PROBE_WRITE && other->kind == OBJECT_PROBE_WRITE &&
                       probe->size == other->size && earlier->value == access->record.value;
  bool both_read = probe->kind == OBJECT_PROBE_READ && other->kind == OBJECT_PROBE_ATOMIC_READ;
  if (is_same_write || both_read || access->has_raced) {
    return;
  }
  access->has_raced = true;
  if (!sim_is_new(thread, (struct sim_place){SIM_FINDING_RACE, probe->location, other->location,
                                             .is_probed = true})) {
    return;
  }
  sim_report(
      thread, (int)access->lane, "data race: %s of %u byte%s at offset %llu of %s", verb_of(probe),
      probe->size, plural(probe->size), (unsigned long long)access->mailbox->offset,
      sim_variable_name(thread, &races->debug->variables.items[access->mailbox->variable - 1]));
  uint32_t group = (earlier->item - 1) / races->group_size;
  sim_note(thread, other->location, "nothing orders it with this %s, by work-item %s%s",
           verb_of(other),
           sim_work_item_name(thread, group, (earlier->item - 1) % races->group_size),
           group == races->group->number ? "" : " of another work-group");
}

static struct record *plane_of(struct sim_races *races, struct page *page, enum plane plane) {
  if (!page->planes[plane]) {
    page->planes[plane] = ARENA_ARRAY(races->arena, struct record, PAGE_SIZE >> page->shift);
  }
  return page->planes[plane];
}

static void split(struct sim_races *races, struct page *page) {
  struct page whole = *page;
  *page = (struct page){.key = page->key};
  for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
    for (uint32_t byte = 0; whole.planes[plane] && byte < PAGE_SIZE; byte++) {
      plane_of(races, page, plane)[byte] = whole.planes[plane][byte >> whole.shift];
    }
  }
}

static struct page *page_at(struct sim_races *races, uint64_t key) {
  struct page **cached = &races->cache[key * UINT64_C(0x9e3779b97f4a7c15) >> 56];
  if (!*cached || (*cached)->key != key) {
    *cached = map_get(&races->pages, key);
  }
  if (!*cached) {
    *cached = ARENA_NEW(races->arena, struct page);
    **cached = (struct page){key, .shift = 2};
    map_put(&races->pages, key, *cached);
  }
  return *cached;
}

static inline void visit(struct access *access, struct page *page, uint32_t cell) {
  // The planes that each kind of access conflicts with, and the first that it goes in.
  static const struct {
    uint8_t conflicts;
    uint8_t plane;
  } kinds[] = {
      [OBJECT_PROBE_READ] = {1 << WRITE | 3 << ATOMIC, READ},
      [OBJECT_PROBE_WRITE] = {1 << WRITE | 3 << READ | 3 << ATOMIC, WRITE},
      [OBJECT_PROBE_ATOMIC_READ] = {1 << WRITE, ATOMIC},
      [OBJECT_PROBE_ATOMIC_WRITE] = {1 << WRITE | 3 << READ, ATOMIC},
  };
  for (unsigned set = kinds[access->probe->kind].conflicts; set; set &= set - 1) {
    const struct record *records = page->planes[__builtin_ctz(set)];
    if (records && !is_ordered(access, &records[cell])) {
      report(access, &records[cell]);
    }
  }
  enum plane plane = kinds[access->probe->kind].plane;
  struct record *record = &plane_of(access->races, page, plane)[cell];
  if (plane != WRITE && !is_ordered(access, record)) {
    record = &plane_of(access->races, page, plane + 1)[cell];
  }
  *record = access->record;
}

void sim_race_access(struct sim_races *races, const struct sim_thread *thread, unsigned lane,
                     const struct object_probe *probe, const struct object_mailbox *mailbox) {
  const struct sim_variable *variable = &races->group->dispatch->variables[mailbox->variable - 1];
  uint32_t index = index_of(thread, lane);
  struct access access = {races,
                          thread,
                          lane,
                          probe,
                          mailbox,
                          races->debug->variables.items[mailbox->variable - 1].space,
                          index,
                          .record = {races->first_item + index, races->clock,
                                     probe - races->debug->probes.items, mailbox->value}};
  if (probe->kind >= OBJECT_PROBE_ATOMIC_READ) {
    synchronize(&access);
  }
  if (variable->is_read_only && !races->debug->variables.items[mailbox->variable - 1].argument) {
    return;
  }
  // The host's address, so that arguments that overlap are seen to. It has 47 bits.
  uint64_t address =
      mailbox->offset + (access.space == OBJECT_SPACE_GLOBAL && variable->is_placed
                             ? variable->place
                             : UINT64_C(1) << 63 | (uint64_t)mailbox->variable << 32);
  for (uint64_t end = address + probe->size; address < end;) {
    struct page *page = page_at(races, address >> PAGE_BITS);
    if (page->shift && (address | end) % 4) {
      split(races, page);
    }
    visit(&access, page, address % PAGE_SIZE >> page->shift);
    address += 1 << page->shift;
  }
}
