// Single instructions and faults, assembled by iga64, against what the manual says of them.
#include "object/zebin.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/sim/gen_listing.h"
#include "utests/sim/machine.h"
#include "utests/suite.h"

// One thread of 8 lanes starts with its lane numbers in r10 and zeros in r20, and ends by storing
// r20 in the buffer, which is binding table entry 0 and has its address in r2.
static void load(struct machine *machine, const char *target, const char *source) {
  static struct zebin_binding binding;
  static struct zebin_kernel zebin = {.register_count = 128,
                                      .local_id_count = 1,
                                      .scratch_size = 1024,
                                      .bindings = {.items = &binding, .count = 1}};
  static struct object_argument argument = {.kind = OBJECT_ARGUMENT_GLOBAL};
  static struct object_field field = {.size = 8};
  struct arena *arena = &machine->context.arena;
  struct text code = assemble_gen(&machine->context, target_find(target), source);
  machine->program = ARENA_NEW(arena, struct object_program);
  machine->program->target = target_find(target);
  VECTOR_PUSH(arena, &machine->program->segments,
              (struct object_segment){.bytes = (const uint8_t *)code.bytes,
                                      .stored_size = code.length,
                                      .size = code.length});
  VECTOR_PUSH(arena, &machine->program->kernels,
              (struct object_kernel){.name = "k",
                                     .arguments = {.items = &argument, .count = 1},
                                     .fields = {.items = &field, .count = 1},
                                     .lane_count = 8,
                                     .local_size = 64,
                                     .zebin = &zebin});
  machine->work_item_count = machine->group_size = 8;
  machine_load(machine);
}

#define PROLOGUE "mov (8) r10.0<1>:d r1.0<8;8,1>:uw\n mov (8) r20.0<1>:d 0:w\n"

static void assemble(struct machine *machine, const char *body) {
  load(machine, "skl",
       arena_format(&machine->context.arena,
                    PROLOGUE "%s\n"
                             "shl (8) r11.0<1>:d r10.0<8;8,1>:d 2:w\n"
                             "sends (8) null r11 r20 0x4C 0x02026E00\n"
                             "(W) mov (8) r127.0<1>:ud r0.0<8;8,1>:ud\n"
                             "(W) send (8) null r127 0x27 0x02000010 {EOT}\n",
                    body));
}

// The body starts with nothing running, and with each lane's offset in the buffer in r11.
static void assemble_gen12(struct machine *machine, const char *body) {
  load(machine, "tgllp",
       arena_format(&machine->context.arena,
                    PROLOGUE "shl (8) r11.0<1>:d r10.0<8;8,1>:d 2:w {@2}\n sync.nop null {@1}\n%s\n"
                             "sync.allwr null\n"
                             "send.dc1 (8) null r11 r20 0x40 0x02026E00 {@1,$0}\n"
                             "(W) mov (8) r127.0<1>:ud r0.0<8;8,1>:ud\n"
                             "(W) send.ts (8) null r127 null 0x0 0x02000010 {EOT,@1}\n",
                    body));
}

// clang-format off
static const struct {
  const char *body;
  uint32_t results[8];
} results[] = {
    {"mov (8) " TO(20) ":d r10.1<2;2,0>:d", {1, 1, 3, 3, 5, 5, 7, 7}},
    {SET(12, 0x7fffffff) "add (8) (sat)" TO(20) ":d " R(12) ":d " R(10) ":d", ALL(0x7fffffff)},
    {"add (8) (sat)" TO(20) ":ud -" R(10) ":d 2:w", {2, 1}},
    {"avg (8) " TO(20) ":d " R(10) ":d 1:w", {1, 1, 2, 2, 3, 3, 4, 4}},
    {SET(12, 0xfffffffd) "addc (8) " TO(13) ":ud " R(12) ":ud " R(10) ":ud {AccWrEn}\n"
     "mov (8) " TO(20) ":ud acc0.0<8;8,1>:ud", {0, 0, 0, 1, 1, 1, 1, 1}},
    {"subb (8) " TO(13) ":ud " R(10) ":ud 2:ud {AccWrEn}\n"
     "mov (8) " TO(20) ":ud acc0.0<8;8,1>:ud", {1, 1}},
    {SET(12, 0x80000001) "mul (8) acc0.0<1>:d " R(10) ":d r12.0<16;8,2>:uw\n"
     "mach (8) " TO(20) ":d " R(10) ":d " R(12) ":d {AccWrEn}", {0, -1, -1, -2, -2, -3, -3, -4}},
    {"fbl (8) " TO(20) ":ud " R(10) ":ud", {-1, 0, 1, 0, 2, 0, 1, 0}},
    {"add (8) " TO(12) ":d " R(10) ":d -4:w\n fbh (8) " TO(20) ":ud " R(12) ":d",
     {30, 30, 31, -1, -1, 31, 30, 30}},
    {"bfrev (8) " TO(12) ":ud " R(10) ":ud\n shr (8) " TO(20) ":ud " R(12) ":ud 61:w",
     {0, 4, 2, 6, 1, 5, 3, 7}},
    {SET(12, 3) SET(13, 0x6c) "bfe (8) " TO(20) ":d r12.0<2;1>:d r10.0<2;1>:d r13.0<1>:d",
     {-4, -2, 3, -3, -2, 3, 1, 0}},
    {SET(12, 2) SET(14, 0xf00) "bfi1 (8) " TO(13) ":ud " R(12) ":ud 7:ud\n"
     "bfi2 (8) " TO(20) ":ud r13.0<2;1>:ud r10.0<2;1>:ud r14.0<1>:ud",
     {0xe00, 0xe80, 0xf00, 0xf80, 0xe00, 0xe80, 0xf00, 0xf80}},
    {"mov (4) " TO(12) ":f 0x30b04000:vf\n mov (4) " TO(20) ":d r12.0<4;4,1>:f", {0, 2, -1, 1}},
    // Denormals are flushed until cr0 keeps them, and a plain move never flushes.
    {"mul (8) " TO(20) ":f " R(10) ":f 2.0:f", ALL(0)},
    {MODE(0x80) "mul (8) " TO(20) ":f " R(10) ":f 2.0:f", {0, 2, 4, 6, 8, 10, 12, 14}},
    {"mov (8) " TO(20) ":f " R(10) ":f", {0, 1, 2, 3, 4, 5, 6, 7}},
    {MODE(0x90) "add (8) " TO(12) ":f " R(10) ":f 1.0:f\n and (8) " TO(20) ":d " R(12) ":d 7:w",
     {0, 1, 1, 1, 1, 1, 1, 1}},
    {SET(12, 0x7fc00000) "sel (8) (lt)f0.0 " TO(20) ":f " R(12) ":f 2.0:f", ALL(0x40000000)},
    {SET(12, 0xff800000) "mov (8) " TO(20) ":d " R(12) ":f", ALL(0x80000000)},
    {BELOW(3) "(f0.0.all2h) mov (8) " TO(20) ":d 1:w\n (~f0.0.any4h) " COUNT(2),
     {1, 1, 0, 0, 2, 2, 2, 2}},
    {"mul (8) " TO(12) ":uw r10.0<16;8,2>:uw 0xfffc:uw\n add (8) a0.0<1>:uw " R(12) ":uw 348:uw\n"
     "mov (8) " TO(20) ":d r[a0.0]<1,0>:d", {7, 6, 5, 4, 3, 2, 1, 0}},
    {BELOW(3) "(f0.0) if (8) ELSE END\n" COUNT(1) "else (8) END END\n ELSE:\n"
     "(W) mov (1) " TO(12) ":ud ce0.0<0;1,0>:ud\n and (8) " TO(20) ":ud " ONE(12) ":ud 255:uw\n"
     "END:\n endif (8) NEXT\n NEXT:", {1, 1, 1, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8}},
    {"mov (8) " TO(12) ":d 0:w\n TOP:\n add (8) " TO(12) ":d " R(12) ":d 1:w\n"
     "cmp (8) (gt)f0.0 null<1>:d " R(12) ":d " R(10) ":d\n (f0.0) break (8) LAST LAST\n"
     "and (8) (ne)f0.0 null<1>:d " R(12) ":d 1:w\n (f0.0) cont (8) LAST LAST\n" COUNT(1)
     "LAST:\n while (8) TOP", {0, 0, 1, 1, 2, 2, 3, 3}},
    {BELOW(3) "(f0.0) goto (8) END END\n" COUNT(1) "END:\n join (8) NEXT\n NEXT:\n" COUNT(2),
     {3, 3, 3, 2, 2, 2, 2, 2}},
    {BELOW(6) "(f0.0) call (8) r30.0 INNER\n" COUNT(4) "(W) jmpi DONE\n INNER:\n" COUNT(1)
     BELOW(2) "(f0.0) ret (8) r30.0\n" COUNT(2) "ret (8) r30.0\n DONE:",
     {5, 5, 7, 7, 7, 7, 4, 4}},
    {"(W) sends (8) null r0 r10 0x4A 0x020E001F\n (W) send (8) r20 r0 0xA 0x021C001F",
     {0, 1, 2, 3, 4, 5, 6, 7}},
};

static const struct {
  const char *body;
  const char *message;
} faults[] = {
    {"send (8) r20 r40 0xC 0x02106E00", "out-of-bounds read"},
    {"send (8) r20 r10 0xC 0x02106E00", "misaligned access"},
    {"send (8) r20 r20 0xC 0x02106E07", "entry 7 holds no buffer"},
    {SET(12, 64) "send (8) r20 r12 0xC 0x02106EFE", "at offset 64 of local memory"},
    {"send (8) r20 r20 0xC 0x02106EFF", "of the thread's scratch space"},
    {"(W) send (8) r20 r0 0xA 0x021C0020", "at offset 1024 of the thread's scratch space"},
    {"add (8) " TO(12) ":q " ONE(2) ":q -4:w\n send (8) r20 r12 0xC 0x041401FF",
     "at offset -4 of the buffer"},
    {"send (8) r20 r0 0x2 0x021B8000", "holds no image"},
    {"send (8) r20 r20 0xB 0x02100000", "not supported"},
    {"(W) mov (1) a0.0<1>:uw 4096:uw\n mov (8) " TO(20) ":d r[a0.0]<0;1,0>:d", "indirect operand"},
    {"(W) wait n0.0<0;1,0>:ud", "no barrier message"},
    {"(W) send (1) null r0 0x3 0x02000004", "does not declare one"},
    {"(W) mov (1) r0.5<1>:ud 0x3ff:ud", "the thread's id"},
    {BELOW(3) "(f0.0) goto (8) END END\n (W) jmpi NEXT\n END:\n join (8) NEXT\n NEXT:",
     "a lane waits elsewhere"},
    {"TOP:\n (W) jmpi TOP", "runaway"},
    {SET(30, 4) "ret (8) r30.0", "where no instruction"},
    {"dp4 (8) " TO(20) ":f " R(10) ":f " R(10) ":f", "not simulated"},
    {"add (8) " TO(20) ":f " R(10) ":f " R(10) ":d", "kernel 'k'"},
};
// clang-format on

START_TEST(an_instruction_gives_its_result) {
  struct machine machine;
  machine_start(&machine);
  assemble(&machine, results[_i].body);
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  ck_assert_mem_eq(machine.buffer->bytes, results[_i].results, sizeof results[_i].results);
  machine_stop(&machine);
}
END_TEST

START_TEST(a_fault_names_its_cause) {
  struct machine machine;
  machine_start(&machine);
  assemble(&machine, faults[_i].body);
  const char *message = machine_run(&machine);
  ck_assert_msg(message && strstr(message, faults[_i].message), "got %s", message);
  machine_stop(&machine);
}
END_TEST

#define COPY(to, from, mark) "mov (8) " TO(to) ":d " R(from) ":d " mark "\n"
#define LOAD(to, from, mark) "send.dc1 (8) r" #to " r" #from " null 0x0 0x02106E00 " mark "\n"
#define ROOT(to, from, mark) "math.sqt (8) " TO(to) ":f " R(from) ":f " mark "\n"
#define FILL SET(30, 0) SET(31, 0) SET(32, 0)
#define NESTED(send)                                                                               \
  BELOW(4)                                                                                         \
  "(f0.0) if (8) A A\n" BELOW(2) "(f0.0) if (8) B B\n" send                                        \
                                 "B:\n endif (8) A\n A:\n endif (8) C\n C:\n"

// clang-format off
static const struct {
  const char *body;
  uint32_t results[8];
} gen12_results[] = {
    {SET(12, 0x80000001) "rol (8) " TO(20) ":ud " R(12) ":ud " R(10) ":ud {@1}",
     {0x80000001, 3, 6, 12, 24, 48, 96, 192}},
    {"ror (8) " TO(20) ":ud " R(10) ":ud 33:uw", {0, 0x80000000, 1, 0x80000001, 2, 0x80000002, 3, 0x80000003}},
    {"mad (8) " TO(20) ":d 1:w r10.0<8;1>:d -3:w", {1, -2, -5, -8, -11, -14, -17, -20}},
    {SET(12, 0x10001) "mul (8) acc0.0<1>:d " R(10) ":d r12.0<16;8,2>:uw {@1}\n"
     "mach (8) " TO(20) ":d " R(10) ":d " R(12) ":d",
     {0, 0x10001, 0x20002, 0x30003, 0x40004, 0x50005, 0x60006, 0x70007}},
    {BELOW(3) "(f0.0) goto (8) A A\n" COUNT(1) "A:\n join (8) B\n B:\n", {0, 0, 0, 1, 1, 1, 1, 1}},
    {"(W) mov (1) r12.0<1>:d 32:w\n (W) jmpi r12.0 {@1}\n" SET(20, 1), ALL(0)},
};

// Each body with a message lacks the mark that its neighbour has.
static const struct {
  const char *body;
  const char *message;
} marks[] = {
    {SET(12, 0) COPY(13, 12, ""), "lacks @1: a source"},
    {SET(12, 0) COPY(13, 12, "{@1}"), NULL},
    {SET(12, 0) FILL COPY(13, 12, "{@5}"), "lacks @4: a source"},
    {SET(12, 0) FILL COPY(13, 12, "{@4}"), NULL},
    {SET(12, 0) ROOT(14, 10, "{$1}") "nop\n sync.nop null\n" COPY(13, 12, "{@2}"), "lacks @1"},
    {SET(12, 0) FILL FILL FILL COPY(13, 12, ""), "lacks @7"},
    {SET(12, 0) FILL FILL FILL SET(33, 0) COPY(13, 12, ""), NULL},
    {SET(12, 0) LOAD(12, 11, "{$1}"), "lacks @1: the destination is still being written"},
    {COPY(13, 12, "") LOAD(12, 11, "{$1}"), "lacks @1: the destination is still being read"},
    {COPY(13, 12, "") SET(12, 0) LOAD(12, 11, "{@1,$1}"), NULL},
    {LOAD(12, 11, "{$1}") COPY(13, 12, ""), "lacks $1.dst: a source"},
    {LOAD(12, 11, "{$1}") COPY(13, 12, "{$1.src}"), "lacks $1.dst"},
    {LOAD(12, 11, "{$1}") COPY(13, 12, "{$2.dst}"), "lacks $1.dst"},
    {LOAD(12, 11, "{$1}") COPY(13, 12, "{$1.dst}"), NULL},
    {LOAD(12, 11, "{$1}") ROOT(13, 12, "{$1}"), NULL},
    {LOAD(12, 11, "{$1}") "sync.allwr ($0,$2)\n" COPY(13, 12, ""), "lacks $1.dst"},
    {LOAD(12, 11, "{$1}") "sync.allwr ($1,$2)\n" COPY(13, 12, ""), NULL},
    {ROOT(12, 10, "{$3}") SET(12, 0), "lacks $3.dst: the destination"},
    {ROOT(12, 10, "{$3}") SET(10, 0), "lacks $3.src"},
    {ROOT(12, 10, "{$3}") "sync.allrd null\n" SET(10, 0), NULL},
    {ROOT(12, 10, "{$3}") LOAD(10, 11, "{$4}"), "lacks $3.src"},
    {"(W) mov (1) a0.0<1>:uw 384:uw\n" SET(12, 0) "mov (8) " TO(13) ":d r[a0.0]<8;8,1>:d", "lacks @1"},
    {"(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:uw {@1}\n" SET(12, 0), "cr0 or sr0 is still"},
    {"(W) mov (1) sr0.1<1>:ud 0:ud {@1}\n" SET(12, 0), "cr0 or sr0 is still"},
    // Along a jump, around a loop, and on a path that is not taken.
    {LOAD(12, 11, "{$1}") "(W) jmpi A\n sync.allwr null\n A:\n" COPY(13, 12, ""), "lacks $1.dst"},
    {"A:\n" COPY(13, 12, "") LOAD(12, 11, "{@1,$1}") "(W) jmpi A", "lacks $1.dst"},
    {LOAD(12, 11, "{$1}") BELOW(9) "(W&f0.0) jmpi A\n" COPY(13, 12, "") "A:", NULL},
    {ROOT(12, 10, "{$3}") "call (8) r30.0 A\n" COPY(13, 12, "") "A:\n ret (8) r30.0", "lacks $3.dst"},
    {NESTED("(W) " LOAD(12, 11, "{$1}")), "fused threads"},
    {NESTED("(W&f0.0.any8h) " LOAD(12, 11, "{$1}")), NULL},
};
// clang-format on

START_TEST(a_gen12_instruction_gives_its_result) {
  struct machine machine;
  machine_start(&machine);
  assemble_gen12(&machine, gen12_results[_i].body);
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  ck_assert_mem_eq(machine.buffer->bytes, gen12_results[_i].results, sizeof gen12_results->results);
  machine_stop(&machine);
}
END_TEST

START_TEST(a_missing_mark_is_a_fault) {
  struct machine machine;
  machine_start(&machine);
  assemble_gen12(&machine, marks[_i].body);
  const char *message = machine_run(&machine);
  ck_assert_msg(marks[_i].message ? message && strstr(message, marks[_i].message) : !message,
                "got %s", message);
  machine_stop(&machine);
}
END_TEST

START_TEST(registers_and_memory_start_as_garbage) {
  static const char *const bodies[] = {
      "mov (8) " TO(20) ":d " R(90) ":d",
      "shl (8) " TO(12) ":d " R(10) ":d 2:w\n send (8) r20 r12 0xC 0x02106EFE",
      "(W) send (8) r20 r0 0xA 0x021C0000",
  };
  struct machine machine;
  machine_start(&machine);
  assemble(&machine, bodies[_i]);
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  const uint32_t *words = (const uint32_t *)machine.buffer->bytes;
  for (unsigned lane = 1; lane < 8; lane++) {
    ck_assert(words[lane] != 0 && words[lane] != words[lane - 1]);
  }
  machine_stop(&machine);
}
END_TEST

START_TEST(statistics_count_what_ran) {
  struct machine machine;
  machine_start(&machine);
  assemble(&machine,
           "math.inv (16) " TO(12) ":f " R(14) ":f\n"
                                               "(W) sends (8) null r0 r10 0x8A 0x020E1000");
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  ck_assert_uint_eq(machine.statistics.instructions, 8);
  ck_assert_uint_eq(machine.statistics.cycles, 7 * 2 + 8);
  ck_assert_uint_eq(machine.statistics.memory_requests, 2);
  ck_assert_uint_eq(machine.statistics.scratch_bytes, 64);
  machine_stop(&machine);
}
END_TEST

#define WORK SET(30, 1) SET(31, 1) SET(32, 1) SET(33, 1) SET(34, 1) SET(35, 1)
#define USE(mark) "mov (8) " TO(13) ":d " R(12) ":d " mark "\n"
#define OLD_LOAD "send (8) r12 r20 0xC 0x02106E00\n"

START_TEST(a_load_that_is_waited_on_at_once_costs_more) {
  static const char *const bodies[][2] = {
      {OLD_LOAD USE("") WORK, OLD_LOAD WORK USE("")},
      {LOAD(12, 11, "{$1}") USE("{$1.dst}") WORK, LOAD(12, 11, "{$1}") WORK USE("{$1.dst}")},
  };
  struct sim_statistics statistics[2];
  for (unsigned index = 0; index < 2; index++) {
    struct machine machine;
    machine_start(&machine);
    (_i ? assemble_gen12 : assemble)(&machine, bodies[_i][index]);
    ck_assert_pstr_eq(machine_run(&machine), NULL);
    statistics[index] = machine.statistics;
    machine_stop(&machine);
  }
  ck_assert_uint_eq(statistics[0].cycles, statistics[1].cycles);
  ck_assert_uint_gt(statistics[1].load.elapsed, _i ? 146 : 400);
  ck_assert_uint_gt(statistics[0].estimated_cycles, statistics[1].estimated_cycles);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_instruction_gives_its_result, 0, ARRAY_LENGTH(results));
  tcase_add_loop_test(tests, a_fault_names_its_cause, 0, ARRAY_LENGTH(faults));
  tcase_add_loop_test(tests, registers_and_memory_start_as_garbage, 0, 3);
  tcase_add_loop_test(tests, a_gen12_instruction_gives_its_result, 0, ARRAY_LENGTH(gen12_results));
  tcase_add_loop_test(tests, a_missing_mark_is_a_fault, 0, ARRAY_LENGTH(marks));
  tcase_add_test(tests, statistics_count_what_ran);
  tcase_add_loop_test(tests, a_load_that_is_waited_on_at_once_costs_more, 0, 2);
}
