// Condition codes and other passing state would chain nearly every instruction to the next. So
// the instructions from a write of one to its last read are a single node, and need no edges.
#include "backend/dependences.h"

// Two more kinds of lasting state, which only this file knows.
enum {
  EFFECTS = MACHINE_FIRST_PASSING_STATE, // written by each instruction that has an effect
  WALLS = EFFECTS << 1,                  // read by all, and written by those that nothing may pass
  STATE_COUNT = 7,
};

_Static_assert(WALLS == 1 << (STATE_COUNT - 1), "each state has a bit");

struct builder {
  struct machine_dependences graph;
  struct arena *scratch;
  uint32_t node;
  struct machine_range states[STATE_COUNT];
};

static void add_tie(struct builder *builder, struct machine_tie **list, uint32_t index,
                    bool carries_value) {
  struct machine_tie *tie = arena_allocate_uncleared(builder->scratch, sizeof *tie);
  *tie = (struct machine_tie){*list, index, carries_value};
  *list = tie;
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to, bool carries_value) {
  if (from < to) {
    add_tie(builder, &builder->graph.nodes[to].predecessors, from, carries_value);
    builder->graph.nodes[from].successor_count++;
  }
}

static void follow_readers(struct builder *builder, const struct machine_range *range,
                           uint32_t node) {
  MACHINE_EACH_TIE (reader, range->readers) {
    add_edge(builder, reader->index, node, false);
  }
}

static void note_read(struct builder *builder, struct machine_range *range) {
  if (range->writer) {
    add_edge(builder, range->writer - 1, builder->node, range->value != MACHINE_NO_VALUE);
  }
  add_tie(builder, &range->readers, builder->node, false);
}

static void note_write(struct builder *builder, struct machine_range *range) {
  if (range->writer) {
    add_edge(builder, range->writer - 1, builder->node, false);
  }
  follow_readers(builder, range, builder->node);
  range->readers = NULL;
  range->writer = builder->node + 1;
}

static struct machine_range *current_range(const struct builder *builder, uint32_t value) {
  const struct machine_dependences *graph = &builder->graph;
  uint32_t index = graph->range_of[value];
  return index < graph->range_count && graph->ranges[index].value == value ? &graph->ranges[index]
                                                                           : NULL;
}

static struct machine_range *begin_range(struct builder *builder, uint32_t value,
                                         uint32_t definer) {
  struct machine_dependences *graph = &builder->graph;
  graph->range_of[value] = graph->range_count;
  graph->ranges[graph->range_count] =
      (struct machine_range){.value = value,
                             .definer = definer,
                             .writer = definer,
                             .last_reader = definer,
                             .shape = machine_shape_of(graph->function, value)};
  return &graph->ranges[graph->range_count++];
}

static struct machine_range *read_value(struct builder *builder, uint32_t value) {
  struct machine_range *range = current_range(builder, value);
  range = range ? range : begin_range(builder, value, 0);
  if (range->last_reader != builder->node + 1) {
    range->last_reader = builder->node + 1;
    range->reader_count++;
    add_tie(builder, &builder->graph.nodes[builder->node].reads, builder->graph.range_of[value],
            false);
    note_read(builder, range);
  }
  return range;
}

// A variable's next value can take its place only if the old one is dead by then.
static void keep_copy_free(struct builder *builder, const struct machine_instruction *copy,
                           const struct machine_range *old) {
  const struct machine_range *source = current_range(builder, copy->sources[0].value);
  if (source->ends && source->definer) {
    follow_readers(builder, old, source->definer - 1);
  }
}

static void add_operands(struct builder *builder, const struct machine_instruction *instruction) {
  for (uint32_t index = machine_operand_count(instruction); index-- > 0;) {
    const struct machine_operand *operand = &instruction->results[index];
    if (operand->value == MACHINE_NO_VALUE) {
      continue;
    }
    bool reads = machine_reads_operand(instruction, index);
    struct machine_range *range =
        reads ? read_value(builder, operand->value) : current_range(builder, operand->value);
    if (range && index < instruction->result_count) {
      if (instruction->opcode == MACHINE_COPY) {
        keep_copy_free(builder, instruction, range);
      }
      note_write(builder, range);
    }
    range = reads ? range : begin_range(builder, operand->value, builder->node + 1);
    range->ends |= operand->flags & MACHINE_DIES;
  }
}

static void add_states(struct builder *builder, const struct machine_instruction *instruction) {
  bool has_effect = (instruction->flags & MACHINE_EFFECT) ||
                    (instruction->writes & MACHINE_LASTING_STATE) ||
                    (!instruction->result_count && !instruction->writes);
  unsigned writes = (instruction->writes & MACHINE_LASTING_STATE) | (has_effect ? EFFECTS : 0) |
                    (machine_is_wall(instruction) ? WALLS : 0);
  unsigned reads = instruction->reads & MACHINE_LASTING_STATE;
  reads = (reads & ~(MACHINE_ACTIVE_LANES | MACHINE_MODE)) | WALLS;
  for (unsigned states = reads | writes; states; states &= states - 1) {
    unsigned state = __builtin_ctz(states);
    (writes >> state & 1 ? note_write : note_read)(builder, &builder->states[state]);
  }
}

static void add_node(struct builder *builder) {
  struct machine_node *node = &builder->graph.nodes[builder->node];
  for (const struct machine_instruction *instruction = node->first; instruction != node->last->next;
       instruction = instruction->next) {
    add_operands(builder, instruction);
    add_states(builder, instruction);
    node->length += instruction->opcode > MACHINE_UNDEFINED;
    node->uses_passing_state |= (instruction->reads | instruction->writes) & ~MACHINE_LASTING_STATE;
    node->latency = MAX(node->latency, instruction->latency);
    for (unsigned file = 0; file < builder->graph.function->file_count; file++) {
      node->demand[file] = MAX(node->demand[file], instruction->demand[file]);
    }
  }
}

// A split stays with the tuple's maker: it is free, and does not wait for a load.
static void cut_into_nodes(struct builder *builder) {
  struct machine_dependences *graph = &builder->graph;
  uint32_t count = 0;
  uint32_t operand_count = 0;
  MACHINE_EACH_INSTRUCTION (instruction, graph->block) {
    count++;
    operand_count += machine_operand_count(instruction);
  }
  graph->ranges = arena_allocate_uncleared(builder->scratch, operand_count * sizeof *graph->ranges);
  graph->nodes = ARENA_ARRAY(builder->scratch, struct machine_node, count) + count;
  unsigned passing = 0;
  MACHINE_EACH_INSTRUCTION_BACKWARD (instruction, graph->block) {
    const struct machine_instruction *next = instruction->next;
    bool is_split = next && next->opcode == MACHINE_SPLIT && instruction->result_count &&
                    next->sources[0].value == instruction->results[0].value;
    if (!passing && !is_split) {
      graph->node_count++;
      (--graph->nodes)->last = instruction;
    }
    graph->nodes->first = instruction;
    passing = ((passing & ~instruction->writes) | instruction->reads) & ~MACHINE_LASTING_STATE;
  }
}

// What only passes through the block shows in the instructions' demand.
static void weigh_file(struct machine_dependences *graph, unsigned file) {
  int32_t live = 0;
  int32_t entering = INT32_MAX;
  for (uint32_t index = 0; index < graph->node_count; index++) {
    struct machine_node *node = &graph->nodes[index];
    int32_t change = node->born[file];
    MACHINE_EACH_TIE (read, node->reads) {
      const struct machine_range *range = &graph->ranges[read->index];
      if (range->shape.file == file && range->ends && range->last_reader == index + 1) {
        change -= range->shape.size;
      }
    }
    node->excess[file] = node->demand[file] - live - MAX(change, 0);
    entering = MIN(entering, node->excess[file]);
    live += change;
  }
  for (uint32_t index = 0; index < graph->node_count; index++) {
    graph->nodes[index].excess[file] -= entering;
  }
  graph->live_in[file] = entering;
  graph->live_out[file] = entering + live;
}

struct machine_dependences machine_find_dependences(const struct machine_function *function,
                                                    struct machine_block *block,
                                                    uint32_t *range_of) {
  struct builder builder = {.graph = {.function = function, .block = block},
                            .scratch = &function->context->scratch};
  struct machine_dependences *graph = &builder.graph;
  graph->range_of = range_of;
  cut_into_nodes(&builder);
  for (; builder.node < graph->node_count; builder.node++) {
    add_node(&builder);
  }
  for (uint32_t index = 0; index < graph->range_count; index++) {
    const struct machine_range *range = &graph->ranges[index];
    if (range->definer && (range->reader_count || !range->ends)) {
      graph->nodes[range->definer - 1].born[range->shape.file] += range->shape.size;
    }
  }
  for (unsigned file = 0; file < function->file_count; file++) {
    weigh_file(graph, file);
  }
  return *graph;
}

void machine_reorder(const struct machine_dependences *graph, const uint32_t *order) {
  struct machine_instruction **link = &graph->block->first;
  struct machine_instruction *last = NULL;
  for (uint32_t place = 0; place < graph->node_count; place++) {
    const struct machine_node *node = &graph->nodes[order[place]];
    *link = node->first;
    node->first->previous = last;
    last = node->last;
    link = &last->next;
  }
  *link = NULL;
  graph->block->last = last;
}
