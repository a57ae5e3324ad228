// Reorders the blocks that need the most registers, so that they need fewer. It lists a block from
// the bottom up, and always takes the instruction that leaves the least alive. That is only a good
// guess, so it tries two ways to break ties, and keeps the source's order unless one is better.
#include "backend/dependences.h"

#include <stdlib.h>

enum {
  MOST_CANDIDATES = 48,
  // A unit of the file that is being relieved, against one of another.
  RELIEVED_WEIGHT = 4,
};

enum tie_break { FOLLOW_SOURCE, FINISH_EXPRESSION, TIE_BREAK_COUNT };

struct lister {
  const struct machine_dependences *graph;
  unsigned file;
  uint32_t *waiting; // by node: successors that are not listed yet
  bool *is_live;     // by range
  uint32_t *ready;
  uint32_t ready_count;
  int32_t live[MACHINE_MOST_FILES];
  int32_t peak[MACHINE_MOST_FILES];
};

static int32_t weight_of(const struct lister *lister, unsigned file) {
  return file == lister->file ? RELIEVED_WEIGHT : 1;
}

static int32_t growth_of(const struct lister *lister, const struct machine_node *node) {
  int32_t growth = 0;
  for (unsigned file = 0; file < lister->graph->function->file_count; file++) {
    growth -= node->born[file] * weight_of(lister, file);
  }
  MACHINE_EACH_TIE (read, node->reads) {
    struct machine_shape shape = lister->graph->ranges[read->index].shape;
    growth += lister->is_live[read->index] ? 0 : shape.size * weight_of(lister, shape.file);
  }
  return growth;
}

static uint32_t take_best(struct lister *lister, enum tie_break tie_break) {
  uint32_t *end = lister->ready + lister->ready_count;
  uint32_t *best = end - 1;
  int32_t least = INT32_MAX;
  for (uint32_t *place = end; place-- > end - MIN(lister->ready_count, MOST_CANDIDATES);) {
    int32_t growth = growth_of(lister, &lister->graph->nodes[*place]);
    if (growth < least || (growth == least && tie_break == FOLLOW_SOURCE && *place > *best)) {
      least = growth;
      best = place;
    }
  }
  uint32_t node = *best;
  memmove(best, best + 1, (end - best - 1) * sizeof *best);
  lister->ready_count--;
  return node;
}

static void list_node(struct lister *lister, const struct machine_node *node) {
  int32_t change[MACHINE_MOST_FILES] = {0};
  MACHINE_EACH_TIE (read, node->reads) {
    struct machine_shape shape = lister->graph->ranges[read->index].shape;
    change[shape.file] += lister->is_live[read->index] ? 0 : shape.size;
    lister->is_live[read->index] = true;
  }
  for (unsigned file = 0; file < lister->graph->function->file_count; file++) {
    change[file] -= node->born[file];
    lister->peak[file] =
        MAX(lister->peak[file], lister->live[file] + MAX(change[file], 0) + node->excess[file]);
    lister->live[file] += change[file];
  }
  MACHINE_EACH_TIE (edge, node->predecessors) {
    if (--lister->waiting[edge->index] == 0) {
      lister->ready[lister->ready_count++] = edge->index;
    }
  }
}

// Returns NULL once the demand in a file goes past its bound. Otherwise it lowers the bound of the
// relieved file to what the order needs.
static const uint32_t *find_order(const struct machine_dependences *graph, unsigned file,
                                  enum tie_break tie_break, int32_t *bounds) {
  struct arena *scratch = &graph->function->context->scratch;
  uint32_t *order = ARENA_ARRAY(scratch, uint32_t, graph->node_count);
  struct lister lister = {.graph = graph,
                          .file = file,
                          .waiting = ARENA_ARRAY(scratch, uint32_t, graph->node_count),
                          .is_live = ARENA_ARRAY(scratch, bool, graph->range_count),
                          .ready = ARENA_ARRAY(scratch, uint32_t, graph->node_count)};
  memcpy(lister.live, graph->live_out, sizeof lister.live);
  for (uint32_t index = 0; index < graph->range_count; index++) {
    lister.is_live[index] = !graph->ranges[index].ends;
  }
  for (uint32_t index = 0; index < graph->node_count; index++) {
    lister.waiting[index] = graph->nodes[index].successor_count;
    if (!lister.waiting[index]) {
      lister.ready[lister.ready_count++] = index;
    }
  }
  for (uint32_t place = graph->node_count; place-- > 0;) {
    order[place] = take_best(&lister, tie_break);
    list_node(&lister, &graph->nodes[order[place]]);
    for (unsigned other = 0; other < graph->function->file_count; other++) {
      if (lister.peak[other] > bounds[other] - (other == file)) {
        return NULL;
      }
    }
  }
  bounds[file] = lister.peak[file];
  return order;
}

struct crowded_block {
  struct machine_block *block;
  int32_t peak[MACHINE_MOST_FILES];
  int32_t demand; // in the relieved file
};

// Returns the block's new demand.
static int32_t relieve(const struct machine_function *function, const struct crowded_block *crowded,
                       unsigned file, const int32_t *goals, uint32_t *range_of) {
  struct arena_mark mark = arena_mark(&function->context->scratch);
  struct machine_dependences graph = machine_find_dependences(function, crowded->block, range_of);
  int32_t bounds[MACHINE_MOST_FILES] = {0};
  for (unsigned other = 0; other < function->file_count; other++) {
    bounds[other] = MAX(goals[other], crowded->peak[other]);
  }
  for (enum tie_break tie_break = 0; tie_break < TIE_BREAK_COUNT && bounds[file] > goals[file];
       tie_break++) {
    const uint32_t *order = find_order(&graph, file, tie_break, bounds);
    if (order) {
      machine_reorder(&graph, order);
    }
  }
  arena_rewind(&function->context->scratch, mark);
  return bounds[file];
}

static int compare_demand(const void *left, const void *right) {
  const struct crowded_block *first = left;
  const struct crowded_block *second = right;
  return first->demand != second->demand ? second->demand - first->demand
                                         : (int)(first->block->index - second->block->index);
}

bool machine_lower_demand(struct machine_function *function, unsigned file,
                          const uint32_t goals[MACHINE_MOST_FILES], uint32_t limit) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  int32_t reachable[MACHINE_MOST_FILES] = {0};
  for (unsigned other = 0; other < function->file_count; other++) {
    reachable[other] = (int32_t)goals[other];
  }
  struct crowded_block *blocks = ARENA_ARRAY(scratch, struct crowded_block, function->blocks.count);
  uint32_t count = 0;
  MACHINE_EACH_BLOCK (block, function) {
    struct crowded_block crowded = {.block = block};
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      for (unsigned other = 0; other < function->file_count; other++) {
        crowded.peak[other] = MAX(crowded.peak[other], instruction->demand[other]);
      }
    }
    crowded.demand = crowded.peak[file];
    blocks[count] = crowded;
    count += crowded.demand > reachable[file];
  }
  qsort(blocks, count, sizeof *blocks, compare_demand);

  // No block gains by going below what another needs, unless both would spill.
  uint32_t *range_of = ARENA_ARRAY(scratch, uint32_t, count ? function->values.count : 0);
  bool has_changed = false;
  for (uint32_t index = 0; index < count && blocks[index].demand > reachable[file]; index++) {
    int32_t demand = relieve(function, &blocks[index], file, reachable, range_of);
    has_changed |= demand < blocks[index].demand;
    reachable[file] = MAX(reachable[file], MIN(demand, (int32_t)limit));
  }
  arena_rewind(scratch, mark);
  return has_changed;
}
