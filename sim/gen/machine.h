// The state of a hardware thread, and the operations that a kernel is decoded into.
//
// Every register lies in one array of bytes, so an operand is resolved once into an offset and
// steps. Each instruction becomes one operation, whose function runs it and returns the next.
#ifndef SIM_GEN_MACHINE_H
#define SIM_GEN_MACHINE_H

#include "isa/gen/hazards.h"
#include "isa/gen/message.h"
#include "object/gen7.h"
#include "sim/gen/core.h"
#include "sim/vectorize.h"
#include "support/bits.h"
#include "support/rounding.h"

enum {
  SIM_GEN_LANES = 32,
  SIM_GEN_ROW_SIZE = SIM_GEN_LANES * sizeof(uint64_t), // a value for every lane
  SIM_GEN_MACRO_LANES = 8,
  SIM_GEN_SURFACE_COUNT = 256,
  SIM_GEN_SAMPLER_COUNT = 16,
  SIM_GEN_SMALLEST_SCRATCH = 1024,
  SIM_GEN7_LOCAL_INDEX = 3, // where the work-group's local memory starts, in units of 4 KiB
};

// Where each register starts in sim_gen_machine's `registers`.
enum {
  SIM_GEN_GENERAL_SIZE = GEN_REGISTER_COUNT * GEN_REGISTER_SIZE,
  SIM_GEN_ADDRESS = SIM_GEN_GENERAL_SIZE,
  SIM_GEN_FLAGS = SIM_GEN_ADDRESS + GEN_REGISTER_SIZE,
  SIM_GEN_STATE = SIM_GEN_FLAGS + GEN_REGISTER_SIZE,
  SIM_GEN_CONTROL = SIM_GEN_STATE + GEN_REGISTER_SIZE,
  SIM_GEN_NOTIFICATION = SIM_GEN_CONTROL + GEN_REGISTER_SIZE,
  SIM_GEN_CHANNEL_ENABLE = SIM_GEN_NOTIFICATION + GEN_REGISTER_SIZE,
  SIM_GEN_IP = SIM_GEN_CHANNEL_ENABLE + GEN_REGISTER_SIZE,
  SIM_GEN_TIMESTAMP = SIM_GEN_IP + GEN_REGISTER_SIZE,
  // Each element of acc0 and acc1 has 8 bytes, since integers keep more bits than their type.
  SIM_GEN_ACCUMULATOR = SIM_GEN_TIMESTAMP + GEN_REGISTER_SIZE,
  SIM_GEN_VISIBLE_SIZE = SIM_GEN_ACCUMULATOR + SIM_GEN_ROW_SIZE,
  // Our own: a row for each source that has to be gathered, one for a result to be scattered or
  // dropped, and room for whole vectors to be read past the end.
  SIM_GEN_GATHERED = SIM_GEN_VISIBLE_SIZE,
  SIM_GEN_RESULT = SIM_GEN_GATHERED + 3 * SIM_GEN_ROW_SIZE,
  SIM_GEN_REGISTERS_SIZE = SIM_GEN_RESULT + 2 * SIM_GEN_ROW_SIZE,
};

// Memory that 32-bit offsets address: a bound buffer, local memory or scratch.
struct sim_gen_surface {
  uint8_t *bytes;
  uint64_t start; // the address of the first byte
  uint64_t size;
  bool is_writable;
  const char *name; // NULL if nothing is bound
};

struct sim_gen_launch {
  struct sim_gen_surface surfaces[SIM_GEN_SURFACE_COUNT];
  const struct sim_image *images[SIM_GEN_SURFACE_COUNT];
  const struct sim_sampler *samplers[SIM_GEN_SAMPLER_COUNT];
  const struct sim_region *private_memory; // NULL if the kernel has none
  uint32_t scratch_size;                   // for each thread

  // Gen7 only.
  VECTOR(struct sim_gen_surface) constants; // the parts of GEN7_CONSTANT_SURFACE, in order
  uint32_t *narrow_values;                  // by argument: what the payload holds for a buffer
};

struct sim_gen_machine {
  alignas(64) uint8_t registers[SIM_GEN_REGISTERS_SIZE];
  uint32_t enabled;    // the channels that are at the running instruction
  uint32_t dispatched; // those that have a work-item
  uint32_t call_mask;  // those that are inside the running subroutine
  uint32_t *waiting;   // by an operation's `meeting`: the channels that go on from there
  struct sim_thread *thread;
  const struct sim_gen_code *code;
  const struct sim_gen_launch *launch;
  const struct sim_gen_operation *resume; // where the next turn starts
  enum sim_stop stop;
  bool has_signalled_barrier;
  struct gen_hazard_board scoreboard;

  struct sim_gen_surface scratch;
  struct sim_gen_surface private_memory;
  uint8_t overhangs[SIM_GEN_LANES][4 * sizeof(uint32_t)]; // what lanes read across a buffer's end
  // What mme0 to mme7 add to the exponent of a macro instruction's operand.
  int16_t macro_exponents[GEN_NO_MACRO + 1][SIM_GEN_MACRO_LANES];

  // The registers at the start, which change only with the size of the work-group.
  uint32_t initial_group_size[3];
  uint8_t initial_registers[SIM_GEN_VISIBLE_SIZE];
};

// Lane l is at offset + (l >> width_shift) * row_step + (l % width) * step.
struct sim_gen_region {
  uint16_t offset;
  uint16_t row_step;
  uint8_t step;
  uint8_t width_shift;
};

struct sim_gen_operation;

// Returns NULL when the thread stops, having set `stop` and `resume`.
typedef const struct sim_gen_operation *sim_gen_handler(struct sim_gen_machine *machine,
                                                        const struct sim_gen_operation *operation);
// These move up to 16 lanes between an operand and one of our own rows.
typedef void sim_gen_gatherer(uint8_t *registers, const struct sim_gen_region *region, unsigned row,
                              unsigned lane_count);
typedef void sim_gen_scatterer(uint8_t *registers, const struct sim_gen_region *region,
                               uint32_t mask);

// A source as the fast handlers see it: one value or packed lanes, of the width that they work in.
// Each is ((bits & kept) ^ flipped) + added, which gives a constant, a narrow scalar or a modifier.
struct sim_gen_input {
  uint64_t kept;
  uint64_t flipped;
  uint64_t added;
  uint16_t offset;
  bool is_scalar;
  bool is_modified;
};

struct sim_gen_arithmetic {
  // For the fast handlers.
  uint16_t result_offset;
  uint16_t accumulator_offset;
  uint16_t mode_mask; // they need these bits of cr0
  uint16_t mode;      // to be so
  bool can_flush;     // or all clear, which flushes denormals
  bool saturates;     // a float
  bool sets_flag;     // where the result is not zero,
  bool inverts_flag;  // or where it is
  struct sim_gen_input inputs[3];
  // Around a fast handler, for operands that are not packed.
  sim_gen_handler *kernel;
  sim_gen_gatherer *gatherers[3];
  sim_gen_scatterer *scatterer;

  struct sim_gen_region destination;
  struct sim_gen_region sources[3];
};

struct sim_gen_branch {
  const struct sim_gen_operation *jump;
  const struct sim_gen_operation *rejoin; // where the channels that leave go on
};

// Offsets are in sim_gen_machine's `registers`.
struct sim_gen_send {
  struct gen_message message;
  struct gen_message_lengths lengths;
  uint16_t payloads[2];
  uint16_t payload_sizes[2];
  uint16_t response;
  bool drops_response;
  bool needs_copy; // the payload is cut inside one of its parts, or the response overwrites it
};

struct sim_gen_operation {
  sim_gen_handler *run;
  const struct gen_instruction *instruction;
  uint32_t offset;  // in the code
  uint32_t meeting; // not 0 where channels may be waiting
  uint32_t lanes;   // a bit for each lane of the execution size
  uint32_t forced;  // the same under NoMask, else 0
  uint8_t lane_count;
  uint8_t first_channel;
  uint8_t flag_shift; // of lane 0 in f0 and f1 together
  uint8_t cycles;
  enum gen_predicate predicate;
  bool inverts_predicate;
  bool is_masked_by_predicate;
  union {
    struct sim_gen_arithmetic arithmetic;
    struct sim_gen_branch branch;
    struct sim_gen_send send;
  };
};

struct sim_gen_code {
  const struct target *target;
  struct sim_gen_operation *operations; // the last one faults
  const struct gen_code *listing;       // an instruction for each operation
  const struct gen_hazard_footprint *footprints;
  uint32_t meeting_count;
  bool is_gen7;
  bool checks_marks; // as threads run
};

// What Intel's runtime does before and after a launch.
void sim_gen_prepare(struct context *context, struct sim_dispatch *dispatch);
void sim_gen_read_printf_buffer(struct context *context, const struct sim_dispatch *dispatch,
                                struct text *output);

struct sim_gen_surface sim_gen_buffer_surface(const struct sim_dispatch *dispatch, uint64_t address,
                                              uint64_t size);

// What Beignet's runtime does instead.
void sim_gen7_prepare(struct context *context, struct sim_dispatch *dispatch,
                      struct sim_gen_launch *launch);
uint32_t sim_gen7_thread_id(const struct sim_gen_machine *machine);
void sim_gen7_create_private_memory(struct sim_gen_machine *machine);
void sim_gen7_load_payload(const struct sim_gen_machine *machine, uint8_t *payload);
// The buffer that an offset in the constant surface is in or near.
const struct sim_gen_surface *sim_gen7_constants_at(const struct sim_gen_launch *launch,
                                                    uint32_t offset);

// Decoding. Each sim_gen_plan_* sets an operation's handler and its own member of the union, and
// returns NULL or why the instruction cannot run.
const void *sim_gen_decode(struct context *context, const struct sim_program *program,
                           const struct object_kernel *kernel);
struct sim_gen_operation sim_gen_describe(const struct gen_instruction *instruction,
                                          uint32_t offset);
const char *sim_gen_plan_arithmetic(struct sim_gen_operation *operation);
const char *sim_gen_plan_branch(struct sim_gen_code *code, struct sim_gen_operation *operation);
const char *sim_gen_plan_send(const struct target *target, struct sim_gen_operation *operation);
// Replaces the handler of a planned arithmetic operation where there is a faster one.
void sim_gen_speed_up(struct sim_gen_operation *operation);
// Gen7: returns NULL, or why the instruction cannot run.
const char *sim_gen7_rewrite(struct gen_instruction *instruction);
// Gen7: the handler that a planned arithmetic instruction must have, or NULL for the usual ones.
sim_gen_handler *sim_gen7_handler(const struct gen_instruction *instruction);

// Runs any arithmetic instruction, lane by lane. It defines what the fast handlers must do.
sim_gen_handler sim_gen_run_lanes;
sim_gen_handler sim_gen_run_move; // the same for a mov of integers, or of a float to its own type
sim_gen_handler sim_gen_run_nop;
sim_gen_handler sim_gen_run_wait;

// Gen12: waits as the operation's mark says, faults if that is not enough, and records the
// operation.
void sim_gen_issue(struct sim_gen_machine *machine, const struct sim_gen_operation *operation);

// For a handler to return: the whole thread goes on at a code offset.
const struct sim_gen_operation *sim_gen_jump_to(struct sim_gen_machine *machine, int64_t offset);

static inline uint64_t sim_gen_load(const uint8_t *bytes, unsigned size) {
  uint64_t value = 0;
  switch (size) {
  case 1:
    return *bytes;
  case 2:
    memcpy(&value, bytes, 2);
    return value;
  case 4:
    memcpy(&value, bytes, 4);
    return value;
  default:
    memcpy(&value, bytes, 8);
    return value;
  }
}

static inline void sim_gen_store(uint8_t *bytes, unsigned size, uint64_t value) {
  switch (size) {
  case 1:
    *bytes = value;
    break;
  case 2:
    memcpy(bytes, &value, 2);
    break;
  case 4:
    memcpy(bytes, &value, 4);
    break;
  default:
    memcpy(bytes, &value, 8);
  }
}

static inline uint32_t sim_gen_dword(const uint8_t *bytes, unsigned index) {
  return sim_gen_load(bytes + index * sizeof(uint32_t), sizeof(uint32_t));
}

static inline void sim_gen_set_dword(uint8_t *bytes, unsigned index, uint32_t value) {
  sim_gen_store(bytes + index * sizeof value, sizeof value, value);
}

static inline unsigned sim_gen_lane_offset(const struct sim_gen_region *region, unsigned lane) {
  unsigned row = lane >> region->width_shift;
  return region->offset + row * region->row_step +
         (lane - (row << region->width_shift)) * region->step;
}

ALWAYS_INLINE uint32_t sim_gen_grouped_predicate(uint64_t flags,
                                                 const struct sim_gen_operation *operation) {
  enum gen_predicate predicate = operation->predicate;
  if (predicate == GEN_PREDICATE_ANY_V || predicate == GEN_PREDICATE_ALL_V) {
    uint32_t other = flags >> 32;
    return (uint32_t)(predicate == GEN_PREDICATE_ANY_V ? flags | other : flags & other) >>
           operation->flag_shift % 32;
  }
  // The top bit of each group. Adding the rest of the group to itself carries there if any is set.
  static const uint32_t tops[] = {0xaaaaaaaa, 0x88888888, 0x80808080, 0x80008000, 0x80000000};
  unsigned size = (predicate - GEN_PREDICATE_ANY_2) / 2;
  uint32_t needs_all = -((predicate - GEN_PREDICATE_ANY_2) % 2);
  uint32_t bits = (flags >> operation->instruction->flag * 16) ^ needs_all;
  uint32_t any = (((bits & ~tops[size]) + ~tops[size]) | bits) & tops[size];
  return (((any << 1) - (any >> ((2 << size) - 1))) ^ needs_all) >> operation->first_channel;
}

// A bit for each lane whose predicate holds.
ALWAYS_INLINE uint32_t sim_gen_predicate(const struct sim_gen_machine *machine,
                                         const struct sim_gen_operation *operation) {
  if (operation->predicate == GEN_PREDICATE_NONE) {
    return UINT32_MAX;
  }
  uint64_t flags = sim_gen_load(machine->registers + SIM_GEN_FLAGS, sizeof flags);
  uint32_t bits = operation->predicate == GEN_PREDICATE_NORMAL
                      ? flags >> operation->flag_shift
                      : sim_gen_grouped_predicate(flags, operation);
  return operation->inverts_predicate ? ~bits : bits;
}

// The lanes that take part in an instruction.
ALWAYS_INLINE uint32_t sim_gen_mask(const struct sim_gen_machine *machine,
                                    const struct sim_gen_operation *operation) {
  uint32_t mask =
      ((machine->enabled >> operation->first_channel) & operation->lanes) | operation->forced;
  return operation->is_masked_by_predicate ? mask & sim_gen_predicate(machine, operation) : mask;
}

static inline struct gen_hazard_footprint
sim_gen_footprint(const struct sim_gen_machine *machine,
                  const struct sim_gen_operation *operation) {
  const struct gen_hazard_footprint *known =
      &machine->code->footprints[operation - machine->code->operations];
  return known->is_computed ? gen_trace_footprint(operation->instruction, operation->offset,
                                                  machine->registers + SIM_GEN_ADDRESS,
                                                  sim_gen_mask(machine, operation))
                            : *known;
}

static inline void sim_gen_set_flags(struct sim_gen_machine *machine,
                                     const struct sim_gen_operation *operation, uint32_t mask,
                                     uint32_t bits) {
  uint64_t flags = sim_gen_load(machine->registers + SIM_GEN_FLAGS, sizeof flags);
  flags &= ~((uint64_t)mask << operation->flag_shift);
  flags |= (uint64_t)(bits & mask) << operation->flag_shift;
  sim_gen_store(machine->registers + SIM_GEN_FLAGS, sizeof flags, flags);
}

// The work-items that are at the running instruction. Our Gen7 code keeps them in a flag register.
static inline uint32_t sim_gen_active_lanes(const struct sim_gen_machine *machine) {
  const struct object_debug *debug = machine->thread->group->dispatch->kernel->debug;
  return debug && debug->frame.has_lanes_in_flag
             ? sim_gen_dword(machine->registers + SIM_GEN_FLAGS, 1)
             : machine->enabled;
}

// The work-item's lane, for a fault.
static inline int sim_gen_channel(const struct sim_gen_operation *operation, unsigned lane) {
  return operation->forced ? SIM_NO_LANE : (int)(operation->first_channel + lane);
}

#define SIM_GEN_EACH_LANE(lane, mask)                                                              \
  for (uint32_t left = (mask), (lane); left && ((lane) = __builtin_ctz(left), true);               \
       left &= left - 1)

#endif
