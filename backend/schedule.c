// Hides latencies, and otherwise keeps the order that it is given, which tends to need few
// registers. It goes down a block with a clock. A load that lies ahead starts at once, with the
// few instructions that it depends on, if those need not wait for another load. When the next
// instruction would wait, later ones that need not go first. Whatever moves up keeps its results
// alive over what it passes, and may do so only within the register budget.
#include "backend/dependences.h"

enum {
  LARGEST_SLICE = 24,
  LARGEST_BATCH = 24,
  LOAD_WINDOW = 160, // in nodes
  FILLER_WINDOW = 48,
  SHORT_FILLER_WINDOW = 24, // for the wait after arithmetic
  DEFAULT_ISSUE_CYCLES = 4,
  // Loads that start within this many cycles of each other also end together, near enough.
  CLUSTER_CYCLES = 32,
};

struct node_state {
  bool is_listed;
  uint32_t slice;  // the last that it was a member of
  uint32_t finish; // when its results are ready
  // A node that could not start is left alone until both have come.
  uint32_t retry_after; // a node
  uint32_t retry_time;
};

// The first instruction of a node goes before the nodes that fill the wait for its condition code.
struct opening {
  uint32_t node;
  uint32_t first_filler;
};

struct scheduler {
  struct machine_dependences graph;
  const uint32_t *budgets;
  struct machine_pace pace;
  VECTOR(struct opening) openings;
  struct node_state *states;
  uint32_t *order;
  uint32_t listed_count;
  uint32_t head; // the first node that is not listed
  uint32_t now;
  uint32_t slice_count;
  int32_t live[MACHINE_MOST_FILES];
};

// A node with all that must still come before it, in their order.
struct slice {
  uint32_t members[LARGEST_SLICE];
  int32_t growth[LARGEST_SLICE][MACHINE_MOST_FILES];
  uint32_t count;
};

static uint32_t start_time(const struct scheduler *scheduler, uint32_t node) {
  uint32_t time = 0;
  MACHINE_EACH_TIE (edge, scheduler->graph.nodes[node].predecessors) {
    time = MAX(time, edge->carries_value ? scheduler->states[edge->index].finish : 0);
  }
  return time;
}

static void consume_sources(struct scheduler *scheduler, uint32_t index, int32_t *live) {
  const struct machine_node *node = &scheduler->graph.nodes[index];
  for (unsigned file = 0; file < MACHINE_MOST_FILES; file++) {
    live[file] += node->born[file];
  }
  MACHINE_EACH_TIE (read, node->reads) {
    struct machine_range *range = &scheduler->graph.ranges[read->index];
    live[range->shape.file] -= --range->reader_count == 0 && range->ends ? range->shape.size : 0;
  }
}

static void list_node(struct scheduler *scheduler, uint32_t index) {
  const struct machine_node *node = &scheduler->graph.nodes[index];
  consume_sources(scheduler, index, scheduler->live);
  struct node_state *state = &scheduler->states[index];
  state->is_listed = true;
  state->finish = start_time(scheduler, index); // a copy passes its wait on
  if (node->length) {
    scheduler->now = MAX(scheduler->now, state->finish) + (node->length * scheduler->pace.issue);
    state->finish =
        scheduler->now - scheduler->pace.issue + MAX(node->latency, scheduler->pace.latency);
  }
  scheduler->order[scheduler->listed_count++] = index;
  while (scheduler->head < scheduler->graph.node_count &&
         scheduler->states[scheduler->head].is_listed) {
    scheduler->head++;
  }
}

static void sort_members(struct slice *slice) {
  for (uint32_t end = 1; end < slice->count; end++) {
    uint32_t member = slice->members[end];
    uint32_t place = end;
    for (; place > 0 && slice->members[place - 1] > member; place--) {
      slice->members[place] = slice->members[place - 1];
    }
    slice->members[place] = member;
  }
}

// Fails, and says when to try again, unless all of the slice can start by `horizon`.
static bool collect(struct scheduler *scheduler, struct slice *slice, uint32_t most,
                    uint32_t horizon, struct node_state *retry) {
  uint32_t stamp = ++scheduler->slice_count;
  for (uint32_t next = 0; next < slice->count; next++) {
    MACHINE_EACH_TIE (edge, scheduler->graph.nodes[slice->members[next]].predecessors) {
      struct node_state *state = &scheduler->states[edge->index];
      if (state->is_listed) {
        if (edge->carries_value && state->finish > horizon) {
          retry->retry_time = state->finish;
          return false;
        }
      } else if (slice->count == most || scheduler->graph.nodes[edge->index].latency) {
        retry->retry_after = edge->index + 1;
        return false;
      } else if (state->slice != stamp) {
        state->slice = stamp;
        slice->members[slice->count++] = edge->index;
      }
    }
  }
  sort_members(slice);
  return true;
}

// A copy that passes another reader of its source is no longer free.
static bool makes_a_move(const struct machine_node *node, const int32_t *growth) {
  const struct machine_instruction *copy = node->first;
  if (copy->opcode > MACHINE_COLLECT || !(copy->sources[0].flags & MACHINE_DIES)) {
    return false;
  }
  bool grows = false;
  for (unsigned file = 0; file < MACHINE_MOST_FILES; file++) {
    grows |= growth[file] > 0 && growth[file] == node->born[file];
  }
  return grows;
}

// Finds what each member adds to the live units, and whether the slice itself has room.
static bool weigh(struct scheduler *scheduler, struct slice *slice) {
  int32_t live[MACHINE_MOST_FILES];
  memcpy(live, scheduler->live, sizeof live);
  bool fits = true;
  for (uint32_t place = 0; place < slice->count; place++) {
    const struct machine_node *node = &scheduler->graph.nodes[slice->members[place]];
    int32_t *growth = memset(slice->growth[place], 0, sizeof slice->growth[place]);
    consume_sources(scheduler, slice->members[place], growth);
    fits &= !makes_a_move(node, growth);
    for (unsigned file = 0; file < scheduler->graph.function->file_count; file++) {
      fits &= live[file] + MAX(growth[file], 0) + node->excess[file] <=
              MAX((int32_t)scheduler->budgets[file], node->demand[file]);
      live[file] += growth[file];
    }
  }
  for (uint32_t place = 0; place < slice->count; place++) {
    MACHINE_EACH_TIE (read, scheduler->graph.nodes[slice->members[place]].reads) {
      scheduler->graph.ranges[read->index].reader_count++;
    }
  }
  return fits;
}

// Goes up over what the slice would pass. Returns the first node that has no room for it, plus
// one, or 0. With `charges`, it takes that room.
static uint32_t pass_over(struct scheduler *scheduler, const struct slice *slice, bool charges) {
  unsigned file_count = scheduler->graph.function->file_count;
  int32_t growth[MACHINE_MOST_FILES] = {0};
  uint32_t place = slice->count;
  for (uint32_t index = slice->members[place - 1] + 1; index-- > scheduler->head;) {
    if (place && slice->members[place - 1] == index) {
      place--;
      for (unsigned file = 0; file < file_count; file++) {
        growth[file] += slice->growth[place][file];
      }
      continue;
    }
    int32_t *demand = scheduler->graph.nodes[index].demand;
    for (unsigned file = 0; file < file_count && !scheduler->states[index].is_listed; file++) {
      if (growth[file] > 0 && demand[file] + growth[file] > (int32_t)scheduler->budgets[file]) {
        return index + 1;
      }
      demand[file] += charges ? growth[file] : 0;
    }
  }
  return 0;
}

static void start_early(struct scheduler *scheduler, uint32_t node, uint32_t most_members,
                        uint32_t horizon) {
  struct node_state *retry = &scheduler->states[node];
  struct slice slice;
  slice.members[0] = node;
  slice.count = 1;
  if (!collect(scheduler, &slice, most_members, horizon, retry)) {
    return;
  }
  retry->retry_after =
      weigh(scheduler, &slice) ? pass_over(scheduler, &slice, false) : scheduler->head + 1;
  if (retry->retry_after) {
    return;
  }
  pass_over(scheduler, &slice, true);
  for (uint32_t place = 0; place < slice.count; place++) {
    list_node(scheduler, slice.members[place]);
  }
}

static bool is_worth_trying(const struct scheduler *scheduler, const struct node_state *state,
                            uint32_t horizon) {
  return !state->is_listed && state->retry_time <= horizon &&
         (!state->retry_after || scheduler->states[state->retry_after - 1].is_listed);
}

// Orders listed nodes by their depth among each other, with the loads in the order that they had.
// Every result might then be live at once, and there must be room for that.
static void interleave(struct scheduler *scheduler, uint32_t *nodes, uint32_t count) {
  int32_t live[MACHINE_MOST_FILES];
  memcpy(live, scheduler->live, sizeof live);
  uint32_t depths[LARGEST_BATCH] = {0};
  uint32_t stamp = scheduler->slice_count + 1;
  scheduler->slice_count += count;
  uint32_t load_depth = 0;
  for (uint32_t place = 0; place < count; place++) {
    const struct machine_node *node = &scheduler->graph.nodes[nodes[place]];
    scheduler->states[nodes[place]].slice = stamp + place;
    MACHINE_EACH_TIE (edge, node->predecessors) {
      uint32_t earlier = scheduler->states[edge->index].slice - stamp;
      if (earlier < place) {
        depths[place] =
            MAX(depths[place], depths[earlier] + (scheduler->graph.nodes[edge->index].length > 0));
      }
    }
    if (node->latency) {
      depths[place] = load_depth = MAX(load_depth, depths[place]);
    }
    for (unsigned file = 0; file < scheduler->graph.function->file_count; file++) {
      live[file] += node->latency ? 0 : node->born[file];
      if (node->born[file] && live[file] > (int32_t)scheduler->budgets[file]) {
        return;
      }
    }
  }
  for (uint32_t end = 1; end < count; end++) {
    uint32_t node = nodes[end];
    uint32_t depth = depths[end];
    uint32_t place = end;
    for (; place > 0 && depths[place - 1] > depth; place--) {
      nodes[place] = nodes[place - 1];
      depths[place] = depths[place - 1];
    }
    nodes[place] = node;
    depths[place] = depth;
  }
}

// `loads` ends with a node past the window of any other.
static void start_loads(struct scheduler *scheduler, const uint32_t *loads, uint32_t horizon) {
  uint32_t first = scheduler->listed_count;
  for (uint32_t end = scheduler->head + LOAD_WINDOW; *loads < end; loads++) {
    if (is_worth_trying(scheduler, &scheduler->states[*loads], horizon)) {
      start_early(scheduler, *loads, LARGEST_SLICE, horizon);
    }
  }
  // Each address is a chain that would stall, unless the next ones run between its steps.
  for (; first + 2 < scheduler->listed_count && scheduler->pace.latency > scheduler->pace.issue;
       first += LARGEST_BATCH) {
    interleave(scheduler, scheduler->order + first,
               MIN(scheduler->listed_count - first, (uint32_t)LARGEST_BATCH));
  }
}

static bool fits_within_a_node(const struct machine_node *node) {
  static const int32_t none[MACHINE_MOST_FILES];
  return !node->uses_passing_state && memcmp(node->excess, none, sizeof none) == 0;
}

static void fill_wait(struct scheduler *scheduler, uint32_t until, bool is_within_head) {
  bool is_short = until <= scheduler->now + scheduler->pace.latency;
  uint32_t end = MIN(scheduler->head + (is_short ? SHORT_FILLER_WINDOW : FILLER_WINDOW),
                     scheduler->graph.node_count);
  for (uint32_t index = scheduler->head + 1; index < end && scheduler->now < until; index++) {
    struct node_state *state = &scheduler->states[index];
    if (is_worth_trying(scheduler, state, scheduler->now) &&
        !scheduler->graph.nodes[index].latency &&
        (!is_within_head || fits_within_a_node(&scheduler->graph.nodes[index]))) {
      start_early(scheduler, index, 1, scheduler->now);
    }
  }
}

// What may go before a node and leaves the passing state alone may as well go inside it.
static void fill_within_head(struct scheduler *scheduler) {
  const struct machine_node *node = &scheduler->graph.nodes[scheduler->head];
  uint32_t first_filler = scheduler->listed_count;
  if (node->length < 2 || scheduler->pace.latency <= scheduler->pace.issue) {
    return;
  }
  fill_wait(scheduler, scheduler->now + scheduler->pace.latency - scheduler->pace.issue, true);
  if (scheduler->listed_count > first_filler) {
    VECTOR_PUSH(&scheduler->graph.function->context->scratch, &scheduler->openings,
                (struct opening){scheduler->head, scheduler->order[first_filler]});
  }
}

static void schedule_block(struct scheduler *scheduler) {
  const struct machine_dependences *graph = &scheduler->graph;
  struct arena *scratch = &graph->function->context->scratch;
  scheduler->states = ARENA_ARRAY(scratch, struct node_state, graph->node_count);
  scheduler->order = ARENA_ARRAY(scratch, uint32_t, graph->node_count);
  memcpy(scheduler->live, graph->live_in, sizeof scheduler->live);
  index_vector loads = {0};
  for (uint32_t index = 0; index < graph->node_count; index++) {
    if (graph->nodes[index].latency) {
      VECTOR_PUSH(scratch, &loads, index);
    }
  }
  VECTOR_PUSH(scratch, &loads, UINT32_MAX);
  for (const uint32_t *next_load = loads.items; scheduler->head < graph->node_count;) {
    uint32_t head = scheduler->head;
    while (*next_load < head) {
      next_load++;
    }
    start_loads(scheduler, next_load, scheduler->now + CLUSTER_CYCLES);
    uint32_t start = graph->nodes[head].length ? start_time(scheduler, head) : 0;
    if (scheduler->head == head && scheduler->now < start) {
      fill_wait(scheduler, start, false);
      scheduler->now = MAX(scheduler->now, start);
      start_loads(scheduler, next_load, scheduler->now + CLUSTER_CYCLES);
    }
    if (scheduler->head == head) {
      fill_within_head(scheduler);
      list_node(scheduler, head);
    }
  }
  machine_reorder(graph, scheduler->order);
  VECTOR_EACH (opening, &scheduler->openings) {
    struct machine_instruction *first = graph->nodes[opening->node].first;
    machine_remove(graph->block, first);
    machine_link(graph->block, graph->nodes[opening->first_filler].first, first);
  }
}

static bool has_load(const struct machine_block *block) {
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    if (instruction->latency) {
      return true;
    }
  }
  return false;
}

void machine_schedule(struct machine_function *function,
                      const uint32_t budgets[MACHINE_MOST_FILES]) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark start = arena_mark(scratch);
  uint32_t *range_of = ARENA_ARRAY(scratch, uint32_t, function->values.count);
  uint32_t roomy[MACHINE_MOST_FILES] = {0};
  for (unsigned file = 0; file < function->file_count; file++) {
    roomy[file] = machine_roomy_limit(budgets[file]);
  }
  struct machine_pace pace = function->pace;
  pace.issue = pace.issue ? pace.issue : DEFAULT_ISSUE_CYCLES;
  MACHINE_EACH_BLOCK (block, function) {
    if (block->first != block->last && (pace.latency > pace.issue || has_load(block))) {
      struct arena_mark mark = arena_mark(scratch);
      schedule_block(
          &(struct scheduler){.graph = machine_find_dependences(function, block, range_of),
                              .budgets = roomy,
                              .pace = pace});
      arena_rewind(scratch, mark);
    }
  }
  arena_rewind(scratch, start);
}
