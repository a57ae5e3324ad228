// Machine IR: a target's instructions on virtual registers, in a form that the shared passes can
// work on with no knowledge of the target.
//
// It is conventional SSA. A value has one definition, unless it is a variable: a phi is a variable
// that each incoming edge copies to, and so is a value that is built or changed in place. The
// spiller and the assigner split live ranges freely, so a variable costs no more than a phi would.
//
// Blocks are in two graphs. The linear one is the path of the hardware thread (ir/uniformity.h),
// and the logical one is the path of a lane. Each register file lives in one of them.
#ifndef BACKEND_MACHINE_H
#define BACKEND_MACHINE_H

#include "ir/ir.h"

enum machine_graph { MACHINE_LINEAR, MACHINE_LOGICAL, MACHINE_GRAPH_COUNT };

enum { MACHINE_MOST_FILES = 4, MACHINE_MOST_UNITS = 1024 };

// A file is a row of units, such as dwords or whole registers. No two files share a register.
struct machine_file {
  const char *name;
  // MACHINE_LINEAR: the target's moves, spills and reloads take all of a unit, whichever lanes are
  // active. Such a file may hold any layout: uniform values, lane masks, or lanes at any stride.
  // MACHINE_LOGICAL: they take the active lanes only, and so does every other write, with each
  // lane always in the same place. The two sides of a branch can then share registers.
  enum machine_graph graph;
  uint8_t widest_move; // in units, a power of two
  // Memory instructions go on reading their sources after they issue, and a write has to wait.
  bool is_read_late;
  bool reloads_slowly; // and the thread goes on meanwhile
};

// In units of its file. The size is a multiple of the alignment, which is a power of two.
struct machine_shape {
  uint8_t file;
  uint8_t size;
  uint8_t alignment;
};

struct machine_value {
  struct machine_shape shape;
  bool is_variable;
  struct machine_instruction *definition; // the latest one that was emitted
};

enum machine_operand_flag {
  // A result that keeps some of what its variable held: other lanes, other parts, or an addend.
  // To tie a result to a source, copy the source to a variable and update that.
  MACHINE_UPDATES = 1 << 0,
  // A result that shares no unit with any source. Others may overlap a dying source in any way.
  MACHINE_EARLY_CLOBBER = 1 << 1,
  // At unit `assigned`, which the instruction counts as clobbering. Either all its operands in a
  // file are fixed and whole, or none is: this is for entries, calls and returns.
  MACHINE_FIXED = 1 << 2,
  // Set by liveness: the last use of a source, or a result that nothing uses.
  MACHINE_DIES = 1 << 3,
  // A source whose place the first result takes if it can, which makes the instruction cheaper.
  MACHINE_PREFERRED = 1 << 4,
};

enum { MACHINE_NO_VALUE = 0 };

struct machine_operand {
  uint32_t value;    // MACHINE_NO_VALUE for an immediate or a register outside the files
  uint16_t assigned; // after allocation: the first unit, with `part` added in
  uint8_t part;      // the first unit that is accessed; all of the value stays live
  uint8_t size;      // units accessed; machine_emit makes 0 into the rest of the value
  uint8_t flags;
  // The rest is the target's own.
  uint8_t kind;
  uint16_t modifiers;
  uint32_t immediate;
};

enum machine_opcode {
  // Copies within one file, of values only. They are free when a source dies there and its
  // place suits, which the assigner aims for. None is left after allocation.
  MACHINE_COPY,      // result = source
  MACHINE_COLLECT,   // result = the sources side by side
  MACHINE_SPLIT,     // the results side by side = source; split a tuple right after it is made
  MACHINE_UNDEFINED, // result = anything

  // Made by allocation, for the target to emit: `size` units at `assigned`, both in `file` (held
  // in each operand's `kind`), of which a move's two are aligned to its size. They must change no
  // `state`, since they may land between any two instructions, and may use only registers that
  // the target keeps out of the files.
  MACHINE_MOVE,   // result = source
  MACHINE_SWAP,   // exchanges its two results, of one unit each
  MACHINE_SPILL,  // units from slot details.words[0] on = source
  MACHINE_RELOAD, // result = units from slot details.words[0] on

  MACHINE_FIRST_TARGET_OPCODE,
};

enum machine_flag {
  // Stays when its results are unused. So does any instruction that has no result and no `writes`,
  // or that writes lasting state.
  MACHINE_EFFECT = 1 << 0,
  // Last in its block, with no result. In a block with one successor, it has no value as a source.
  MACHINE_TERMINATOR = 1 << 1,
  // Makes its one result from no value and writes no state, so it may be repeated in place of a
  // reload. In a linear file it must write all lanes.
  MACHINE_REMATERIALIZABLE = 1 << 2,
  // Writes the active lanes of its one result and leaves the others, so it can stand in for a merge
  // of that result into a variable.
  MACHINE_WRITES_ACTIVE_LANES = 1 << 3,
  // Moves the active lanes of its one source into the variable that it updates.
  MACHINE_MERGE = 1 << 4,
};

// What instructions read and write besides values. Only order is kept: the scheduler never moves
// an instruction across one that writes what it reads or writes, or that reads what it writes.
enum machine_state {
  // Lasting state.
  MACHINE_GLOBAL_MEMORY = 1 << 0,
  MACHINE_LOCAL_MEMORY = 1 << 1,
  MACHINE_PRIVATE_MEMORY = 1 << 2,
  MACHINE_ALL_MEMORY = MACHINE_GLOBAL_MEMORY | MACHINE_LOCAL_MEMORY | MACHINE_PRIVATE_MEMORY,
  MACHINE_ACTIVE_LANES = 1 << 3,
  MACHINE_MODE = 1 << 4,
  // The target names the bits from here on: condition codes, accumulators and the like, which
  // carry something from an instruction to a later one in the same block.
  MACHINE_FIRST_PASSING_STATE = 1 << 5,
  MACHINE_LASTING_STATE = MACHINE_FIRST_PASSING_STATE - 1,
};

struct machine_instruction {
  uint16_t opcode; // a machine_opcode, or the target's own plus MACHINE_FIRST_TARGET_OPCODE
  uint16_t flags;
  uint16_t reads;
  uint16_t writes;
  uint16_t latency; // in cycles, of a load that is worth starting early; otherwise 0
  uint16_t result_count;
  uint16_t source_count;
  // No value stays in the units below this across a call. It may be raised until the file is
  // allocated, such as to what the callee turned out to use. A call has only fixed operands.
  uint16_t clobbered[MACHINE_MOST_FILES];
  uint16_t demand[MACHINE_MOST_FILES]; // units in use here, set by machine_measure_demand
  struct location location;
  struct machine_operand *results; // once emitted, the sources follow them in the same array
  struct machine_operand *sources;
  union {
    uint64_t words[2];
    const void *pointer;
  } details; // the target's own
  struct machine_instruction *previous;
  struct machine_instruction *next;
};

typedef VECTOR(struct machine_block *) machine_block_vector;

struct machine_edges {
  machine_block_vector predecessors;
  struct machine_block *successors[2];
};

struct machine_loop {
  const struct machine_loop *parent;
  uint32_t start; // block indices
  uint32_t end;
};

// There is no jump instruction. After a block's last instruction, the thread goes to its first
// linear successor, and the emitter adds a jump if that is not the next block. The terminator of
// a block with two is a branch to the second. No edge is critical, until machine_finish_layout.
struct machine_block {
  uint32_t index;
  struct machine_instruction *first;
  struct machine_instruction *last;
  struct machine_edges edges[MACHINE_GRAPH_COUNT];
  const struct machine_loop *loop;
  const struct ir_block *source; // the block that it runs, heads or leaves
  struct machine_join *join;     // of a join's head
  bool is_edge;                  // it only holds the moves for one linear edge
};

// In cycles, of an ordinary instruction. Zeros are for hardware on which only loads cause waits.
struct machine_pace {
  uint16_t issue;
  uint16_t latency; // from its start
};

struct machine_function {
  struct context *context;
  const struct machine_file *files;
  uint32_t file_count;
  struct machine_pace pace;            // for the target to set before machine_schedule
  VECTOR(struct machine_value) values; // the first stands for MACHINE_NO_VALUE
  machine_block_vector blocks;         // every edge goes forward, except back to a loop's start
};

#define MACHINE_EACH_BLOCK(block, function)                                                        \
  for (struct machine_block * (block) = machine_block_at(function, 0); (block);                    \
       (block) = machine_block_at(function, (block)->index + 1))

// The body may remove the instruction, or insert next to it; what it inserts is not visited.
#define MACHINE_EACH_INSTRUCTION(instruction, block)                                               \
  for (struct machine_instruction * (instruction) = (block)->first, *instruction##_next;           \
       (instruction) &&                                                                            \
       (instruction##_next = (instruction)->next, arena_prefetch(instruction, 1), true);           \
       (instruction) = instruction##_next)

#define MACHINE_EACH_INSTRUCTION_BACKWARD(instruction, block)                                      \
  for (struct machine_instruction * (instruction) = (block)->last, *instruction##_next;            \
       (instruction) &&                                                                            \
       (instruction##_next = (instruction)->previous, arena_prefetch(instruction, -1), true);      \
       (instruction) = instruction##_next)

static inline struct machine_block *machine_block_at(const struct machine_function *function,
                                                     uint32_t index) {
  return index < function->blocks.count ? function->blocks.items[index] : NULL;
}

static inline struct machine_shape machine_shape_of(const struct machine_function *function,
                                                    uint32_t value) {
  return function->values.items[value].shape;
}

static inline bool machine_is_in_file(const struct machine_function *function,
                                      const struct machine_operand *operand, unsigned file) {
  return operand->value != MACHINE_NO_VALUE &&
         machine_shape_of(function, operand->value).file == file;
}

// Results and sources together, from instruction->results on.
static inline uint32_t machine_operand_count(const struct machine_instruction *instruction) {
  return instruction->result_count + instruction->source_count;
}

// Whether operand `index`, counting from the results on, needs its value's earlier contents.
static inline bool machine_reads_operand(const struct machine_instruction *instruction,
                                         uint32_t index) {
  return index >= instruction->result_count ||
         (instruction->results[index].flags & MACHINE_UPDATES);
}

struct machine_function *machine_create_function(struct context *context,
                                                 const struct machine_file *files,
                                                 uint32_t file_count);
uint32_t machine_new_value(struct machine_function *function, struct machine_shape shape);
// A variable may be unset on a path that skips its first definition in block order. One that
// carries something around a loop needs a definition before the loop, if only MACHINE_UNDEFINED.
uint32_t machine_new_variable(struct machine_function *function, struct machine_shape shape);
// Or a register that is no value's.
bool machine_sets_variable(const struct machine_function *function,
                           const struct machine_instruction *instruction);

// Where instructions go.
struct machine_cursor {
  struct machine_function *function;
  struct machine_block *block;
  struct machine_instruction *next; // NULL to append
  struct location location;
};

// The operand fields of a model for machine_emit.
#define MACHINE_OPERANDS(...) ((struct machine_operand[]){__VA_ARGS__})
#define MACHINE_RESULTS(...)                                                                       \
  .results = MACHINE_OPERANDS(__VA_ARGS__),                                                        \
  .result_count = ARRAY_LENGTH(MACHINE_OPERANDS(__VA_ARGS__))
#define MACHINE_SOURCES(...)                                                                       \
  .sources = MACHINE_OPERANDS(__VA_ARGS__),                                                        \
  .source_count = ARRAY_LENGTH(MACHINE_OPERANDS(__VA_ARGS__))

// Inserts a copy of `model`, at the cursor's source location.
struct machine_instruction *machine_emit(struct machine_cursor *cursor,
                                         const struct machine_instruction *model);
void machine_emit_copy(struct machine_cursor *cursor, uint32_t result, uint32_t source);
void machine_emit_undefined(struct machine_cursor *cursor, uint32_t result);

void machine_link(struct machine_block *block, struct machine_instruction *next,
                  struct machine_instruction *instruction);
void machine_remove(struct machine_block *block, struct machine_instruction *instruction);
// Before the block's terminator, if it has one.
struct machine_cursor machine_cursor_at_end(struct machine_function *function,
                                            struct machine_block *block);
// At the end of the block that enters the loop.
struct machine_cursor machine_cursor_before_loop(struct machine_function *function,
                                                 const struct machine_loop *loop);

// Whether no instruction may be moved past this one.
bool machine_is_wall(const struct machine_instruction *instruction);
bool machine_mentions(const struct machine_instruction *instruction, uint32_t value);

#endif
