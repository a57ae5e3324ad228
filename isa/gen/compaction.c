// A compacted instruction holds some fields of the native one as they are, and the others as
// indices into tables that the hardware fixes. Both directions are driven by one list of those
// mappings, and an instruction compacts exactly when expanding the result gives it back.
#include "isa/gen/layout.h"

struct mapping {
  struct gen_bit_range compact;
  const uint64_t *table;          // with an entry for each index, or NULL for a plain copy
  struct gen_bit_range native[9]; // the value's lowest bits first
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

static const uint64_t gen7_controls[32] = {
    0x2,    0x4000, 0x4001, 0x4002, 0x4003,  0x4004,  0x4005,  0x4007,  0x4008,  0x4009, 0x400d,
    0x6000, 0x6001, 0x6002, 0x6003, 0x6004,  0x6005,  0x6007,  0x6009,  0x600d,  0x6010, 0x6100,
    0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};

static const uint64_t gen7_types[32] = {
    0x8001, 0x8020, 0x8021, 0x8061, 0x80bd, 0x82fd, 0x83a1, 0x83a5, 0x83bd, 0x8421, 0x8c20,
    0x8c21, 0x94a5, 0x9ca4, 0x9ca5, 0xf3bd, 0xf79d, 0xf7bc, 0xf7bd, 0xffbc, 0x20c,  0x803d,
    0x80a5, 0x8420, 0x94a4, 0x9c84, 0xa509, 0xdfbd, 0xffbd, 0xbdac, 0xa528, 0xad28};

static const uint64_t gen8_types[32] = {
    0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745,
    0x4075d, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d,
    0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c,   0x4005d, 0x40145, 0x41040,
    0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248};

static const uint64_t gen7_offsets[32] = {
    0x0,    0x1,    0x8,    0xf,    0x10,   0x80,   0x100,  0x180,  0x200,  0x210,  0x280,
    0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180,
    0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c};

static const uint64_t gen7_regions[32] = {0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,
                                          0x50,  0x70,  0x78,  0x300, 0x302, 0x308, 0x310, 0x312,
                                          0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
                                          0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588};

static const uint64_t gen8_ternary_controls[4] = {0x806001, 0x6001, 0x8001, 0x8021};

static const uint64_t gen8_ternary_sources[4] = {0x7272720f000, 0x7272720f002, 0x7272720f008,
                                                 0x7272720f020};

static const uint64_t gen12_controls[32] = {
    0x4,     0x3,     0x2000,  0x2004,  0x2003,  0x80004, 0x24,    0xa0004,
    0x0,     0x10004, 0x13,    0x60004, 0x20004, 0x22004, 0x40004, 0x104,
    0xa0003, 0x184,   0x2001,  0x144,   0x1c4,   0x82004, 0x23,    0x33,
    0xa2004, 0x80003, 0x22000, 0x10003, 0xa0084, 0x20003, 0x8003,  0x2024};

static const uint64_t gen12_types[32] = {
    0xd6954, 0x6954,  0x2b54,  0x56d54, 0xd4954, 0xd2954, 0x54d54, 0x800,
    0xd0954, 0x2eccc, 0xb68cc, 0x52d54, 0x96844, 0x50d54, 0x36ccc, 0x16c44,
    0x7154,  0x2cccc, 0x822,   0x2844,  0x26c2a, 0xec22,  0x97044, 0x694c,
    0x8c8cc, 0x6854,  0x2ec4c, 0x2822,  0x6834,  0x6814,  0x68d4,  0x2954};

static const uint64_t gen12_offsets[32] = {
    0x0,   0x4000, 0x1000, 0x3000, 0x80,  0x2000, 0x5000, 0x8,  0x100, 0x6000, 0x7000,
    0x200, 0x4,    0x300,  0x280,  0x180, 0x380,  0x1c,   0x10, 0xc,   0x18,   0x14,
    0x2,   0x140,  0x40,   0x84,   0x5c,  0x42,   0x18c,  0x20, 0x60,  0x6300};

static const uint64_t gen12_first_regions[16] = {0x464, 0x0,   0x466, 0x465, 0x2,   0x200,
                                                 0x240, 0x340, 0x224, 0x300, 0x226, 0x344,
                                                 0x467, 0x100, 0x1,   0xf10};

static const uint64_t gen12_second_regions[16] = {0x119, 0x0,   0x919, 0x800, 0x519, 0x8d0,
                                                  0x80,  0x89,  0x889, 0xd0,  0xd1,  0xc0,
                                                  0xd19, 0x400, 0xc00, 0x8d1};

static const uint64_t gen12_ternary_controls[32] = {
    0x4a540004, 0x4a540003, 0x48540003, 0x4a542003, 0x48542003, 0x48540013, 0x4a540013, 0x48542013,
    0x4a542013, 0x4a542004, 0x48540004, 0x4a550004, 0x4a540024, 0x48542004, 0x4a542000, 0x4a550003,
    0x48542033, 0x48542023, 0x4a542033, 0x4a542023, 0x48540023, 0x48540033, 0x4a540023, 0x4a540033,
    0x48550004, 0x4a552004, 0x4a542024, 0x4a442000, 0x48540024, 0x4a550024, 0x4a542002, 0x48550003};

static const uint64_t gen12_ternary_sources[32] = {
    0x12c300, 0x12c242, 0x16c343, 0x12c343, 0x160143, 0x16c34b, 0x14c343, 0x10c300,
    0x16c300, 0x16cb43, 0x16e343, 0x160100, 0x10c343, 0x12e300, 0x12e343, 0x12c34b,
    0x120143, 0x12c308, 0x120100, 0x16e300, 0x12cb00, 0x14c300, 0x12cb43, 0x16cb4b,
    0x14c34b, 0x16e34b, 0x162143, 0x160943, 0x16c308, 0x16cb00, 0x120943, 0x14cb43};

static const uint64_t gen12_ternary_offsets[32] = {
    0x0,     0x20000, 0x180,   0xa0000, 0x80380, 0x60000, 0x40000, 0x2000,
    0x1000,  0xc0000, 0x80000, 0xe0000, 0x6000,  0x80,    0x4000,  0x3000,
    0x5000,  0x7000,  0x100,   0x200,   0x300,   0x280,   0x380,   0xc0380,
    0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xa0380, 0x40080};

#define BITS GEN_BIT_RANGE

#define GEN7_COPIES                                                                                \
  {BITS(34, 30), gen7_regions, {BITS(88, 77)}}, {BITS(6, 0), NULL, {BITS(6, 0)}},                  \
      {BITS(7, 7), NULL, {BITS(30, 30)}}, {BITS(27, 23), NULL, {BITS(28, 28), BITS(27, 24)}},      \
      {BITS(55, 40), NULL, {BITS(60, 53), BITS(76, 69)}},

static const struct mapping gen7_common[] = {
    {BITS(17, 13), gen7_types, {BITS(46, 32), BITS(63, 61)}},
    {BITS(12, 8), gen7_controls, {BITS(23, 8), BITS(31, 31), BITS(90, 89)}},
    GEN7_COPIES};

static const struct mapping gen8_common[] = {
    {BITS(17, 13), gen8_types, {BITS(46, 35), BITS(94, 89), BITS(63, 61)}},
    {BITS(12, 8),
     gen7_controls,
     {BITS(8, 8), BITS(34, 34), BITS(10, 9), BITS(23, 12), BITS(33, 31)}},
    GEN7_COPIES};

static const struct mapping gen7_last_register[] = {
    {BITS(22, 18), gen7_offsets, {BITS(52, 48), BITS(68, 64), BITS(100, 96)}},
    {BITS(39, 35), gen7_regions, {BITS(120, 109)}},
    {BITS(63, 56), NULL, {BITS(108, 101)}},
};

static const struct mapping gen7_immediate[] = {
    {BITS(22, 18), gen7_offsets, {BITS(52, 48), BITS(68, 64)}},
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

#define GEN12_COPIES                                                                               \
  {BITS(6, 0), NULL, {BITS(6, 0)}}, {BITS(7, 7), NULL, {BITS(30, 30)}},                            \
      {BITS(23, 8), NULL, {BITS(15, 8), BITS(63, 56)}}, {                                          \
    BITS(47, 40), NULL, {                                                                          \
      BITS(79, 72)                                                                                 \
    }                                                                                              \
  }

static const struct mapping gen12_common[] = {
    {BITS(34, 30),
     gen12_types,
     {BITS(43, 35), BITS(50, 46), BITS(66, 66), BITS(91, 88), BITS(98, 98)}},
    {BITS(28, 24), gen12_controls, {BITS(28, 16), BITS(34, 31), BITS(95, 92)}},
    {BITS(51, 48), gen12_first_regions, {BITS(45, 44), BITS(65, 64), BITS(87, 80)}},
    GEN12_COPIES,
};

static const struct mapping gen12_last_register[] = {
    {BITS(39, 35), gen12_offsets, {BITS(55, 51), BITS(71, 67), BITS(103, 99)}},
    {BITS(55, 52), gen12_second_regions, {BITS(97, 96), BITS(121, 112)}},
    {BITS(63, 56), NULL, {BITS(111, 104)}},
};

static const struct mapping gen12_immediate[] = {
    {BITS(39, 35), gen12_offsets, {BITS(55, 51), BITS(71, 67)}},
    {BITS(63, 52), NULL, {BITS(107, 96)}},
};

static const struct mapping gen12_ternary[] = {
    {BITS(28, 24),
     gen12_ternary_controls,
     {BITS(28, 16), BITS(34, 31), BITS(42, 36), BITS(48, 48), BITS(50, 50), BITS(82, 80),
      BITS(90, 88), BITS(95, 92)}},
    {BITS(34, 30),
     gen12_ternary_sources,
     {BITS(35, 35), BITS(47, 43), BITS(66, 64), BITS(87, 83), BITS(91, 91), BITS(98, 96),
      BITS(114, 112)}},
    {BITS(39, 35),
     gen12_ternary_offsets,
     {BITS(55, 51), BITS(71, 67), BITS(103, 99), BITS(119, 115)}},
    {BITS(63, 48), NULL, {BITS(127, 120), BITS(111, 104)}},
    GEN12_COPIES,
};

#define FORMAT(mappings) {mappings, ARRAY_LENGTH(mappings)}

const struct gen_compaction gen7_compaction = {
    .common = FORMAT(gen7_common),
    .last_register = FORMAT(gen7_last_register),
    .immediate = FORMAT(gen7_immediate),
};

const struct gen_compaction gen9_compaction = {
    .common = FORMAT(gen8_common),
    .last_register = FORMAT(gen7_last_register),
    .immediate = FORMAT(gen7_immediate),
    .ternary = FORMAT(gen9_ternary),
};

const struct gen_compaction gen12_compaction = {
    .common = FORMAT(gen12_common),
    .last_register = FORMAT(gen12_last_register),
    .immediate = FORMAT(gen12_immediate),
    .ternary = FORMAT(gen12_ternary),
};

static void expand_format(struct format format, gen_bits compact, gen_bits *native) {
  for (const struct mapping *mapping = format.mappings; mapping < format.mappings + format.count;
       mapping++) {
    uint64_t value = gen_get_bits(compact, mapping->compact);
    gen_add_pieces(native, mapping->native, mapping->table ? mapping->table[value] : value);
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

// The layout of the source that is an immediate, or NULL.
static const struct gen_operand_layout *find_immediate(const struct gen_layout *layout,
                                                       gen_bits native) {
  return gen_holds_immediate(native, &layout->sources[0])   ? &layout->sources[0]
         : gen_holds_immediate(native, &layout->sources[1]) ? &layout->sources[1]
                                                            : NULL;
}

// Which bits of an immediate a compacted instruction keeps.
struct kept_bits {
  uint8_t low;
  uint8_t count;
  bool is_signed;
  bool is_word; // and so is in both halves of the field
};

// Gen12 keeps the high bits of a float and the low bits of anything else.
static struct kept_bits kept_bits(const struct gen_layout *layout,
                                  const struct gen_operand_layout *source, gen_bits native) {
  if (!layout->is_gen12) {
    return (struct kept_bits){.count = 13, .is_signed = true};
  }
  int type = layout->types.immediates[gen_get_bits(native, source->type)] - 1;
  return (struct kept_bits){
      .low = type == GEN_TYPE_F    ? 20
             : type == GEN_TYPE_HF ? 4
                                   : 0,
      .count = 12,
      .is_signed = type == GEN_TYPE_D || type == GEN_TYPE_W,
      .is_word = type == GEN_TYPE_UW || type == GEN_TYPE_W || type == GEN_TYPE_HF,
  };
}

static gen_bits with_immediate(const struct gen_layout *layout, gen_bits native, uint64_t value) {
  native &= ~((gen_bits)UINT32_MAX << layout->immediate.low);
  gen_add_bits(&native, layout->immediate, value);
  return native;
}

gen_bits gen_expand(const struct gen_layout *layout, enum gen_form form, gen_bits compact) {
  const struct gen_compaction *compaction = layout->compaction;
  gen_bits native = 0;
  if (form == GEN_FORM_TERNARY) {
    expand_format(compaction->ternary, compact, &native);
    return native;
  }
  expand_format(compaction->common, compact, &native);
  const struct gen_operand_layout *source = find_immediate(layout, native);
  if (!source) {
    expand_format(compaction->last_register, compact, &native);
    return native;
  }
  native = with_immediate(layout, native, 0);
  expand_format(compaction->immediate, compact, &native);
  struct kept_bits kept = kept_bits(layout, source, native);
  uint64_t value = gen_get_bits(native, layout->immediate);
  value = kept.is_signed ? (uint64_t)sign_extend(value, kept.count) : value << kept.low;
  return with_immediate(layout, native, kept.is_word ? (value & 0xffff) * 0x10001 : value);
}

static bool compact_operands(const struct gen_layout *layout, gen_bits native, gen_bits *compact) {
  const struct gen_compaction *compaction = layout->compaction;
  const struct gen_operand_layout *source = find_immediate(layout, native);
  if (!source) {
    return compact_format(compaction->common, native, compact) &&
           compact_format(compaction->last_register, native, compact);
  }
  uint64_t value = gen_get_bits(native, layout->immediate) >> kept_bits(layout, source, native).low;
  return compact_format(compaction->common, with_immediate(layout, native, 0), compact) &&
         compact_format(compaction->immediate, with_immediate(layout, native, value), compact);
}

bool gen_compact(const struct gen_layout *layout, enum gen_form form, gen_bits native,
                 gen_bits *compact) {
  if (!gen_has_compact_form(layout, form)) {
    return false;
  }
  *compact = 0;
  gen_add_bits(compact, layout->compacted, 1);
  bool found = form == GEN_FORM_TERNARY
                   ? compact_format(layout->compaction->ternary, native, compact)
                   : compact_operands(layout, native, compact);
  return found && gen_expand(layout, form, *compact) == native;
}
