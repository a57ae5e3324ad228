// Arithmetic, comparisons, copies and messages as vISA. P1 stands for the flag register, and P2 is
// a temporary. A uniform condition is set in every bit, as the finalizer may turn a uniform branch
// into one that tests each lane.
#include "backend/gen/visa_writer.h"

#include "backend/gen/select.h"

static const struct gen_details once = {.is_uniform = true};

static const char *mnemonic_of(struct gen_visa_writer *writer, enum gen_opcode opcode,
                               struct gen_details details) {
  static const char *const functions[GEN_MATH_FUNCTION_LIMIT] = {
      [GEN_MATH_INV] = "inv",   [GEN_MATH_LOG] = "log",      [GEN_MATH_EXP] = "exp",
      [GEN_MATH_SQRT] = "sqrt", [GEN_MATH_RSQRT] = "rsqrt",  [GEN_MATH_SIN] = "sin",
      [GEN_MATH_COS] = "cos",   [GEN_MATH_QUOTIENT] = "div", [GEN_MATH_REMAINDER] = "mod",
      [GEN_MATH_FDIV] = "div",
  };
  static const char *const comparisons[GEN_CONDITION_UNORDERED + 1] = {
      [GEN_CONDITION_EQUAL] = "cmp.eq",   [GEN_CONDITION_NOT_EQUAL] = "cmp.ne",
      [GEN_CONDITION_GREATER] = "cmp.gt", [GEN_CONDITION_GREATER_EQUAL] = "cmp.ge",
      [GEN_CONDITION_LESS] = "cmp.lt",    [GEN_CONDITION_LESS_EQUAL] = "cmp.le",
  };
  static const char *const choices[GEN_CONDITION_UNORDERED + 1] = {
      [GEN_CONDITION_NONE] = "sel",
      [GEN_CONDITION_LESS] = "min",
      [GEN_CONDITION_GREATER_EQUAL] = "max",
  };
  static const bool keeps_name[GEN_OPCODE_COUNT] = {
      [GEN_MOV] = true, [GEN_NOT] = true,  [GEN_AND] = true,  [GEN_OR] = true,    [GEN_XOR] = true,
      [GEN_SHR] = true, [GEN_SHL] = true,  [GEN_ASR] = true,  [GEN_ADD] = true,   [GEN_MUL] = true,
      [GEN_MAD] = true, [GEN_RNDU] = true, [GEN_RNDD] = true, [GEN_RNDE] = true,  [GEN_RNDZ] = true,
      [GEN_LZD] = true, [GEN_FBL] = true,  [GEN_CBIT] = true, [GEN_BFREV] = true,
  };
  const char *mnemonic = opcode == GEN_CMP    ? comparisons[details.condition]
                         : opcode == GEN_SEL  ? choices[details.condition]
                         : details.condition  ? NULL
                         : opcode == GEN_MATH ? functions[details.function]
                         : keeps_name[opcode] ? gen_opcodes[opcode].mnemonic
                                              : NULL;
  if (!mnemonic) {
    context_fail_internal(writer->context, "vISA has no form for this '%s'",
                          gen_opcodes[opcode].mnemonic);
  }
  return details.saturates ? arena_format(&writer->context->arena, "%s.sat", mnemonic) : mnemonic;
}

// An operand spans at most two registers.
static unsigned step_of(unsigned lanes, struct gen_details details,
                        const struct machine_instruction *model) {
  unsigned pitch = model->result_count ? gen_visa_pitch(model->results[0]) : 0;
  for (unsigned index = 0; index < model->source_count; index++) {
    pitch = MAX(pitch, gen_visa_pitch(model->sources[index]));
  }
  return MIN(lanes, details.most_lanes || pitch > 4 ? 8 : GEN_BANK_WIDTH);
}

// The result is the predicate variable `flag`, unless that is NULL.
static void write_lanes(struct gen_visa_writer *writer, enum gen_opcode opcode,
                        struct gen_details details, struct machine_instruction model,
                        const char *predicate, const char *flag) {
  unsigned count = details.is_uniform && !flag ? 1 : writer->width;
  struct gen_visa_lanes lanes = {.count = step_of(count, details, &model),
                                 .is_unmasked = details.is_uniform,
                                 .is_scalar = details.is_uniform};
  const char *mnemonic = mnemonic_of(writer, opcode, details);
  for (; lanes.first < count; lanes.first += lanes.count) {
    gen_visa_start(writer, predicate, mnemonic, lanes);
    if (flag) {
      text_format(&writer->body, " %s", flag);
    } else {
      gen_visa_operand(writer, model.results[0], lanes, true);
    }
    for (unsigned index = 0; index < model.source_count; index++) {
      // The hardware's addend comes first, and vISA's last.
      struct machine_operand source = model.sources[opcode == GEN_MAD ? (index + 1) % 3 : index];
      if (gen_is_logic(opcode) && source.modifiers & GEN_MODIFIER_NEGATE) {
        source = gen_modified(source, GEN_MODIFIER_NEGATE | GEN_VISA_MODIFIER_NOT);
      }
      gen_visa_operand(writer, source, lanes, false);
    }
  }
}

static struct gen_visa_lanes all_bits(const struct gen_visa_writer *writer) {
  return (struct gen_visa_lanes){.count = writer->width, .is_unmasked = true};
}

// The bits past the last lane are 0.
static struct machine_operand read_flag(struct gen_visa_writer *writer) {
  struct machine_operand bits = gen_visa_temporary(writer, false, GEN_TYPE_UD, 1);
  gen_visa_start(writer, "", "mov", gen_visa_once);
  gen_visa_operand(writer, bits, gen_visa_once, true);
  text_append_string(&writer->body, " P1");
  if (writer->width < GEN_BANK_WIDTH) {
    struct machine_operand mask = gen_immediate(GEN_TYPE_UD, low_bits(writer->width));
    write_lanes(writer, GEN_AND, once,
                (struct machine_instruction){MACHINE_RESULTS(bits), MACHINE_SOURCES(bits, mask)},
                "", NULL);
  }
  return bits;
}

const char *gen_visa_predicate(struct gen_visa_writer *writer, struct gen_test test) {
  if (test.predicate <= GEN_PREDICATE_NORMAL) {
    return !test.predicate ? "" : test.is_inverted ? "(!P1) " : "(P1) ";
  }
  // A vote of the whole thread, which `.any` and `.all` would not be in one channel.
  bool is_all = (test.predicate - GEN_PREDICATE_ANY_8) % 2;
  struct gen_details details = {.condition = is_all ? GEN_CONDITION_EQUAL : GEN_CONDITION_NOT_EQUAL,
                                .is_uniform = true};
  struct machine_operand bits = read_flag(writer);
  struct machine_operand wanted = gen_immediate(GEN_TYPE_UD, is_all ? low_bits(writer->width) : 0);
  write_lanes(writer, GEN_CMP, details, (struct machine_instruction){MACHINE_SOURCES(bits, wanted)},
              "", "P2");
  return test.is_inverted ? "(!P2) " : "(P2) ";
}

// vISA's cmp takes no predicate, and no other operation sets a flag.
static void write_comparison(struct gen_visa_writer *writer, enum gen_opcode opcode,
                             struct gen_details details, struct machine_instruction model) {
  REQUIRE(writer->context, details.test.predicate <= GEN_PREDICATE_NORMAL);
  struct machine_operand sources[2] = {model.sources[0], model.sources[1]};
  if (opcode != GEN_CMP) {
    enum gen_type type = gen_type_of(model.results[0]);
    sources[0] =
        gen_visa_temporary(writer, !details.is_uniform, type, gen_types[type].size == 8 ? 2 : 1);
    sources[1] = gen_immediate(GEN_TYPE_D, 0);
    model.results = sources;
    write_lanes(writer, opcode, (struct gen_details){.is_uniform = details.is_uniform}, model, "",
                NULL);
  }
  write_lanes(writer, GEN_CMP, details,
              (struct machine_instruction){.sources = sources, .source_count = 2}, "",
              details.test.predicate ? "P2" : "P1");
  if (details.test.predicate) {
    gen_visa_start(writer, "", details.test.is_inverted ? "or" : "and", all_bits(writer));
    text_append_string(&writer->body, " P1 P1 P2");
  }
}

// Moves that saturation does not change, and that it hides from two faults of the finalizer. That
// takes a float's signed and unsigned conversions for the same value, and it folds the extension of
// a byte into 64-bit logic, which the hardware does not have.
static bool needs_shielding(enum gen_type result, enum gen_type source) {
  return (gen_types[source].is_float && !gen_types[result].is_float) ||
         (gen_types[source].size == 1 && result == GEN_TYPE_D);
}

void gen_visa_operate(struct gen_visa_writer *writer, enum gen_opcode opcode,
                      struct gen_details details, struct machine_instruction model) {
  struct machine_operand sources[3] = {0};
  for (unsigned index = 0; index < model.source_count; index++) {
    sources[index] = model.sources[index].kind == GEN_FLAG
                         ? gen_retype(read_flag(writer), gen_type_of(model.sources[index]))
                         : model.sources[index];
  }
  model.sources = sources;
  details.saturates |=
      opcode == GEN_MOV && needs_shielding(gen_type_of(model.results[0]), gen_type_of(sources[0]));
  if (model.results[0].kind == GEN_NULL) {
    write_comparison(writer, opcode, details, model);
    return;
  }
  if (opcode == GEN_CMP) {
    write_comparison(writer, opcode, details, model); // it sets the flag besides its result
  }
  const char *predicate = gen_visa_predicate(writer, details.test);
  if (model.results[0].kind != GEN_FLAG) {
    write_lanes(writer, opcode, details, model, predicate, NULL);
    return;
  }
  struct machine_operand bits = sources[0];
  if (opcode != GEN_MOV) {
    bits = gen_visa_temporary(writer, false, GEN_TYPE_D, 1);
    model.results = &bits;
    write_lanes(writer, opcode, details, model, predicate, NULL);
  }
  gen_visa_start(writer, "", "setp", all_bits(writer));
  text_append_string(&writer->body, " P1");
  gen_visa_operand(writer, gen_retype(bits, writer->width == 32 ? GEN_TYPE_UD : GEN_TYPE_UW),
                   gen_visa_once, false);
}

// Unmasked, between byte offsets in two variables.
static void copy_bytes(struct gen_visa_writer *writer, struct machine_operand result, unsigned to,
                       struct machine_operand source, unsigned from, unsigned size) {
  for (unsigned done = 0, piece = 0; done < size; done += piece) {
    unsigned starts = ((to + done) | (from + done)) % GEN_REGISTER_SIZE;
    for (piece = starts ? starts & -starts : 2 * GEN_REGISTER_SIZE; piece > size - done;) {
      piece /= 2;
    }
    gen_visa_start(writer, "", "mov",
                   (struct gen_visa_lanes){.count = piece / 4, .is_unmasked = true});
    gen_visa_elements(writer, gen_retype(result, GEN_TYPE_UD), to + done, 1, true);
    gen_visa_elements(writer, gen_retype(source, GEN_TYPE_UD), from + done, piece > 4, false);
  }
}

// The shared passes leave an operand's kind unset.
static struct machine_operand in_its_file(const struct gen_visa_writer *writer,
                                          struct machine_operand operand) {
  return (struct machine_operand){.value = operand.value,
                                  .part = operand.part,
                                  .size = operand.size,
                                  .kind = machine_shape_of(writer->code, operand.value).file};
}

void gen_visa_write_transfer(struct gen_visa_writer *writer,
                             const struct machine_instruction *instruction) {
  bool splits = instruction->opcode == MACHINE_SPLIT;
  const struct machine_operand *parts = splits ? instruction->results : instruction->sources;
  struct machine_operand whole =
      in_its_file(writer, splits ? instruction->sources[0] : instruction->results[0]);
  for (unsigned index = 0; index < (splits ? instruction->result_count : instruction->source_count);
       index++) {
    struct machine_operand part = in_its_file(writer, parts[index]);
    whole.size = part.size;
    struct machine_operand result = splits ? part : whole;
    struct machine_operand source = splits ? whole : part;
    if (part.kind == GEN_UNIFORM) {
      copy_bytes(writer, result, 4 * result.part, source, 4 * source.part, 4 * part.size);
    } else {
      // Only the active lanes, since the finalizer follows each lane's own path.
      REQUIRE(writer->context, part.size <= 2);
      enum gen_type type = gen_integer_type(32 * part.size, false);
      gen_visa_operate(writer, GEN_MOV, (struct gen_details){0},
                       (struct machine_instruction){MACHINE_RESULTS(gen_retype(result, type)),
                                                    MACHINE_SOURCES(gen_retype(source, type))});
    }
    whole.part += part.size;
  }
}

// r0, with the components that the sampler is not to return.
static struct machine_operand sampler_header(struct gen_visa_writer *writer,
                                             unsigned component_mask) {
  struct machine_operand header =
      gen_visa_temporary(writer, false, GEN_TYPE_UD, GEN_DWORDS_PER_REGISTER);
  copy_bytes(writer, header, 0, (struct machine_operand){.kind = GEN_HEADER}, 0, GEN_REGISTER_SIZE);
  gen_visa_operate(writer, GEN_MOV, once,
                   (struct machine_instruction){
                       MACHINE_RESULTS(gen_dword_of(header, 2)),
                       MACHINE_SOURCES(gen_immediate(GEN_TYPE_UD, (~component_mask & 15) << 12))});
  return header;
}

// Selection has laid out the payloads as the hardware wants them, which is what a raw send takes.
void gen_visa_write_send(struct gen_visa_writer *writer,
                         const struct machine_instruction *instruction) {
  struct gen_details details = gen_details_of(instruction);
  struct gen_message message = *details.message;
  bool is_block = message.kind == GEN_MESSAGE_BLOCK;
  unsigned count = details.is_uniform ? 1 : writer->width;
  struct gen_visa_lanes lanes = {
      .count = MIN(count, details.most_lanes ? details.most_lanes : GEN_BANK_WIDTH),
      .is_unmasked = details.is_uniform};
  struct machine_operand payloads[2] = {instruction->sources[0]};
  if (is_block) {
    lanes.count = message.block_size > GEN_REGISTER_SIZE ? 16 : 8;
  } else {
    message.lane_count = MAX(lanes.count, 8);
  }
  if (message.has_header && !is_block) {
    payloads[1] = payloads[0];
    payloads[0] = sampler_header(writer, message.component_mask);
  } else if (instruction->source_count > 1) {
    payloads[1] = instruction->sources[1];
  }
  struct gen_instruction send = {GEN_SEND, .execution_size = lanes.count};
  gen_encode_message(writer->target, &message, &send);
  bool is_split = send.opcode == GEN_SENDS;
  unsigned lengths[2] = {gen_payload_length(send.descriptor),
                         gen_second_payload_length(send.extended_descriptor)};
  unsigned response = gen_response_length(send.descriptor);
  const char *mnemonic = is_split
                             ? arena_format(&writer->context->arena, "raw_sends.%u.%u.%u.%u",
                                            send.shared_function, lengths[0], lengths[1], response)
                             : "raw_send";
  const char *predicate = gen_visa_predicate(writer, details.test);
  for (; lanes.first < count; lanes.first += lanes.count) {
    gen_visa_start(writer, predicate, mnemonic, lanes);
    text_format(&writer->body, " 0x%x", send.extended_descriptor | send.shared_function);
    if (is_split) {
      text_append_string(&writer->body, ":ud");
    } else {
      text_format(&writer->body, " %u %u", lengths[0], response);
    }
    text_format(&writer->body, " 0x%x:ud", send.descriptor);
    for (unsigned index = 0; index < 1U + is_split; index++) {
      gen_visa_payload(writer, payloads[index], lanes.first, lengths[index]);
    }
    gen_visa_payload(writer, instruction->results[0], lanes.first, response);
  }
}
