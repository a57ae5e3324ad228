// Gen instructions in decoded form, the same for every generation.
#ifndef ISA_GEN_INSTRUCTION_H
#define ISA_GEN_INSTRUCTION_H

#include "isa/target.h"
#include "support/context.h"

enum {
  GEN_REGISTER_SIZE = 32,
  GEN_REGISTER_COUNT = 128,
  GEN_NATIVE_SIZE = 16,
  GEN_COMPACT_SIZE = 8,
  GEN_FIRST_END_OF_THREAD_REGISTER = 112,
};

// Which operands and fields an instruction has.
enum gen_form {
  GEN_FORM_NONE,
  GEN_FORM_UNARY,
  GEN_FORM_BINARY,
  GEN_FORM_TERNARY,
  GEN_FORM_MATH,        // `function` says how many sources
  GEN_FORM_SEND,        // a payload in source 0
  GEN_FORM_SPLIT_SEND,  // payloads in sources 0 and 1
  GEN_FORM_JUMP,        // `jump`
  GEN_FORM_JUMP_REJOIN, // `jump` and `rejoin`
  GEN_FORM_JUMP_INDEX,  // `jump`, or a register in source 0
  GEN_FORM_CALL,        // the same, and a destination
  GEN_FORM_SOURCE,      // source 0 alone
  GEN_FORM_SYNC,        // `sync_function`; source 0 is null, or an immediate mask of tokens
};

// X(name, mnemonic, code before Gen12, form, first generation, last generation). Gen12 has one
// send, with two payloads: it is SEND here if the second is null, and SENDS if not.
#define GEN_OPCODES(X)                                                                             \
  X(ILLEGAL, "illegal", 0, NONE, 70, 120)                                                          \
  X(MOV, "mov", 1, UNARY, 70, 120)                                                                 \
  X(SEL, "sel", 2, BINARY, 70, 120)                                                                \
  X(MOVI, "movi", 3, UNARY, 70, 120)                                                               \
  X(NOT, "not", 4, UNARY, 70, 120)                                                                 \
  X(AND, "and", 5, BINARY, 70, 120)                                                                \
  X(OR, "or", 6, BINARY, 70, 120)                                                                  \
  X(XOR, "xor", 7, BINARY, 70, 120)                                                                \
  X(SHR, "shr", 8, BINARY, 70, 120)                                                                \
  X(SHL, "shl", 9, BINARY, 70, 120)                                                                \
  X(SMOV, "smov", 10, BINARY, 80, 120)                                                             \
  X(ASR, "asr", 12, BINARY, 70, 120)                                                               \
  X(ROR, "ror", 14, BINARY, 110, 120)                                                              \
  X(ROL, "rol", 15, BINARY, 110, 120)                                                              \
  X(CMP, "cmp", 16, BINARY, 70, 120)                                                               \
  X(CMPN, "cmpn", 17, BINARY, 70, 120)                                                             \
  X(CSEL, "csel", 18, TERNARY, 80, 120)                                                            \
  X(F32TO16, "f32to16", 19, UNARY, 70, 75)                                                         \
  X(F16TO32, "f16to32", 20, UNARY, 70, 75)                                                         \
  X(BFREV, "bfrev", 23, UNARY, 70, 120)                                                            \
  X(BFE, "bfe", 24, TERNARY, 70, 120)                                                              \
  X(BFI1, "bfi1", 25, BINARY, 70, 120)                                                             \
  X(BFI2, "bfi2", 26, TERNARY, 70, 120)                                                            \
  X(JMPI, "jmpi", 32, JUMP_INDEX, 70, 120)                                                         \
  X(BRD, "brd", 33, JUMP, 70, 120)                                                                 \
  X(IF, "if", 34, JUMP_REJOIN, 70, 120)                                                            \
  X(BRC, "brc", 35, JUMP_REJOIN, 70, 120)                                                          \
  X(ELSE, "else", 36, JUMP_REJOIN, 70, 120)                                                        \
  X(ENDIF, "endif", 37, JUMP, 70, 120)                                                             \
  X(WHILE, "while", 39, JUMP, 70, 120)                                                             \
  X(BREAK, "break", 40, JUMP_REJOIN, 70, 120)                                                      \
  X(CONT, "cont", 41, JUMP_REJOIN, 70, 120)                                                        \
  X(HALT, "halt", 42, JUMP_REJOIN, 70, 120)                                                        \
  X(CALLA, "calla", 43, CALL, 75, 120)                                                             \
  X(CALL, "call", 44, CALL, 70, 120)                                                               \
  X(RET, "ret", 45, SOURCE, 70, 120)                                                               \
  X(GOTO, "goto", 46, JUMP_REJOIN, 80, 120)                                                        \
  X(JOIN, "join", 47, JUMP, 80, 120)                                                               \
  X(WAIT, "wait", 48, SOURCE, 70, 110)                                                             \
  X(SYNC, "sync", 128, SYNC, 120, 120)                                                             \
  X(SEND, "send", 49, SEND, 70, 120)                                                               \
  X(SENDC, "sendc", 50, SEND, 70, 120)                                                             \
  X(SENDS, "sends", 51, SPLIT_SEND, 90, 120)                                                       \
  X(SENDSC, "sendsc", 52, SPLIT_SEND, 90, 120)                                                     \
  X(MATH, "math", 56, MATH, 70, 120)                                                               \
  X(ADD, "add", 64, BINARY, 70, 120)                                                               \
  X(MUL, "mul", 65, BINARY, 70, 120)                                                               \
  X(AVG, "avg", 66, BINARY, 70, 120)                                                               \
  X(FRC, "frc", 67, UNARY, 70, 120)                                                                \
  X(RNDU, "rndu", 68, UNARY, 70, 120)                                                              \
  X(RNDD, "rndd", 69, UNARY, 70, 120)                                                              \
  X(RNDE, "rnde", 70, UNARY, 70, 120)                                                              \
  X(RNDZ, "rndz", 71, UNARY, 70, 120)                                                              \
  X(MAC, "mac", 72, BINARY, 70, 120)                                                               \
  X(MACH, "mach", 73, BINARY, 70, 120)                                                             \
  X(LZD, "lzd", 74, UNARY, 70, 120)                                                                \
  X(FBH, "fbh", 75, UNARY, 70, 120)                                                                \
  X(FBL, "fbl", 76, UNARY, 70, 120)                                                                \
  X(CBIT, "cbit", 77, UNARY, 70, 120)                                                              \
  X(ADDC, "addc", 78, BINARY, 70, 120)                                                             \
  X(SUBB, "subb", 79, BINARY, 70, 120)                                                             \
  X(SAD2, "sad2", 80, BINARY, 70, 110)                                                             \
  X(SADA2, "sada2", 81, BINARY, 70, 110)                                                           \
  X(DP4, "dp4", 84, BINARY, 70, 100)                                                               \
  X(DPH, "dph", 85, BINARY, 70, 100)                                                               \
  X(DP3, "dp3", 86, BINARY, 70, 100)                                                               \
  X(DP2, "dp2", 87, BINARY, 70, 100)                                                               \
  X(LINE, "line", 89, BINARY, 70, 100)                                                             \
  X(PLN, "pln", 90, BINARY, 70, 100)                                                               \
  X(MAD, "mad", 91, TERNARY, 70, 120)                                                              \
  X(LRP, "lrp", 92, TERNARY, 70, 100)                                                              \
  X(MADM, "madm", 93, TERNARY, 80, 110)                                                            \
  X(NOP, "nop", 126, NONE, 70, 120)

enum __attribute__((packed)) gen_opcode {
#define X(name, ...) GEN_##name,
  GEN_OPCODES(X)
#undef X
      GEN_OPCODE_COUNT
};

// X(name, suffix, bytes in an element, is float, is signed). The last three are immediates that
// pack eight 4-bit integers or four 8-bit floats.
#define GEN_TYPES(X)                                                                               \
  X(UD, "ud", 4, false, false)                                                                     \
  X(D, "d", 4, false, true)                                                                        \
  X(UW, "uw", 2, false, false)                                                                     \
  X(W, "w", 2, false, true)                                                                        \
  X(UB, "ub", 1, false, false)                                                                     \
  X(B, "b", 1, false, true)                                                                        \
  X(UQ, "uq", 8, false, false)                                                                     \
  X(Q, "q", 8, false, true)                                                                        \
  X(HF, "hf", 2, true, true)                                                                       \
  X(F, "f", 4, true, true)                                                                         \
  X(DF, "df", 8, true, true)                                                                       \
  X(UV, "uv", 2, false, false)                                                                     \
  X(V, "v", 2, false, true)                                                                        \
  X(VF, "vf", 4, true, true)

enum __attribute__((packed)) gen_type {
#define X(name, ...) GEN_TYPE_##name,
  GEN_TYPES(X)
#undef X
      GEN_TYPE_COUNT
};

// X(name, mnemonic, code, sources)
#define GEN_MATH_FUNCTIONS(X)                                                                      \
  X(INV, "inv", 1, 1)                                                                              \
  X(LOG, "log", 2, 1)                                                                              \
  X(EXP, "exp", 3, 1)                                                                              \
  X(SQRT, "sqt", 4, 1)                                                                             \
  X(RSQRT, "rsqt", 5, 1)                                                                           \
  X(SIN, "sin", 6, 1)                                                                              \
  X(COS, "cos", 7, 1)                                                                              \
  X(FDIV, "fdiv", 9, 2)                                                                            \
  X(POW, "pow", 10, 2)                                                                             \
  X(QUOTIENT_AND_REMAINDER, "idiv", 11, 2)                                                         \
  X(QUOTIENT, "iqot", 12, 2)                                                                       \
  X(REMAINDER, "irem", 13, 2)                                                                      \
  X(INVM, "invm", 14, 2)                                                                           \
  X(RSQRTM, "rsqtm", 15, 1)

enum __attribute__((packed)) gen_math_function {
  GEN_MATH_NONE,
#define X(name, mnemonic, code, sources) GEN_MATH_##name = (code),
  GEN_MATH_FUNCTIONS(X)
#undef X
};

enum __attribute__((packed)) gen_condition {
  GEN_CONDITION_NONE,
  GEN_CONDITION_EQUAL,
  GEN_CONDITION_NOT_EQUAL,
  GEN_CONDITION_GREATER,
  GEN_CONDITION_GREATER_EQUAL,
  GEN_CONDITION_LESS,
  GEN_CONDITION_LESS_EQUAL,
  GEN_CONDITION_OVERFLOW = 8,
  GEN_CONDITION_UNORDERED,
};

enum __attribute__((packed)) gen_predicate {
  GEN_PREDICATE_NONE,
  GEN_PREDICATE_NORMAL,
  GEN_PREDICATE_ANY_V, // across f0 and f1
  GEN_PREDICATE_ALL_V,
  GEN_PREDICATE_ANY_2, // across each aligned group of that many channels
  GEN_PREDICATE_ALL_2,
  GEN_PREDICATE_ANY_4,
  GEN_PREDICATE_ALL_4,
  GEN_PREDICATE_ANY_8,
  GEN_PREDICATE_ALL_8,
  GEN_PREDICATE_ANY_16,
  GEN_PREDICATE_ALL_16,
  GEN_PREDICATE_ANY_32,
  GEN_PREDICATE_ALL_32,
};

enum __attribute__((packed)) gen_thread_control {
  GEN_THREAD_NORMAL,
  GEN_THREAD_ATOMIC,
  GEN_THREAD_SWITCH,
};

enum __attribute__((packed)) gen_sync_function {
  GEN_SYNC_NOP = 0,       // waits for its own mark alone
  GEN_SYNC_ALL_READ = 2,  // for the sources of every token in the mask, or of all if null
  GEN_SYNC_ALL_WRITE = 3, // for their results too
  GEN_SYNC_BARRIER = 14,  // what `wait n0.0` was
  GEN_SYNC_HOST = 15,
};

enum __attribute__((packed)) gen_token_use {
  GEN_TOKEN_NONE,
  GEN_TOKEN_SET,         // $n: waits until the token is free, then holds it until done
  GEN_TOKEN_SOURCE,      // $n.src: waits until its holder has read its sources
  GEN_TOKEN_DESTINATION, // $n.dst: waits until its holder is done
};

enum { GEN_TOKEN_COUNT = 16, GEN_LARGEST_DISTANCE = 7 };

// Gen12 has no interlocks: each instruction says what it waits for. Sends and math finish out of
// order, and set a token. A distance goes with GEN_TOKEN_SET on those, with GEN_TOKEN_DESTINATION
// on the others, or alone.
struct gen_scoreboard_mark {
  uint8_t distance; // @n: waits for the nth in-order instruction back, and all before it
  enum gen_token_use use;
  uint8_t token;
};

enum __attribute__((packed)) gen_file {
  GEN_FILE_ARCHITECTURE, // so a zeroed operand is null
  GEN_FILE_GENERAL,
  GEN_FILE_INDIRECT, // general registers, through a0
  GEN_FILE_IMMEDIATE,
};

// An architecture register's number is its kind plus its index: f1 is GEN_ARF_FLAG + 1.
enum gen_architecture_register {
  GEN_ARF_NULL = 0x00,
  GEN_ARF_ADDRESS = 0x10,
  GEN_ARF_ACCUMULATOR = 0x20, // acc2 to acc9 are mme0 to mme7
  GEN_ARF_FLAG = 0x30,
  GEN_ARF_CHANNEL_ENABLE = 0x40,
  GEN_ARF_MESSAGE_CONTROL = 0x50,
  GEN_ARF_STACK_POINTER = 0x60,
  GEN_ARF_STATE = 0x70,
  GEN_ARF_CONTROL = 0x80,
  GEN_ARF_NOTIFICATION = 0x90,
  GEN_ARF_IP = 0xa0,
  GEN_ARF_THREAD_DEPENDENCY = 0xb0,
  GEN_ARF_TIMESTAMP = 0xc0,
  GEN_ARF_FLOW_CONTROL = 0xd0,
  GEN_ARF_DEBUG = 0xf0,
  GEN_ARF_KIND_MASK = 0xf0,
};

// Bits of cr0.0.
enum {
  GEN_CONTROL_ROUNDING_SHIFT = 4, // two bits: to nearest even, up, down, toward zero
  GEN_CONTROL_DOUBLE_DENORMALS = 1 << 6,
  GEN_CONTROL_FLOAT_DENORMALS = 1 << 7,
  GEN_CONTROL_HALF_DENORMALS = 1 << 10,
};

enum {
  // As a vertical stride: each row has an address register of its own.
  GEN_STRIDE_PER_ROW = 0xff,
  // As `macro`: no extended-precision accumulator.
  GEN_NO_MACRO = 8,
  GEN_SWIZZLE_IDENTITY = 0xe4,
};

// Channel c is the element (c / width) * vertical_stride + (c % width) * stride after the start.
// A destination has `stride` alone. Align16 operands are given the region that they amount to:
// <4;4,1>, or <0;1,0> where a scalar is replicated, which for doubles is done by a swizzle.
// So are Gen12's three-source operands, which are Align1: any one stride of 0, 1, 2 or 4 can be
// encoded, <8;8,1> and <0;1,0> compact, and the first or last source may be a 16-bit immediate.
struct gen_operand {
  enum gen_file file;
  enum gen_type type;
  uint8_t number; // of the register; if indirect, of the first word of a0
  uint8_t offset; // in bytes, into the register
  uint8_t vertical_stride;
  uint8_t width;
  uint8_t stride;
  bool negate : 1; // from Gen8 a bitwise not, on and, or, xor and not
  bool absolute : 1;
  uint8_t macro : 4; // of madm, invm and rsqtm: 0 to 7 for mme0 to mme7, or GEN_NO_MACRO
  union {
    uint64_t immediate;     // the type's bits, zero-extended
    int16_t address_offset; // in bytes, added to a0
  };
};

struct gen_instruction {
  enum gen_opcode opcode;
  uint8_t execution_size;
  uint8_t first_channel; // which bits of the execution mask and of the flags apply
  enum gen_predicate predicate;
  enum gen_condition condition;
  uint8_t flag; // 0 to 3 for f0.0, f0.1, f1.0, f1.1; invm and rsqtm set it with no `condition`
  enum gen_math_function function;
  uint8_t shared_function; // of a send: enum gen_shared_function
  enum gen_thread_control thread_control;
  enum gen_sync_function sync_function;
  struct gen_scoreboard_mark mark;
  bool invert_predicate : 1;
  bool no_mask : 1;
  bool saturate : 1;
  bool writes_accumulator : 1;
  bool branch_control : 1;
  bool end_of_thread : 1;
  bool no_dependency_check : 1;
  bool no_dependency_clear : 1;
  bool breakpoint : 1;
  bool compacted : 1;
  bool descriptor_in_register : 1;          // a0.0
  bool extended_descriptor_in_register : 1; // the dword of a0 that `extended_descriptor` names
  union {
    // In bytes from this instruction's own start, also for jmpi; calla's is absolute.
    struct {
      int32_t jump;   // JIP
      int32_t rejoin; // UIP
    };
    struct {
      uint32_t descriptor;
      uint32_t extended_descriptor; // without the shared function and the end-of-thread bit
    };
  };
  struct gen_operand destination;
  struct gen_operand sources[3];
};

_Static_assert(sizeof(struct gen_operand) == 16, "operands are passed by value");

struct gen_opcode_properties {
  const char *mnemonic;
  uint8_t code;
  enum gen_form form;
  uint8_t first_generation;
  uint8_t last_generation;
};

struct gen_type_properties {
  const char *suffix;
  uint8_t size;
  bool is_float;
  bool is_signed;
};

struct gen_math_properties {
  const char *mnemonic; // NULL for a reserved code
  uint8_t source_count;
};

enum { GEN_MATH_FUNCTION_LIMIT = 16 };

extern const struct gen_math_properties gen_math_functions[GEN_MATH_FUNCTION_LIMIT];
extern const struct gen_opcode_properties gen_opcodes[GEN_OPCODE_COUNT];
extern const struct gen_type_properties gen_types[GEN_TYPE_COUNT];

// Ivy Bridge and Haswell.
static inline bool gen_is_gen7(const struct target *target) {
  return target->family == TARGET_GEN && target->generation < 80;
}

static inline unsigned gen_instruction_size(const struct gen_instruction *instruction) {
  return instruction->compacted ? GEN_COMPACT_SIZE : GEN_NATIVE_SIZE;
}

static inline bool gen_is_null(struct gen_operand operand) {
  return operand.file == GEN_FILE_ARCHITECTURE && operand.number == GEN_ARF_NULL;
}

static inline bool gen_is_accumulator(struct gen_operand operand) {
  return operand.file == GEN_FILE_ARCHITECTURE &&
         (operand.number & GEN_ARF_KIND_MASK) == GEN_ARF_ACCUMULATOR;
}

static inline bool gen_is_send(const struct gen_instruction *instruction) {
  return instruction->opcode >= GEN_SEND && instruction->opcode <= GEN_SENDSC;
}

static inline bool gen_is_out_of_order(const struct gen_instruction *instruction) {
  return gen_is_send(instruction) || instruction->opcode == GEN_MATH;
}

// Where a channel's element is, in bytes from the start of the operand's register.
static inline unsigned gen_source_byte(struct gen_operand source, unsigned channel) {
  unsigned element =
      (channel / source.width * source.vertical_stride) + (channel % source.width * source.stride);
  return source.offset + (element * gen_types[source.type].size);
}

// The region that Gen12 encodes for a three-source operand. It names the same elements if any does.
struct gen_operand gen_align1_ternary_region(struct gen_operand source, unsigned index);
// Whether it is madm, invm or rsqtm, whose operands name extended-precision accumulators.
bool gen_is_macro(const struct gen_instruction *instruction);
bool gen_is_logic(enum gen_opcode opcode);
bool gen_has_destination(const struct gen_instruction *instruction);
// Jump targets and descriptors do not count, but the register of an indirect jump or call does.
unsigned gen_source_count(const struct gen_instruction *instruction);
// Whether it is a branch that goes by `jump`, and not through a register.
bool gen_has_jump(const struct gen_instruction *instruction);
// The type that the hardware computes in: the widest of the sources', and at least a word.
enum gen_type gen_execution_type(const struct gen_instruction *instruction);

// Whether the branch can encode its distances.
bool gen_reaches(const struct target *target, const struct gen_instruction *branch);

// Returns NULL, or why the first of the `size` bytes are no instruction that we know.
const char *gen_decode(const struct target *target, const uint8_t *bytes, size_t size,
                       struct gen_instruction *instruction);
// Every instruction starts before this offset: only zeros follow it.
size_t gen_unpadded_size(const uint8_t *code, size_t size);
// Returns the size written, or 0 where an operand's file, number, region or value does not fit its
// field. It compacts if `compacted` is set and the tables allow it.
unsigned gen_encode(const struct target *target, const struct gen_instruction *instruction,
                    uint8_t bytes[GEN_NATIVE_SIZE]);

// Appends the instruction at `offset` in iga64's syntax, with no newline. Labels are L<offset>.
void gen_print(struct text *text, const struct target *target,
               const struct gen_instruction *instruction, uint64_t offset);
// Appends a kernel or function as text that iga64 assembles to the same bytes, less the zeros
// that pad it. Fails on bytes that do not decode.
void gen_disassemble(struct context *context, const struct target *target, const uint8_t *code,
                     size_t size, struct text *text);

// Returns NULL, or the first hardware rule that the instruction breaks.
const char *gen_broken_rule(const struct target *target, const struct gen_instruction *instruction);
// Logs an error, naming the kernel, the instruction and the rule, for each rule that the code
// breaks and for bytes that do not decode. Returns whether there was none. Zeros may end the code.
bool gen_check(struct context *context, const struct target *target, const char *kernel_name,
               const uint8_t *code, size_t size);

#endif
