// What Ivy Bridge and Haswell do differently, and what Beignet's runtime gives a thread. iga64
// assembles each listing for Haswell; for Ivy Bridge its instructions are encoded again.
#include "isa/gen/message.h"
#include "object/beignet.h"
#include "object/gen7.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/sim/gen_listing.h"
#include "utests/sim/machine.h"
#include "utests/suite.h"

enum { IVB = 1, HSW = 2, BOTH = IVB | HSW };

static struct text for_ivy_bridge(struct context *context, struct text code) {
  const struct target *from = target_find("hsw");
  const struct target *to = target_find("ivb");
  struct text result = {.arena = &context->arena};
  const uint8_t *bytes = (const uint8_t *)code.bytes;
  for (size_t offset = 0; offset < gen_unpadded_size(bytes, code.length);
       offset += GEN_NATIVE_SIZE) {
    struct gen_instruction instruction;
    ck_assert_pstr_eq(gen_decode(from, bytes + offset, code.length - offset, &instruction), NULL);
    if (gen_is_send(&instruction) && instruction.shared_function == GEN_SHARED_DATA_CACHE_1) {
      struct gen_message message;
      gen_decode_message(from, instruction.shared_function, instruction.descriptor, &message);
      gen_fit_message(&message, gen_payload_length(instruction.descriptor));
      gen_encode_message(to, &message, &instruction);
    }
    uint8_t encoded[GEN_NATIVE_SIZE];
    text_append(&result, (const char *)encoded, gen_encode(to, &instruction, encoded));
  }
  return result;
}

// The payload has the local ids in r1, the block numbers in r2, and in r3 the addresses of the
// buffer and of its second half as a constant buffer, an offset in local memory, and the thread's
// index. The buffer is surface 2, and the program's constants are the dwords 100 and 101.
static struct object_kernel describe(struct arena *arena) {
  static struct object_argument arguments[] = {{.kind = OBJECT_ARGUMENT_GLOBAL},
                                               {.kind = OBJECT_ARGUMENT_CONSTANT},
                                               {.kind = OBJECT_ARGUMENT_LOCAL, .alignment = 16}};
  static struct object_field fields[] = {
      {.offset = 64, .size = 4},
      {.offset = 68, .size = 4, .index = 1},
      {.offset = 72, .size = 4, .index = 2},
      {.kind = OBJECT_FIELD_PRIVATE_BASE, .offset = 80, .size = 4}};
  static struct zebin_thread_field thread_fields[] = {
      {.kind = ZEBIN_THREAD_LOCAL_ID_X},
      {.kind = ZEBIN_THREAD_BLOCK_NUMBERS, .offset = 32},
      {.kind = ZEBIN_THREAD_INDEX, .offset = 76}};
  static struct zebin_binding binding = {.index = 2};
  struct zebin_kernel zebin = {.register_count = 128,
                               .scratch_size = 64,
                               .private_size = 32,
                               .bindings = {.items = &binding, .count = 1},
                               .thread_fields = {.items = thread_fields, .count = 3}};
  return (struct object_kernel){.name = "k",
                                .arguments = {.items = arguments, .count = 3},
                                .fields = {.items = fields, .count = 4},
                                .payload_size = 96,
                                .lane_count = 8,
                                .local_size = 40,
                                .has_barrier = true,
                                .zebin = arena_copy(arena, &zebin, sizeof zebin)};
}

static void load(struct machine *machine, bool is_haswell, bool is_in_elf, const char *body) {
  static const uint32_t constants[] = {100, 101};
  struct context *context = &machine->context;
  struct arena *arena = &context->arena;
  struct text code = assemble_gen(
      context, target_find("hsw"),
      arena_format(arena,
                   "mov (8) r10.0<1>:d r1.0<8;8,1>:d\n mov (8) r20.0<1>:d 0:w\n"
                   "shl (8) r11.0<1>:d r10.0<8;8,1>:d 2:w\n%s\n"
                   "shl (8) r19.0<1>:d r10.0<8;8,1>:d 2:w\n send (8) null r19 0xC 0x04026E02\n"
                   "(W) mov (8) r127.0<1>:ud r0.0<8;8,1>:ud\n"
                   "(W) send (8) null r127 0x27 0x02000010 {EOT}\n",
                   body));
  code = is_haswell ? code : for_ivy_bridge(context, code);
  struct object_program *program = machine->program = ARENA_NEW(arena, struct object_program);
  program->target = target_find(is_haswell ? "hsw" : "ivb");
  VECTOR_PUSH(arena, &program->segments,
              (struct object_segment){.bytes = (const uint8_t *)code.bytes,
                                      .stored_size = code.length,
                                      .size = code.length});
  VECTOR_PUSH(arena, &program->segments,
              (struct object_segment){.kind = OBJECT_SEGMENT_CONSTANT,
                                      .bytes = (const uint8_t *)constants,
                                      .stored_size = sizeof constants,
                                      .size = sizeof constants});
  VECTOR_PUSH(arena, &program->kernels, describe(arena));
  if (!is_in_elf) {
    machine->output = object_beignet_write(context, program);
    machine->program = NULL;
  }
  machine_load(machine);
  machine->work_item_count = machine->group_size = 8;
  machine->arguments[1] =
      (struct sim_argument){.address = machine->buffer->address + 1024, .size = 32};
  machine->arguments[2].size = 32;
  for (uint32_t index = 0; index < 8; index++) {
    memcpy(machine->buffer->bytes + 1024 + index * sizeof index, &(uint32_t){70 + index},
           sizeof index);
  }
}

#define PAYLOAD(dword) "r3." #dword "<0;1,0>:ud"
#define READ(surface) "send (8) r20 r12 0xC 0x02106E" #surface "\n"
#define WRITE(surface)                                                                             \
  "mov (8) " TO(13) ":d " R(10) ":d\n send (8) null r12 0xC 0x04026E" #surface "\n"
#define OFFSETS_FROM(base) "add (8) " TO(12) ":ud " R(11) ":ud " base "\n"
#define FIND_LOCAL_MEMORY "(W) shr (1) sr0.1<1>:ud r0.0<0;1,0>:ud 16:uw {Switch}\n"
#define OWN_PRIVATE_MEMORY                                                                         \
  "(W) shl (1) " TO(30) ":ud " ONE(30) ":ud 5:uw\n" OFFSETS_FROM(ONE(30) ":ud")
#define IVB_THREAD "(W) and (1) " TO(30) ":ud r0.5<0;1,0>:ud 0x1ff:uw\n"
#define HSW_THREAD                                                                                 \
  IVB_THREAD "(W) shr (1) " TO(31) ":ud " ONE(                                                     \
      30) ":ud 7:uw\n"                                                                             \
          "(W) and (1) " TO(30) ":ud " ONE(30) ":ud 0x7f:uw\n (W) shl (1) " TO(30) ":ud " ONE(     \
              30) ":ud 2:uw\n"                                                                     \
                  "(W) add (1) " TO(30) ":ud " ONE(30) ":ud " ONE(31) ":ud\n"
#define LANES {0, 1, 2, 3, 4, 5, 6, 7}

// clang-format off
static const struct {
  unsigned targets;
  const char *body;
  uint32_t results[8];
  const char *fault;
} cases[] = {
    // Only the low word of the second factor counts, which mach then completes.
    {BOTH, SET(12, 0x30002) "mul (8) " TO(20) ":d " R(10) ":d " R(12) ":d", .results = {0, 2, 4, 6, 8, 10, 12, 14}},
    {BOTH, SET(12, 0x30002) "mul (8) " TO(20) ":d " R(12) ":d 2:d", .results = ALL(0x60004)},
    {BOTH, SET(12, 0x80000001) "mul (8) acc0.0<1>:ud " R(10) ":ud " R(12) ":ud\n"
     "mach (8) " TO(20) ":ud " R(10) ":ud " R(12) ":ud {AccWrEn}", .results = {0, 0, 1, 1, 2, 2, 3, 3}},
    {BOTH, "and (8) " TO(20) ":d -" R(10) ":d 15:w", .results = {0, 15, 14, 13, 12, 11, 10, 9}},
    {BOTH, SET(12, 0x3f801001) "f32to16 (8) r20.0<2>:w " R(12) ":f", .results = ALL(0x3c01)},
    {BOTH, SET(12, 1) "f16to32 (8) " TO(20) ":f r12.0<16;8,2>:w", .results = ALL(0x33800000)},
    {BOTH, "mul (8) " TO(20) ":f " R(10) ":f 2.0:f", .results = ALL(0)},
    {BOTH, MODE(0x80), .fault = "no bit that keeps float or half denormals"},

    {BOTH, "cmp (8) (lt)f0.0 " TO(12) ":d " R(10) ":d 3:w\n (f0.0) if (8) ELSE END\n" COUNT(1) "else (8) END\n ELSE:\n" COUNT(2)
     "END:\n endif (8) NEXT\n NEXT:", .results = {1, 1, 1, 2, 2, 2, 2, 2}},
    {BOTH, "(W) jmpi NEXT\n" COUNT(1) "NEXT:\n" COUNT(2), .results = ALL(2)},
    {BOTH, "(W) add (1) ip<1>:ud ip<0;1,0>:ud 32:w {Switch}\n" COUNT(1) COUNT(2), .results = ALL(2)},
    {BOTH, "(W) add (1) ip<1>:ud ip<0;1,0>:ud 24:w {Switch}\n" COUNT(1), .fault = "where no instruction"},

    {BOTH, "add (8) " TO(20) ":d r2.0<8;8,1>:uw " PAYLOAD(3), .results = ALL(0)},
    {BOTH, "mov (8) " TO(20) ":d " PAYLOAD(2), .results = ALL(48)},
    {BOTH, OFFSETS_FROM(PAYLOAD(0)) READ(02), .fault = "out-of-bounds read"},
    {BOTH, OFFSETS_FROM("0:uw") READ(03), .fault = "entry 3 holds no buffer"},

    // Constants, by untyped and dword-scattered reads and by the sampler.
    {BOTH, OFFSETS_FROM(PAYLOAD(1)) READ(00), .results = {70, 71, 72, 73, 74, 75, 76, 77}},
    {BOTH, "and (8) " TO(12) ":d " R(10) ":d 1:w\n send (8) r20 r12 0x9 0x0210C200",
     .results = {100, 101, 100, 101, 100, 101, 100, 101}},
    {BOTH, "add (8) " TO(12) ":ud " PAYLOAD(1) " 8:uw\n (W) send (8) r13 r12 0x2 0x02107000\n"
     "mov (8) " TO(20) ":d r13.0<0;4,1>:d", .results = {72, 73, 74, 75, 72, 73, 74, 75}},
    {BOTH, OFFSETS_FROM("12:uw") READ(00), .fault = "at offset 12 of the program's constants"},
    {BOTH, OFFSETS_FROM(PAYLOAD(1)) "add (8) " TO(12) ":d " R(12) ":d -4:w\n" READ(00), .fault = "at offset -4 of the buffer"},
    {BOTH, OFFSETS_FROM(PAYLOAD(1)) WRITE(00), .fault = "read-only"},

    {IVB, OFFSETS_FROM(PAYLOAD(2)) WRITE(FE) READ(FE), .results = LANES},
    {HSW, OFFSETS_FROM(PAYLOAD(2)) WRITE(FE), .fault = "sr0.1"},
    {HSW, FIND_LOCAL_MEMORY OFFSETS_FROM(PAYLOAD(2)) WRITE(FE) READ(FE), .results = LANES},
    {IVB, OFFSETS_FROM("0x10000000:ud") READ(FE), .fault = "of local memory"},
    {IVB, IVB_THREAD OWN_PRIVATE_MEMORY WRITE(01) READ(01), .results = LANES},
    {HSW, HSW_THREAD OWN_PRIVATE_MEMORY WRITE(01) READ(01), .results = LANES},
    {HSW, IVB_THREAD OWN_PRIVATE_MEMORY WRITE(01), .fault = "the thread's private memory"},
    {BOTH, OFFSETS_FROM("0:uw") READ(01), .fault = "the thread's private memory"},

    // Ivy Bridge has 1 KiB of scratch space here, and Haswell 2 KiB.
    {HSW, "(W) mov (8) " TO(9) ":ud " R(0) ":ud\n (W) send (8) null r9 0xA 0x040E003F\n"
     "(W) send (8) r20 r0 0xA 0x021C003F", .results = LANES},
    {IVB, "(W) send (8) r20 r0 0xA 0x021C0020", .fault = "at offset 1024 of the thread's scratch space"},
    {BOTH, "(W) and (8) " TO(12) ":ud r0.2<0;1,0>:ud 0x0f000000:ud\n (W) send (1) null r12 0x3 0x02008004\n"
     "(W) wait n0.0<0;1,0>:ud\n" COUNT(1), .results = ALL(1)},
    {BOTH, SET(12, 0) "(W) send (1) null r12 0x3 0x02008004", .fault = "the barrier's id"},
};
// clang-format on

START_TEST(a_listing_gives_its_result_or_fault) {
  for (unsigned variant = 0; variant < 4; variant++) {
    bool is_haswell = variant / 2;
    if (!(cases[_i].targets & (is_haswell ? HSW : IVB))) {
      continue;
    }
    struct machine machine;
    machine_start(&machine);
    load(&machine, is_haswell, variant % 2, cases[_i].body);
    const char *message = machine_run(&machine);
    ck_assert_msg(cases[_i].fault ? message && strstr(message, cases[_i].fault) : !message,
                  "variant %u: got %s", variant, message ? message : "no fault");
    if (!message) {
      ck_assert_mem_eq(machine.buffer->bytes, cases[_i].results, sizeof cases[_i].results);
    }
    machine_stop(&machine);
  }
}
END_TEST

START_TEST(only_beignets_container_may_read_a_dword_too_many) {
  struct machine machine;
  machine_start(&machine);
  load(&machine, false, _i,
       OFFSETS_FROM(PAYLOAD(1)) "add (8) " TO(12) ":d " R(12) ":d 4:w\n" READ(00));
  const char *message = machine_run(&machine);
  const uint32_t *results = (const uint32_t *)machine.buffer->bytes;
  ck_assert(_i ? message && strstr(message, "at offset 32 of the buffer")
               : !message && results[6] == 77 && results[7] != 0);
  machine_stop(&machine);
}
END_TEST

START_TEST(a_last_thread_is_told_its_index_and_its_idle_lanes) {
  struct machine machine;
  machine_start(&machine);
  load(&machine, _i, false, "add (8) " TO(20) ":ud r2.7<0;1,0>:uw " PAYLOAD(3));
  machine.work_item_count = machine.group_size = 11;
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  ck_assert_mem_eq(machine.buffer->bytes + 28, ((uint32_t[]){0, 0x10000, 0x10000, 0x10000, 0}), 20);
  machine_stop(&machine);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_listing_gives_its_result_or_fault, 0, ARRAY_LENGTH(cases));
  tcase_add_loop_test(tests, only_beignets_container_may_read_a_dword_too_many, 0, 2);
  tcase_add_loop_test(tests, a_last_thread_is_told_its_index_and_its_idle_lanes, 0, 2);
}
