// What the parts of the vISA writer share.
#ifndef BACKEND_GEN_VISA_WRITER_H
#define BACKEND_GEN_VISA_WRITER_H

#include "backend/gen/visa.h"

// Stands for GEN_MODIFIER_NEGATE on a source of a logic operation.
enum { GEN_VISA_MODIFIER_NOT = 1 << 15 };

// A machine value: dwords, with an alias for each other type that it is accessed as.
struct gen_visa_variable {
  uint32_t size; // in bytes; 0 until it is named
  uint16_t types;
};

struct gen_visa_writer {
  struct context *context;
  const struct target *target;
  const struct ir_function *source;
  struct machine_function *code;
  uint32_t width;
  uint32_t private_stride;
  VECTOR(struct gen_visa_variable) variables; // by value; the first is the thread's header
  index_vector address_sizes;
  struct text inputs;
  uint32_t input_count;
  struct text body;
};

// The channels of one instruction.
struct gen_visa_lanes {
  unsigned first;
  unsigned count;
  bool is_unmasked;
  bool is_scalar; // all read the first lane's elements
};

static const struct gen_visa_lanes gen_visa_once = {.count = 1, .is_unmasked = true};

// visa_operands.c. The writers of operands put a space first.

void gen_visa_check_limit(const struct gen_visa_writer *writer, uint64_t count, uint32_t limit,
                          const char *what);
struct machine_operand gen_visa_temporary(struct gen_visa_writer *writer, bool is_per_lane,
                                          enum gen_type type, unsigned units);
// Bytes from one lane's element to the next.
unsigned gen_visa_pitch(struct machine_operand operand);
// Starts a line.
void gen_visa_start(struct gen_visa_writer *writer, const char *predicate, const char *mnemonic,
                    struct gen_visa_lanes lanes);
void gen_visa_name(struct gen_visa_writer *writer, struct text *text, uint32_t value,
                   enum gen_type type);
// Elements of the operand's variable that are `stride` apart, from `byte` on.
void gen_visa_elements(struct gen_visa_writer *writer, struct machine_operand operand,
                       unsigned byte, unsigned stride, bool is_result);
void gen_visa_operand(struct gen_visa_writer *writer, struct machine_operand operand,
                      struct gen_visa_lanes lanes, bool is_result);
// `length` whole registers of a message.
void gen_visa_payload(struct gen_visa_writer *writer, struct machine_operand operand, unsigned lane,
                      unsigned length);
void gen_visa_declare(struct gen_visa_writer *writer, struct text *text);

// visa_operations.c

// The predicate that an instruction starts with. It may first have to be computed.
const char *gen_visa_predicate(struct gen_visa_writer *writer, struct gen_test test);
// One operation in all lanes, or once if `details` say so. `model` gives the operands.
void gen_visa_operate(struct gen_visa_writer *writer, enum gen_opcode opcode,
                      struct gen_details details, struct machine_instruction model);
void gen_visa_write_transfer(struct gen_visa_writer *writer,
                             const struct machine_instruction *instruction);
void gen_visa_write_send(struct gen_visa_writer *writer,
                         const struct machine_instruction *instruction);

// visa_sequences.c

void gen_visa_write_sequence(struct gen_visa_writer *writer,
                             const struct machine_instruction *instruction);

#endif
