// A compacted instruction holds some fields of the native one as they are, and the others as
// indices into tables that the hardware fixes. Both directions are driven by one list of those
// mappings, and an instruction compacts exactly when expanding the result gives it back.
#include "isa/gen/layout.h"

struct mapping {
  struct gen_bit_range compact;
  const uint64_t *table;          // with an entry for each index, or NULL for a plain copy
  struct gen_bit_range native[8]; // the value's lowest bits first
};

struct format {
  const struct mapping *mappings;
  unsigned count;
};

struct gen_compaction {
  struct format common;
  struct format last_register; // the second source, where there is no immediate
  struct format immediate;
  struct format ternary;
};

static const uint64_t gen8_controls[32] = {
    0x2,    0x4000, 0x4001, 0x4002, 0x4003,  0x4004,  0x4005,  0x4007,  0x4008,  0x4009, 0x400d,
    0x6000, 0x6001, 0x6002, 0x6003, 0x6004,  0x6005,  0x6007,  0x6009,  0x600d,  0x6010, 0x6100,
    0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};

static const uint64_t gen8_types[32] = {
    0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745,
    0x4075d, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d,
    0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c,   0x4005d, 0x40145, 0x41040,
    0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248};

static const uint64_t gen8_offsets[32] = {
    0x0,    0x1,    0x8,    0xf,    0x10,   0x80,   0x100,  0x180,  0x200,  0x210,  0x280,
    0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180,
    0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c};

static const uint64_t gen8_regions[32] = {0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,
                                          0x50,  0x70,  0x78,  0x300, 0x302, 0x308, 0x310, 0x312,
                                          0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
                                          0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588};

static const uint64_t gen8_ternary_controls[4] = {0x806001, 0x6001, 0x8001, 0x8021};

static const uint64_t gen8_ternary_sources[4] = {0x7272720f000, 0x7272720f002, 0x7272720f008,
                                                 0x7272720f020};

#define BITS GEN_BIT_RANGE

static const struct mapping gen8_common[] = {
    {BITS(17, 13), gen8_types, {BITS(46, 35), BITS(94, 89), BITS(63, 61)}},
    {BITS(12, 8),
     gen8_controls,
     {BITS(8, 8), BITS(34, 34), BITS(10, 9), BITS(23, 12), BITS(33, 31)}},
    {BITS(34, 30), gen8_regions, {BITS(88, 77)}},
    {BITS(6, 0), NULL, {BITS(6, 0)}},
    {BITS(7, 7), NULL, {BITS(30, 30)}},
    {BITS(23, 23), NULL, {BITS(28, 28)}},
    {BITS(27, 24), NULL, {BITS(27, 24)}},
    {BITS(47, 40), NULL, {BITS(60, 53)}},
    {BITS(55, 48), NULL, {BITS(76, 69)}},
};

static const struct mapping gen8_last_register[] = {
    {BITS(22, 18), gen8_offsets, {BITS(52, 48), BITS(68, 64), BITS(100, 96)}},
    {BITS(39, 35), gen8_regions, {BITS(120, 109)}},
    {BITS(63, 56), NULL, {BITS(108, 101)}},
};

// An immediate has 13 bits, and is sign-extended.
static const struct mapping gen8_immediate[] = {
    {BITS(22, 18), gen8_offsets, {BITS(52, 48), BITS(68, 64)}},
    {BITS(63, 56), NULL, {BITS(103, 96)}},
    {BITS(39, 35), NULL, {BITS(108, 104)}},
};

static const struct mapping gen9_ternary[] = {
    {BITS(9, 8), gen8_ternary_controls, {BITS(28, 8), BITS(36, 32)}},
    {BITS(11, 10),
     gen8_ternary_sources,
     {BITS(55, 37), BITS(72, 65), BITS(93, 86), BITS(114, 107), BITS(84, 83), BITS(105, 104),
      BITS(126, 125)}},
    {BITS(6, 0), NULL, {BITS(6, 0)}},
    {BITS(18, 12), NULL, {BITS(62, 56)}},
    {BITS(28, 28), NULL, {BITS(64, 64)}},
    {BITS(33, 30), NULL, {BITS(31, 30), BITS(85, 85), BITS(106, 106)}},
    {BITS(42, 34), NULL, {BITS(75, 73), BITS(96, 94), BITS(117, 115)}},
    {BITS(63, 43), NULL, {BITS(82, 76), BITS(103, 97), BITS(124, 118)}},
};

#define FORMAT(mappings) {mappings, ARRAY_LENGTH(mappings)}

const struct gen_compaction gen9_compaction = {
    .common = FORMAT(gen8_common),
    .last_register = FORMAT(gen8_last_register),
    .immediate = FORMAT(gen8_immediate),
    .ternary = FORMAT(gen9_ternary),
};

static void expand_format(struct format format, gen_bits compact, gen_bits *native) {
  for (const struct mapping *mapping = format.mappings; mapping < format.mappings + format.count;
       mapping++) {
    uint64_t value = gen_get_bits(compact, mapping->compact);
    value = mapping->table ? mapping->table[value] : value;
    for (const struct gen_bit_range *piece = mapping->native; piece->count; piece++) {
      gen_add_bits(native, *piece, value);
      value >>= piece->count;
    }
  }
}

static bool compact_format(struct format format, gen_bits native, gen_bits *compact) {
  for (const struct mapping *mapping = format.mappings; mapping < format.mappings + format.count;
       mapping++) {
    uint64_t value = 0;
    unsigned length = 0;
    for (const struct gen_bit_range *piece = mapping->native; piece->count; piece++) {
      value |= gen_get_bits(native, *piece) << length;
      length += piece->count;
    }
    if (mapping->table) {
      unsigned index = 0;
      uint64_t mask = low_bits(length);
      while ((mapping->table[index] & mask) != value) {
        if (++index >> mapping->compact.count) {
          return false;
        }
      }
      value = index;
    }
    gen_add_bits(compact, mapping->compact, value);
  }
  return true;
}

static bool has_immediate(const struct gen_layout *layout, gen_bits native) {
  return gen_get_bits(native, layout->sources[0].file) == GEN_FILE_CODE_IMMEDIATE ||
         gen_get_bits(native, layout->sources[1].file) == GEN_FILE_CODE_IMMEDIATE;
}

gen_bits gen_expand(const struct gen_layout *layout, enum gen_form form, gen_bits compact) {
  const struct gen_compaction *compaction = layout->compaction;
  gen_bits native = 0;
  if (form == GEN_FORM_TERNARY) {
    expand_format(compaction->ternary, compact, &native);
    return native;
  }
  expand_format(compaction->common, compact, &native);
  if (has_immediate(layout, native)) {
    expand_format(compaction->immediate, compact, &native);
    gen_add_bits(&native, layout->immediate,
                 sign_extend(gen_get_bits(native, layout->immediate), 13));
  } else {
    expand_format(compaction->last_register, compact, &native);
  }
  return native;
}

bool gen_compact(const struct gen_layout *layout, enum gen_form form, gen_bits native,
                 gen_bits *compact) {
  const struct gen_compaction *compaction = layout->compaction;
  *compact = 0;
  gen_add_bits(compact, layout->compacted, 1);
  bool found = form == GEN_FORM_TERNARY
                   ? compact_format(compaction->ternary, native, compact)
                   : compact_format(compaction->common, native, compact) &&
                         compact_format(has_immediate(layout, native) ? compaction->immediate
                                                                      : compaction->last_register,
                                        native, compact);
  return found && gen_expand(layout, form, *compact) == native;
}
