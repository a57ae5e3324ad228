// Where each generation keeps the fields of a native instruction. Private to the codec.
#ifndef ISA_GEN_LAYOUT_H
#define ISA_GEN_LAYOUT_H

#include "isa/gen/instruction.h"
#include "support/bits.h"

__extension__ typedef unsigned __int128 gen_bits;

// A field that a generation lacks has no bits: it reads as 0, and ignores what is written.
struct gen_bit_range {
  uint8_t low;
  uint8_t count;
};

#define GEN_BIT_RANGE(high, low) {low, (high) - (low) + 1}

enum { GEN_FILE_CODE_GENERAL = 1, GEN_FILE_CODE_IMMEDIATE = 3, GEN_STRIDE_CODE_PER_ROW = 15 };

struct gen_operand_layout {
  struct gen_bit_range file, type, number, offset, negate, absolute;
  struct gen_bit_range is_immediate; // where `file` has no value for that
  struct gen_bit_range vertical_stride, width, stride;
  struct gen_bit_range indirect, address_register, address_offset, address_sign;
  // Align16 has these in place of the low bits of `offset`, and of `width` and `stride`.
  struct gen_bit_range upper_half, channels, upper_channels;
};

// Three-source operands are Align16, in the general file.
struct gen_ternary_layout {
  struct gen_bit_range type, is_half, number, dword, word, channels, replicate, negate, absolute;
};

// From Gen12 they are Align1. The destination's type says whether all are floats.
struct gen_align1_ternary_layout {
  struct gen_operand_layout operand;
  struct gen_bit_range vertical_stride[3], immediate;
};

struct gen_send_layout {
  struct gen_bit_range end_of_thread, descriptor;
  struct gen_bit_range extended_nibbles[4]; // the extended descriptor's upper half
  struct gen_bit_range split_destination_file, split_file, split_number, split_length;
  struct gen_bit_range split_extended, descriptor_in_register;
  struct gen_bit_range extended_in_register, extended_register;
  // Gen12 scatters both descriptors, the extended one from its bit 6.
  struct gen_bit_range descriptor_pieces[6], extended_pieces[6];
};

// Each maps a field's value to one more than the type, so that 0 is a reserved value.
struct gen_type_codes {
  uint8_t registers[16], immediates[16], ternary[16];
};

struct gen_layout {
  bool is_gen12;           // branches, sends and three-source instructions have other forms
  bool is_gen7;            // branches keep both their distances in the immediate
  uint8_t jump_index_unit; // in bytes, of jmpi and the calls
  struct gen_bit_range opcode, align16, no_dependency_clear, no_dependency_check, nibble, quarter;
  struct gen_bit_range thread_control, predicate, invert_predicate, execution_size;
  struct gen_bit_range condition;          // or the math function, or the shared function
  struct gen_bit_range writes_accumulator; // or branch control
  struct gen_bit_range compacted, breakpoint, saturate, flag, ternary_flag, no_mask, mark;
  struct gen_bit_range immediate, long_immediate, jump, rejoin;
  struct gen_operand_layout destination, sources[2];
  struct gen_ternary_layout ternary_destination, ternary_sources[3];
  struct gen_operand_layout align1_destination;
  struct gen_align1_ternary_layout align1_sources[3];
  struct gen_send_layout send;
  struct gen_type_codes types;
  const struct gen_compaction *compaction;
};

extern const struct gen_compaction gen7_compaction, gen9_compaction, gen12_compaction;

// Gen12 moved the opcodes below 32 up by this, and put nop first among them.
enum { GEN12_OPCODE_SHIFT = 96, GEN12_SYNC_CODE = 1 };

// A mark's byte is a distance, or one of the first three with a token, or the last with both.
enum {
  GEN_MARK_DESTINATION = 0x20,
  GEN_MARK_SOURCE = 0x30,
  GEN_MARK_SET = 0x40,
  GEN_MARK_BOTH = 0x80,
};

const struct gen_layout *gen_layout(const struct target *target);
unsigned gen_opcode_code(const struct gen_layout *layout, enum gen_opcode opcode);

static inline uint64_t gen_get_bits(gen_bits bits, struct gen_bit_range range) {
  return (uint64_t)(bits >> range.low) & low_bits(range.count);
}

static inline void gen_add_bits(gen_bits *bits, struct gen_bit_range range, uint64_t value) {
  *bits |= (gen_bits)(value & low_bits(range.count)) << range.low;
}

// A value in several ranges, its lowest bits first. An empty range ends them.
static inline uint64_t gen_get_pieces(gen_bits bits, const struct gen_bit_range *pieces) {
  uint64_t value = 0;
  for (unsigned length = 0; pieces->count; length += pieces++->count) {
    value |= gen_get_bits(bits, *pieces) << length;
  }
  return value;
}

static inline void gen_add_pieces(gen_bits *bits, const struct gen_bit_range *pieces,
                                  uint64_t value) {
  for (; pieces->count; value >>= pieces++->count) {
    gen_add_bits(bits, *pieces, value);
  }
}

static inline bool gen_holds_immediate(gen_bits bits, const struct gen_operand_layout *fields) {
  return gen_get_bits(bits, fields->is_immediate) ||
         gen_get_bits(bits, fields->file) == GEN_FILE_CODE_IMMEDIATE;
}

static inline bool gen_has_compact_form(const struct gen_layout *layout, enum gen_form form) {
  if (layout->is_gen7) {
    return form != GEN_FORM_TERNARY;
  }
  return !layout->is_gen12 || (form >= GEN_FORM_UNARY && form <= GEN_FORM_TERNARY) ||
         form == GEN_FORM_SYNC;
}

static inline struct gen_bit_range gen_flag_bits(const struct gen_layout *layout,
                                                 enum gen_form form) {
  return layout->is_gen7 && form == GEN_FORM_TERNARY ? layout->ternary_flag : layout->flag;
}

// The bytes that a branch's encoded distances count in.
static inline int gen_jump_unit(const struct gen_layout *layout, enum gen_form form) {
  return !layout->is_gen7              ? 1
         : form >= GEN_FORM_JUMP_INDEX ? layout->jump_index_unit
                                       : GEN_COMPACT_SIZE;
}

gen_bits gen_expand(const struct gen_layout *layout, enum gen_form form, gen_bits compact);
bool gen_compact(const struct gen_layout *layout, enum gen_form form, gen_bits native,
                 gen_bits *compact);

#endif
