// What the parts of instruction selection share.
//
// A value that is uniform lives in SGPRs where the scalar unit can compute it, and otherwise in
// VGPRs. Every 1-bit value is a lane mask, whose bits for inactive lanes may be anything.
// Each IR value is selected where it stands. A user may also fold it, and then it dies unused.
#ifndef BACKEND_AMDGPU_SELECTOR_H
#define BACKEND_AMDGPU_SELECTOR_H

#include "backend/amdgpu/passes.h"
#include "backend/select.h"
#include "ir/range.h"
#include "object/hsa.h"

// Part or all of a machine value, a special register, or else a constant. Absent if `size` is 0.
struct amdgpu_source {
  uint64_t constant;
  uint32_t value;
  uint8_t part;
  uint8_t size;
  uint8_t modifiers;
  uint8_t special; // AMDGPU_VCC or AMDGPU_EXEC
};

enum amdgpu_use {
  AMDGPU_USED_WHOLE = 1, // 64 bits in one register pair
  AMDGPU_USED_SIGN_EXTENDED = 2,
  AMDGPU_USED_ZERO_EXTENDED = 4,
};

// A pointer plus the offset of an access that has been made, which is therefore not negative.
struct amdgpu_anchor {
  const struct ir_block *block;
  struct amdgpu_source sum;
  int64_t offset;
  uint32_t position;
};

// Where an IR value is. A 64-bit one has `whole`, `parts` (its halves), or both.
struct amdgpu_place {
  struct amdgpu_source whole;
  struct amdgpu_source *parts;      // or a tuple's components
  struct amdgpu_anchor *anchor;     // of a private pointer
  const struct ir_value *last_user; // in the order of selection, or a phi
  uint32_t position;
  uint8_t uses; // enum amdgpu_use
};

// A recent copy of something in another file.
struct amdgpu_recent_copy {
  struct amdgpu_source original;
  const void *scope; // the machine block or loop where it may be used
  uint32_t value;
  uint32_t position;
};

struct amdgpu_recent_tuple {
  struct amdgpu_source parts[4];
  struct amdgpu_source whole;
  const struct machine_block *block;
  uint32_t position;
};

// An address plus what an instruction's offset could not hold.
struct amdgpu_recent_sum {
  struct amdgpu_source base;
  int64_t amount;
  struct amdgpu_source sum;
  const struct machine_block *block;
  uint32_t position;
};

// How many more registers may hold copies that are made before a loop and kept throughout it.
struct amdgpu_loop {
  uint8_t room[AMDGPU_FILE_COUNT];
};

struct amdgpu_selector {
  struct machine_selector base;
  const struct ir_block_lanes *lanes; // by block
  struct context *context;
  struct amdgpu_compilation *compilation;
  struct amdgpu_routine *routine;
  const struct target *target;
  struct object_kernel *kernel;
  unsigned wave_size;
  unsigned mask_size; // the SGPRs of a lane mask
  struct ir_ranges ranges;
  struct amdgpu_place *places; // by IR id
  uint32_t position;
  const struct ir_value *current;
  uint32_t first_fresh_value; // machine values from here on were made for the current IR value
  struct amdgpu_recent_copy copies[AMDGPU_FILE_COUNT][64];
  struct amdgpu_recent_tuple tuple;
  struct amdgpu_recent_sum sums[16];
  const struct ir_value *products[4]; // recent ones of a per-lane and a uniform factor
  unsigned product_count;

  struct map loops;                // struct amdgpu_loop, by machine loop
  const struct machine_loop *loop; // of the latest IR value, and the first machine value made there
  uint32_t first_value_in_loop;

  struct machine_instruction *exec_save; // the latest that `open` made, and its block
  const struct machine_block *exec_save_block;

  // Of a callee.
  struct amdgpu_source return_address;
  struct amdgpu_source *parameters;

  // Of a kernel.
  struct amdgpu_source argument_pointer;
  struct amdgpu_source group_ids[3];
  struct amdgpu_source local_ids[3];
  uint32_t *argument_offsets;
  uint32_t hidden_offset;
  struct amdgpu_source *payload; // by dword: what the entry loaded from there
  struct amdgpu_images *images;  // NULL in a kernel that has none
};

static inline struct amdgpu_selector *amdgpu_selector_of(struct machine_selector *base) {
  return (struct amdgpu_selector *)base;
}

// operands.c

static inline struct amdgpu_source amdgpu_constant(uint32_t constant) {
  return (struct amdgpu_source){.constant = constant, .size = 1};
}

static inline struct amdgpu_source amdgpu_wide_constant(uint64_t constant) {
  return (struct amdgpu_source){.constant = constant, .size = 2};
}

static inline struct amdgpu_source amdgpu_mask_constant(const struct amdgpu_selector *selector,
                                                        uint64_t lanes) {
  return (struct amdgpu_source){.constant = lanes & low_bits(selector->wave_size),
                                .size = selector->mask_size};
}

static inline struct amdgpu_source amdgpu_vcc(const struct amdgpu_selector *selector) {
  return (struct amdgpu_source){.special = AMDGPU_VCC, .size = selector->mask_size};
}

static inline struct amdgpu_source amdgpu_exec(const struct amdgpu_selector *selector) {
  return (struct amdgpu_source){.special = AMDGPU_EXEC, .size = selector->mask_size};
}

static inline bool amdgpu_is_constant(struct amdgpu_source source) {
  return source.size && !source.value && !source.special;
}

static inline bool amdgpu_is_zero(struct amdgpu_source source) {
  return amdgpu_is_constant(source) && source.constant == 0;
}

static inline enum amdgpu_kind amdgpu_file_of(const struct amdgpu_selector *selector,
                                              struct amdgpu_source source) {
  return source.value ? machine_shape_of(selector->base.cursor.function, source.value).file
                      : AMDGPU_SCALAR_FILE;
}

// True of accumulation registers too: an instruction that cannot read them gets a copy.
static inline bool amdgpu_in_vgprs(const struct amdgpu_selector *selector,
                                   struct amdgpu_source source) {
  return amdgpu_file_of(selector, source) != AMDGPU_SCALAR_FILE;
}

static inline bool amdgpu_is_same(struct amdgpu_source first, struct amdgpu_source second) {
  return first.value == second.value && first.constant == second.constant &&
         first.part == second.part && first.size == second.size && first.special == second.special;
}

static inline unsigned amdgpu_size_of(const struct amdgpu_selector *selector,
                                      const struct ir_value *value) {
  return value->bits == 1 ? selector->mask_size : value->bits == 64 ? 2 : 1;
}

// An odd tuple that must be aligned has a last register that holds nothing.
struct machine_shape amdgpu_shape(const struct amdgpu_selector *selector, enum amdgpu_kind file,
                                  unsigned size);
struct amdgpu_source amdgpu_new_value(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                      unsigned size);
struct machine_operand amdgpu_value_operand(const struct amdgpu_selector *selector,
                                            struct amdgpu_source source);
struct machine_operand amdgpu_fixed_operand(const struct amdgpu_selector *selector,
                                            struct amdgpu_source source, unsigned unit);
struct amdgpu_source amdgpu_part(struct amdgpu_source source, unsigned part, unsigned size);
// A new value with the sources side by side. A source in VGPRs is uniform if `file` is scalar.
struct amdgpu_source amdgpu_collect(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                    const struct amdgpu_source *sources, unsigned count);
// Up to 4 sources side by side in VGPRs, which are those of the last call if it had the same.
struct amdgpu_source amdgpu_shared_tuple(struct amdgpu_selector *selector,
                                         const struct amdgpu_source *sources, unsigned count);
// A copy of one dword, where tuples are aligned.
struct amdgpu_source amdgpu_in_even_vgpr(struct amdgpu_selector *selector,
                                         struct amdgpu_source source);
// Cuts a new value into values of the sizes that `parts` come with.
void amdgpu_split(struct amdgpu_selector *selector, struct amdgpu_source tuple,
                  struct amdgpu_source *parts, unsigned count);
// A new value, which nothing else shares.
struct amdgpu_source amdgpu_copy(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                 struct amdgpu_source source);
// The source itself, or a copy, in registers of that file.
struct amdgpu_source amdgpu_in_file(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                    struct amdgpu_source source);

struct amdgpu_source amdgpu_source_of(struct amdgpu_selector *selector,
                                      const struct ir_value *value);
struct amdgpu_source amdgpu_half_of(struct amdgpu_selector *selector, const struct ir_value *value,
                                    unsigned half);
// Whether the value is a constant or in SGPRs.
bool amdgpu_is_scalar(struct amdgpu_selector *selector, const struct ir_value *value);
// Whether it is uniform and all its operands are scalar.
bool amdgpu_suits_scalar_unit(struct amdgpu_selector *selector, const struct ir_value *value);
// Whether it has this opcode, and doing it again as part of its one user loses nothing.
bool amdgpu_can_fold(const struct amdgpu_selector *selector, const struct ir_value *value,
                     enum ir_opcode opcode);
void amdgpu_define(struct amdgpu_selector *selector, const struct ir_value *value,
                   struct amdgpu_source source);
void amdgpu_define_halves(struct amdgpu_selector *selector, const struct ir_value *value,
                          struct amdgpu_source low, struct amdgpu_source high);
// From one dword, or from two for a 64-bit value.
void amdgpu_define_dwords(struct amdgpu_selector *selector, const struct ir_value *value,
                          const struct amdgpu_source *dwords);

static inline struct amdgpu_source amdgpu_operand_of(struct amdgpu_selector *selector,
                                                     const struct ir_value *value, unsigned index) {
  return amdgpu_source_of(selector, ir_operand(value, index));
}

// operation.c

// An instruction to make. ALU sources may be anywhere: they are moved to where it can read them,
// which changes neither SCC nor VCC. A carry goes to VCC. Logic on lane masks names the 64-bit
// opcode, which becomes the 32-bit one in a wave of 32.
struct amdgpu_operation {
  uint16_t opcode;
  struct amdgpu_source sources[AMDGPU_SOURCE_COUNT];
  struct amdgpu_source further_addresses[2]; // of a scattered MIMG
  struct amdgpu_source destination;          // a new value if absent
  struct amdgpu_details details; // `format` is chosen, unless it is DPP, GLOBAL or SCRATCH
  uint16_t machine_flags;
  uint16_t reads; // besides what the opcode and the operands imply
  uint16_t writes;
  uint16_t latency;
};

// Returns the destination.
struct amdgpu_source amdgpu_emit(struct amdgpu_selector *selector,
                                 struct amdgpu_operation *operation);
// Whether a scalar instruction can hold the 64-bit constant.
bool amdgpu_is_scalar_immediate(struct amdgpu_source constant);
// Whether a VOP3 instruction can read all three with no move.
bool amdgpu_fit_constant_bus(const struct amdgpu_selector *selector,
                             const struct amdgpu_source sources[3]);

#define AMDGPU_EMIT(selector, opcode_, ...)                                                        \
  amdgpu_emit(selector, &(struct amdgpu_operation){.opcode = (opcode_), .sources = {__VA_ARGS__}})
#define AMDGPU_EMIT_TO(selector, destination_, opcode_, ...)                                       \
  amdgpu_emit(selector, &(struct amdgpu_operation){.opcode = (opcode_),                            \
                                                   .destination = (destination_),                  \
                                                   .sources = {__VA_ARGS__}})

// select_*.c

struct amdgpu_pair {
  struct amdgpu_source low;
  struct amdgpu_source high;
};

struct amdgpu_pair amdgpu_pair_of(struct amdgpu_selector *selector, const struct ir_value *value);
// 32 bits, on the scalar unit unless a source is in VGPRs. Takes add, subtract, the logic
// operations and the shifts.
struct amdgpu_source amdgpu_integer(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                    struct amdgpu_source left, struct amdgpu_source right);
// The vector instruction for an operation on 32 bits, or AMDGPU_INVALID.
enum amdgpu_opcode amdgpu_integer_opcode(enum ir_opcode opcode);
enum amdgpu_opcode amdgpu_float_opcode(enum ir_opcode opcode);
// Add or subtract.
struct amdgpu_pair amdgpu_carry_chain(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                      struct amdgpu_pair left, struct amdgpu_pair right);
// The low half of the pair, shifted right.
struct amdgpu_source amdgpu_funnel_shift(struct amdgpu_selector *selector, struct amdgpu_pair pair,
                                         struct amdgpu_source count);
// Bits `offset` to `offset + width` of 32.
struct amdgpu_source amdgpu_bit_field(struct amdgpu_selector *selector, struct amdgpu_source source,
                                      unsigned offset, unsigned width, bool is_signed);
// The value with its negations and absolute values as modifiers.
struct amdgpu_source amdgpu_float_source(struct amdgpu_selector *selector,
                                         const struct ir_value *value);

// A condition holds where `mask` has a 1, or a 0 if it is inverted. A mask in VCC was just made
// by a comparison, so it has zeros for the inactive lanes.
struct amdgpu_condition {
  struct amdgpu_source mask;
  bool is_inverted;
};

struct amdgpu_condition amdgpu_condition_of(struct amdgpu_selector *selector,
                                            const struct ir_value *condition);

// The branch to take where a uniform condition equals `when`, after setting what it tests.
enum amdgpu_opcode amdgpu_test(struct amdgpu_selector *selector, const struct ir_value *condition,
                               bool when);
// Defines `value` as a choice between two 32-bit or 64-bit IR values.
void amdgpu_define_choice(struct amdgpu_selector *selector, const struct ir_value *value,
                          const struct ir_value *if_true, const struct ir_value *if_false);

// An address: `scalar` plus `vector` plus `offset`. In global memory `scalar` is 64 bits, and
// `vector` is then 32 and unsigned. Either may be absent.
struct amdgpu_address {
  enum ir_space space;
  struct amdgpu_source scalar;
  struct amdgpu_source vector;
  int64_t offset;
  unsigned alignment;
  bool is_volatile;
  bool has_aligned_parts; // `vector` is a multiple of 4
};

// Whether a load of 8 or 16 bits fills the rest of its register with the sign, and not with zeros.
static inline bool amdgpu_loads_signed(const struct amdgpu_selector *selector,
                                       const struct ir_value *load) {
  return selector->places[load->id].uses == AMDGPU_USED_SIGN_EXTENDED;
}

// These move at most 4 dwords, or 1 or 2 bytes, for each lane.
struct amdgpu_source amdgpu_load(struct amdgpu_selector *selector, struct amdgpu_address address,
                                 unsigned bytes, bool is_signed);
void amdgpu_store(struct amdgpu_selector *selector, struct amdgpu_address address, unsigned bytes,
                  struct amdgpu_source data);
// 1, 2, 4, 8 or 16 dwords. `reads` is the memory that may be written later.
struct amdgpu_source amdgpu_scalar_load(struct amdgpu_selector *selector,
                                        struct amdgpu_address address, unsigned dwords,
                                        unsigned reads);

// Returns false if it leaves the value to amdgpu_select_integer.
bool amdgpu_select_bytes(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_integer(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_long(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_boolean(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_float(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_conversion(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_memory(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_cross_lane(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_native(struct amdgpu_selector *selector, const struct ir_value *value);
// Whether a phi holds a part of a matrix product, and so belongs in an accumulation register.
bool amdgpu_carries_product(const struct ir_value *phi);
void amdgpu_select_input(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_call(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_select_return(struct amdgpu_selector *selector, const struct ir_value *value);
void amdgpu_enter_kernel(struct machine_selector *base);
void amdgpu_enter_callee(struct machine_selector *base);
// Starts a function with its inputs in place.
void amdgpu_emit_entry(struct amdgpu_selector *selector, struct machine_operand *inputs,
                       unsigned count);
// Sets all but `enter` and `select`.
void amdgpu_set_control_hooks(struct machine_hooks *hooks);

// These add the operations that each part takes.
void amdgpu_describe_integers(uint8_t *widths);
void amdgpu_describe_longs(uint8_t *widths);
void amdgpu_describe_floats(uint8_t *widths);

#endif
