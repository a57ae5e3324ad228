// Single instructions and faults, assembled by iga64, against what the manual says of them.
#include "object/zebin.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/sim/machine.h"
#include "utests/suite.h"

// One thread of 8 lanes starts with its lane numbers in r10 and zeros in r20, and ends by storing
// r20 in the buffer, which is binding table entry 0 and has its address in r2.
static void assemble(struct machine *machine, const char *body) {
  static struct zebin_binding binding;
  static struct zebin_kernel zebin = {.register_count = 128,
                                      .local_id_count = 1,
                                      .scratch_size = 1024,
                                      .bindings = {.items = &binding, .count = 1}};
  static struct object_argument argument = {.kind = OBJECT_ARGUMENT_GLOBAL};
  static struct object_field field = {.size = 8};
  struct arena *arena = &machine->context.arena;
  struct text code =
      assemble_gen(&machine->context,
                   arena_format(arena,
                                "mov (8) r10.0<1>:d r1.0<8;8,1>:uw\n mov (8) r20.0<1>:d 0:w\n%s\n"
                                "shl (8) r11.0<1>:d r10.0<8;8,1>:d 2:w\n"
                                "sends (8) null r11 r20 0x4C 0x02026E00\n"
                                "(W) mov (8) r127.0<1>:ud r0.0<8;8,1>:ud\n"
                                "(W) send (8) null r127 0x27 0x02000010 {EOT}\n",
                                body));
  machine->program = ARENA_NEW(arena, struct object_program);
  machine->program->target = target_find("skl");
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

#define R(number) "r" #number ".0<8;8,1>"
#define ONE(number) "r" #number ".0<0;1,0>"
#define TO(number) "r" #number ".0<1>"
#define SET(number, value) "mov (8) " TO(number) ":ud " #value ":ud\n"
#define MODE(value) "(W) mov (1) cr0.0<1>:ud " #value ":ud {Switch}\n"
#define BELOW(limit) "cmp (8) (lt)f0.0 null<1>:d " R(10) ":d " #limit ":w\n"
#define COUNT(amount) "add (8) " TO(20) ":d " R(20) ":d " #amount ":w\n"
#define ALL(value) {value, value, value, value, value, value, value, value}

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

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_instruction_gives_its_result, 0, ARRAY_LENGTH(results));
  tcase_add_loop_test(tests, a_fault_names_its_cause, 0, ARRAY_LENGTH(faults));
  tcase_add_loop_test(tests, registers_and_memory_start_as_garbage, 0, 3);
  tcase_add_test(tests, statistics_count_what_ran);
}
