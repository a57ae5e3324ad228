// Sends: finds a message's payload and response, and delivers it. A response arrives at once,
// which code cannot tell from a scoreboard making it wait.
#include "sim/gen/send.h"

enum { LARGEST_PAYLOAD = 30 * GEN_REGISTER_SIZE, LARGEST_RESPONSE = 31 * GEN_REGISTER_SIZE };

static bool overlaps(unsigned first, unsigned first_size, unsigned second, unsigned second_size) {
  return first < second + second_size && second < first + first_size;
}

static const char *plan_message(const struct target *target,
                                const struct gen_instruction *instruction, uint32_t descriptor,
                                uint32_t extended_descriptor, struct sim_gen_send *send) {
  const char *problem =
      gen_decode_message(target, instruction->shared_function, descriptor, &send->message);
  if (problem) {
    return problem;
  }
  if ((send->message.kind == GEN_MESSAGE_END_OF_THREAD) != instruction->end_of_thread) {
    return "a thread ends with the thread spawner's message, and no other";
  }
  bool is_split = gen_opcodes[instruction->opcode].form == GEN_FORM_SPLIT_SEND;
  unsigned first = gen_payload_length(descriptor);
  unsigned second = is_split ? gen_second_payload_length(extended_descriptor) : 0;
  gen_fit_message(&send->message, first + second);
  struct gen_message_lengths lengths = gen_message_lengths(&send->message);
  unsigned before_data = lengths.header + lengths.addresses;
  if (first + second != before_data + lengths.data ||
      gen_response_length(descriptor) != lengths.response) {
    return "the lengths of its payload and response are not those of the message";
  }
  if (send->message.lane_count && !send->message.is_simd4x2 &&
      instruction->execution_size > send->message.lane_count) {
    return "it has more lanes than its message";
  }
  send->lengths = lengths;
  send->drops_response = gen_is_null(instruction->destination) || lengths.response == 0;
  send->response = instruction->destination.number * GEN_REGISTER_SIZE;
  unsigned response_size = send->drops_response ? 0 : lengths.response * GEN_REGISTER_SIZE;
  if (response_size && (instruction->destination.file != GEN_FILE_GENERAL ||
                        send->response + response_size > SIM_GEN_GENERAL_SIZE)) {
    return "its response does not lie in the general registers";
  }
  send->needs_copy = second && first != before_data;
  for (unsigned index = 0; index < 2; index++) {
    unsigned start = instruction->sources[index].number * GEN_REGISTER_SIZE;
    unsigned size = (index ? second : first) * GEN_REGISTER_SIZE;
    if (size && (instruction->sources[index].file != GEN_FILE_GENERAL ||
                 start + size > SIM_GEN_GENERAL_SIZE)) {
      return "its payload does not lie in the general registers";
    }
    send->payloads[index] = size ? start : 0;
    send->payload_sizes[index] = size;
    send->needs_copy |= size && overlaps(start, size, send->response, response_size);
  }
  return NULL;
}

// The gateway and the thread spawner know a thread by what r0 held.
static void require_from_header(const struct sim_gen_machine *machine, const uint8_t *payload,
                                unsigned dword, uint32_t bits, const char *what) {
  if ((sim_gen_dword(payload, dword) ^ sim_gen_dword(machine->initial_registers, dword)) & bits) {
    sim_fault(machine->thread, SIM_NO_LANE, "the message lacks %s from r0.%u", what, dword);
  }
}

static void signal_barrier(struct sim_gen_machine *machine, const uint8_t *payload) {
  if (!machine->thread->group->dispatch->kernel->has_barrier) {
    sim_fault(machine->thread, SIM_NO_LANE, "a barrier in a kernel that does not declare one");
  }
  if (machine->has_signalled_barrier) {
    sim_fault(machine->thread, SIM_NO_LANE, "a second barrier before the wait for the first");
  }
  require_from_header(machine, payload, 2,
                      machine->code->is_gen7                     ? 0x0f000000
                      : machine->code->target->generation >= 110 ? 0x7f000000
                                                                 : 0x8f000000,
                      "the barrier's id");
  machine->has_signalled_barrier = true;
}

const struct sim_gen_operation *sim_gen_run_wait(struct sim_gen_machine *machine,
                                                 const struct sim_gen_operation *operation) {
  if (!machine->has_signalled_barrier) {
    sim_fault(machine->thread, SIM_NO_LANE, "a wait that no barrier message would end");
  }
  machine->has_signalled_barrier = false;
  machine->thread->barrier_lanes = sim_gen_active_lanes(machine);
  machine->stop = SIM_STOP_BARRIER;
  machine->resume = operation + 1;
  return NULL;
}

static void end_thread(struct sim_gen_machine *machine, const uint8_t *payload) {
  require_from_header(machine, payload, 5, 0x3ff, "the thread's id");
  if (machine->enabled != machine->dispatched) {
    sim_fault(machine->thread, __builtin_ctz(machine->enabled ^ machine->dispatched),
              "the thread ends while a lane waits elsewhere");
  }
  if (machine->has_signalled_barrier) {
    sim_fault(machine->thread, SIM_NO_LANE, "the thread ends without waiting for its barrier");
  }
  machine->stop = SIM_STOP_END;
}

static bool is_in_nested_divergence(const struct sim_gen_machine *machine) {
  unsigned places = 0;
  for (uint32_t meeting = 1; meeting <= machine->code->meeting_count && places < 2; meeting++) {
    places += machine->waiting[meeting] != 0;
  }
  return places == 2;
}

// Gen12 runs two threads in step. In nested divergent code, one that has no lane in a block may be
// dragged through it, and its NoMask instructions then run on stale values. Threads run alone here,
// so this refuses the sends that could then do harm: unguarded ones that compute their addresses.
static void check_fusion(const struct sim_gen_machine *machine,
                         const struct gen_instruction *instruction,
                         const struct gen_message *message) {
  bool is_harmless = message->kind == GEN_MESSAGE_SCRATCH || message->kind == GEN_MESSAGE_FENCE ||
                     message->kind == GEN_MESSAGE_BARRIER ||
                     message->kind == GEN_MESSAGE_END_OF_THREAD ||
                     message->kind == GEN_MESSAGE_SAMPLER_FLUSH;
  if (is_harmless || machine->enabled == machine->dispatched) {
    return;
  }
  if (!machine->enabled || (!instruction->predicate && is_in_nested_divergence(machine))) {
    sim_fault(machine->thread, SIM_NO_LANE,
              "a NoMask send in nested divergent code needs a predicate that fails when no lane is "
              "enabled, since fused threads run it even then");
  }
}

static const struct sim_gen_operation *deliver(struct sim_gen_machine *machine,
                                               const struct sim_gen_operation *operation,
                                               const struct sim_gen_send *send) {
  uint32_t mask = sim_gen_mask(machine, operation);
  if (mask == 0 && send->message.kind != GEN_MESSAGE_END_OF_THREAD) {
    return operation + 1;
  }
  if (operation->forced && machine->code->target->generation == 120) {
    check_fusion(machine, operation->instruction, &send->message);
  }
  uint8_t copy[LARGEST_PAYLOAD];
  uint8_t dropped[LARGEST_RESPONSE];
  const uint8_t *payload = machine->registers + send->payloads[0];
  const uint8_t *second = machine->registers + send->payloads[1];
  if (send->needs_copy) {
    payload = memcpy(copy, payload, send->payload_sizes[0]);
    memcpy(copy + send->payload_sizes[0], second, send->payload_sizes[1]);
  }
  const uint8_t *addresses = payload + send->lengths.header * GEN_REGISTER_SIZE;
  struct sim_gen_request request = {
      .machine = machine,
      .operation = operation,
      .message = &send->message,
      .mask = mask,
      .header = send->lengths.header ? payload : NULL,
      .addresses = addresses,
      .data = send->payload_sizes[1] && !send->needs_copy
                  ? second
                  : addresses + send->lengths.addresses * GEN_REGISTER_SIZE,
      .response = send->drops_response ? dropped : machine->registers + send->response,
  };
  switch (send->message.kind) {
  case GEN_MESSAGE_UNTYPED:
  case GEN_MESSAGE_BYTE_SCATTERED:
  case GEN_MESSAGE_SCATTERED:
  case GEN_MESSAGE_ATOMIC:
    sim_gen_access_lanes(&request);
    break;
  case GEN_MESSAGE_BLOCK:
  case GEN_MESSAGE_SCRATCH:
    sim_gen_access_block(&request);
    break;
  case GEN_MESSAGE_SAMPLE:
  case GEN_MESSAGE_TEXEL:
    if (send->message.is_simd4x2) {
      sim_gen_load_constant(&request);
      break;
    }
    if (request.header && send->message.kind == GEN_MESSAGE_SAMPLE) {
      require_from_header(machine, payload, 3, ~UINT32_C(0x1f), "the sampler table's address");
    }
    sim_gen_sample(&request);
    break;
  case GEN_MESSAGE_TYPED:
    sim_gen_access_typed(&request);
    break;
  case GEN_MESSAGE_IMAGE_BLOCK:
    sim_gen_access_image_block(&request);
    break;
  case GEN_MESSAGE_FENCE:
  case GEN_MESSAGE_SAMPLER_FLUSH:
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    sim_fill_with_garbage(request.response, send->lengths.response * GEN_REGISTER_SIZE);
    break;
  case GEN_MESSAGE_BARRIER:
    signal_barrier(machine, payload);
    break;
  case GEN_MESSAGE_END_OF_THREAD:
    end_thread(machine, payload);
    return NULL;
  }
  return operation + 1;
}

static const struct sim_gen_operation *run_send(struct sim_gen_machine *machine,
                                                const struct sim_gen_operation *operation) {
  return deliver(machine, operation, &operation->send);
}

static const struct sim_gen_operation *
run_computed_send(struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  uint32_t descriptor;
  uint32_t extended;
  gen_read_descriptors(instruction, machine->registers + SIM_GEN_ADDRESS, &descriptor, &extended);
  struct sim_gen_send send;
  const char *problem =
      plan_message(machine->code->target, instruction, descriptor, extended, &send);
  if (problem) {
    sim_fault(machine->thread, SIM_NO_LANE, "cannot send descriptor 0x%08x: %s", descriptor,
              problem);
  }
  return deliver(machine, operation, &send);
}

const char *sim_gen_plan_send(const struct target *target, struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  if (instruction->descriptor_in_register || instruction->extended_descriptor_in_register) {
    operation->run = run_computed_send;
    return NULL;
  }
  operation->run = run_send;
  return plan_message(target, instruction, instruction->descriptor,
                      instruction->extended_descriptor, &operation->send);
}
