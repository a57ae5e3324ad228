// How each generation spells an opcode. RDNA renamed a few, and RDNA3 whole families.
#include "isa/amdgpu/layout.h"
#include "support/bits.h"

// Applied in order. A space marks the start or the end of a name.
struct renaming {
  const char *from;
  const char *to;
};

static const struct renaming for_rdna[] = {
    {"addc_co", "add_co_ci"},    {"subb_co", "sub_co_ci"},    {"subbrev_co", "subrev_co_ci"},
    {" v_add_u", " v_add_nc_u"}, {" v_sub_u", " v_sub_nc_u"}, {" v_subrev_u", " v_subrev_nc_u"},
    {" v_add_i", " v_add_nc_i"}, {" v_sub_i", " v_sub_nc_i"},
};

static const struct renaming for_rdna3_alu[] = {
    {"andn2", "and_not1"},
    {"andn1", "and_not0"},
    {"orn2", "or_not1"},
    {"orn1", "or_not0"},
    {"ff1", "ctz"},
    {"flbit_i32_b", "clz_i32_u"},
    {"flbit", "cls"},
    {"ffbh_u", "clz_i32_u"},
    {"ffbl", "ctz_i32"},
    {"ffbh", "cls"},
    {"inst_prefetch", "set_inst_prefetch_distance"},
    {"legacy", "dx9_zero"},
    {"dot2c", "dot2acc"},
    {"_rpi", "_nearest"},
    {"_flr", "_floor"},
    {"pkrtz", "pk_rtz"},
    {"pknorm", "pk_norm"},
    {"_tru_", "_t_"},
};

static const struct renaming for_rdna3_memory[] = {
    {"read2", "load_2addr"},
    {"write2", "store_2addr"},
    {"xchg2", "xchg_2addr"},
    {"st64", "_stride64"},
    {"read", "load"},
    {"write", "store"},
    {"wrxchg", "storexchg"},
    {"cmpst", "cmpstore"},
    {"dwordx2", "b64"},
    {"dwordx3", "b96"},
    {"dwordx4", "b128"},
    {"dwordx8", "b256"},
    {"dwordx16", "b512"},
    {"dword", "b32"},
    {"format_d16", "d16_format"},
    {"ubyte_d16_hi", "d16_hi_u8"},
    {"sbyte_d16_hi", "d16_hi_i8"},
    {"byte_d16_hi", "d16_hi_b8"},
    {"short_d16_hi", "d16_hi_b16"},
    {"ubyte_d16", "d16_u8"},
    {"sbyte_d16", "d16_i8"},
    {"short_d16", "d16_b16"},
    {"ubyte", "u8"},
    {"sbyte", "i8"},
    {"byte", "b8"},
    {"ushort", "u16"},
    {"sshort", "i16"},
    {"short", "b16"},
};

static const struct renaming for_rdna3_atomics[] = {
    {"_add ", "_add_u32 "}, {"_add_x2", "_add_u64"}, {"sub", "sub_u32"},  {"swap", "swap_b32"},
    {"smin", "min_i32"},    {"umin", "min_u32"},     {"fmin", "min_f32"}, {"smax", "max_i32"},
    {"umax", "max_u32"},    {"fmax", "max_f32"},     {"and", "and_b32"},  {"or", "or_b32"},
    {"inc", "inc_u32"},     {"dec", "dec_u32"},      {"32_x2", "64"},
};

static void rename_all(char *name, const struct renaming *renamings, size_t count) {
  for (const struct renaming *renaming = renamings; renaming < renamings + count; renaming++) {
    char *place = strstr(name, renaming->from);
    if (place) {
      const char *rest = place + strlen(renaming->from);
      size_t length = strlen(renaming->to);
      memmove(place + length, rest, strlen(rest) + 1);
      memcpy(place, renaming->to, length);
    }
  }
}

#define RENAME(name, table) rename_all(name, table, ARRAY_LENGTH(table))

void amdgpu_append_name(struct text *text, const struct target *target, enum amdgpu_opcode opcode,
                        enum amdgpu_format format) {
  char name[2 * sizeof amdgpu_opcodes[0].name] = " ";
  size_t length = 1;
  for (const char *letter = amdgpu_opcodes[opcode].name; *letter; letter++) {
    name[length++] = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
  }
  name[length] = ' ';
  if (amdgpu_is_rdna(target)) {
    RENAME(name, for_rdna);
  }
  if (amdgpu_is_rdna3(target) && format != AMDGPU_MIMG) {
    if (amdgpu_is_scalar_alu(format) || amdgpu_is_vector_alu(format)) {
      RENAME(name, for_rdna3_alu);
    } else if (format != AMDGPU_DS && amdgpu_has(opcode, AMDGPU_ATOMIC)) {
      RENAME(name, for_rdna3_atomics);
    } else {
      RENAME(name, for_rdna3_memory);
    }
  }
  const char *prefix = format == AMDGPU_GLOBAL    ? "global"
                       : format == AMDGPU_SCRATCH ? "scratch"
                       : format == AMDGPU_VOPD    ? "v_dual"
                                                  : NULL;
  const char *rest = prefix ? strchr(name, '_') : name + 1;
  text_append_string(text, prefix ? prefix : "");
  text_append(text, rest, strlen(rest) - 1);
}
