// Intel's assembler is the oracle for the codec, the printer and the message descriptors.
#include "isa/gen/message.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/random_numbers.h"
#include "utests/suite.h"

#include <stdlib.h>

// In the printer's own spelling, with labels at their offsets.
static const char listing[] =
    "L0:\n"
    "  (W) jmpi L48\n"
    "  (W&f0.0) jmpi L0\n"
    "  (W) jmpi r3.1\n"
    "L48:\n"
    "  (f0.0) if (16|M0) L80 L112\n"
    "  else (16|M0) L112 L112\n"
    "L80:\n"
    "  (~f1.0) goto (32|M0) L112 L112\n"
    "  (f0.1) goto.b (16|M0) L0 L112\n"
    "L112:\n"
    "  endif (16|M0) L240\n"
    "  join (16|M0) L240\n"
    "  (f0.0) while (16|M0) L0\n"
    "  (f0.0) break (16|M0) L240 L240\n"
    "  cont (16|M0) L240 L240\n"
    "  halt (16|M0) L240 L240\n"
    "  brd (16|M0) L240\n"
    "  brc (16|M0) L240 L240\n"
    "L240:\n"
    "  call (16|M0) r5.0 L0\n"
    "  (W) call (1|M0) r5.2 r6.2\n"
    "  calla (16|M0) r5.0 0x40\n"
    "  calla (16|M0) r5.0 r6.0\n"
    "  ret (16|M0) r5.2\n"
    "  (W) wait n0.0<0;1,0>:ud\n"
    "  nop\n"
    "  illegal\n"
    "  send (16|M0) r10:w r20:uq 0xC 0x04205E00\n"
    "  send (16|M0) r10:ud r20:ud 0xC a0.0\n"
    "  sends (16|M0) null:w r20 r30 0x8C 0x04025E00\n"
    "  sends (8|M0) r3:ud r20 r30 a0.2 a0.0\n"
    "  (W) send (8|M0) null:ud r127:ud 0x27 0x02000010 {EOT}\n"
    "  math.inv (8|M0) r3.0<1>:f r4.0<8;8,1>:f\n"
    "  math.invm (4|M0) (eo)f0.0 r3.mme0:df r4.nomme:df -r5.nomme:df\n"
    "  math.rsqtm (8|M0) (eo)f1.0 r3.mme1:f r4.nomme:f\n"
    "  madm (4|M0) r3.mme2:df r4.mme1:df -r5.nomme:df r6.mme7:df\n"
    "  mad (8|M0) r3.0<1>:df r4.1<0;0>:df -r5.2<0;0>:df r6.0<1>:df\n"
    "  mad (8|M0) r3.0<1>:f r4.1<0;0>:f -r5.0<2;1>:f r6.7<0>:f\n"
    "  (W) mad (1|M0) r3.3<1>:f r4.1<0;0>:f -r5.2<0;0>:f r6.7<0>:f\n"
    "  (W) mad (1|M0) r3.5<1>:f r4.1<0;0>:f -r5.2<0;0>:f r6.7<0>:f\n"
    "  (W) mad (1|M0) r3.1<1>:df r4.1<0;0>:df -r5.2<0;0>:df r6.3<0>:df\n"
    "  (W) mad (1|M0) r3.2<1>:df r4.1<0;0>:df -r5.2<0;0>:df r6.3<0>:df\n"
    "  mad (8|M0) r3.0<1>:f r4.0<2;1>:f r5.0<2;1>:hf r6.0<1>:hf\n"
    "  mad (8|M0) r3.0<1>:hf r4.1<0;0>:hf r5.0<2;1>:hf r6.0<1>:hf\n"
    "  mov (8|M0) r3.0<1>:w -3:w\n"
    "  mov (8|M0) r3.0<1>:q -3:q\n"
    "  mov (8|M0) r3.0<1>:hf 0x3E00:hf\n"
    "  mov (8|M0) r3.0<1>:f 0x3FC00001:f\n"
    "  mov (8|M0) r3.0<1>:uw 0x76543210:uv\n"
    "  mov (8|M0) r3.0<1>:d r[a0.2,-32]<1,0>:d\n"
    "  mov (8|M0) r[a0.1,32]<1>:d r[a0.2,0]<8;8,1>:d\n"
    "  and (8|M0) (ne)f0.1 null<1>:d ~r3.0<8;8,1>:d 5:w\n"
    "  add (8|M8) (sat)acc0.0<1>:f -(abs)r3.0<8;8,1>:f r1.0<8;8,1>:f "
    "{AccWrEn,NoDDChk,NoDDClr,Switch}\n"
    "  mov (1|M0) r3.0<1>:ud ce<0;1,0>:ud\n"
    "  mov (8|M0) r3.0<1>:ud r4.0<8;8,1>:ud {Compacted}\n"
    "  mov (8|M0) r3.0<1>:ud 0x4:ud {Compacted}\n"
    "  mad (8|M0) r3.0<1>:f r4.0<2;1>:f r5.0<2;1>:f r6.0<1>:f {Compacted}\n";

static const char gen12_listing[] =
    "L0:\n"
    "  (W) jmpi L48\n"
    "  add (8|M0) r3.0<1>:d r4.0<8;8,1>:d 4:w {Compacted,@1}\n"
    "  mad (8|M0) r3.0<1>:f r4.0<8;1>:f r5.0<8;1>:f r6.0<1>:f {Compacted,@7,$15.dst}\n"
    "  (~f1.1) goto (16|M16) L48 L64\n"
    "L48:\n"
    "  (f0.0) while (32|M0) L0\n"
    "L64:\n"
    "  (W&f0.0.any16h) jmpi r5.1\n"
    "  call (16|M0) r10.2 L0\n"
    "  calla (16|M0) r10.0 r11.1\n"
    "  ret (16|M0) r10.2\n"
    "  nop\n"
    "  sync.nop null {Compacted,$3.src}\n"
    "  (W) sync.bar null\n"
    "  sync.allrd 0x13\n"
    "  sync.allwr null {@2}\n"
    "  mov (16|M0) r3.0<1>:f 1.50:f {Compacted}\n"
    "  add (16|M0) r3.0<1>:d r5.0<8;8,1>:d -2048:w {Compacted}\n"
    "  add (16|M0) (sat)r[a0.1,-32]<2>:w -(abs)r[a0.2,-4]<1,0>:w r[a0.3,510]<8;8,1>:w {Atomic}\n"
    "  rol (8|M8) r1.0<1>:ud r2.0<8;8,1>:ud 0x5:uw\n"
    "  mad (8|M0) r1.4<2>:w -3:w -r2.1<8;2>:w 0xFFFF:uw\n"
    "  csel (4|M0) (lt)f1.0 acc0.0<1>:f (abs)r2.1<0;0>:f acc1.0<4;1>:f -r3.0<2>:f\n"
    "  mad (8|M0) r1.0<1>:f r2.0<1;0>:hf r3.0<8;4>:hf r4.7<0>:f\n"
    "  math.sqt (8|M0) r1.0<1>:f r2.0<8;8,1>:f {@3,$1}\n"
    "  send.dc1 (16|M0) r10 r2 null 0x0 0x04205E00 {$2}\n"
    "  send.dc1 (16|M16) null r2 r4 0xFFFFF080 0xC4025E00 {@1,$15}\n"
    "  send.smpl (16|M0) r20 r2 r4 a0.2 a0.0 {$0}\n"
    "  (W) send.ts (8|M0) null r112 null 0x0 0x02000010 {EOT,@1}\n";

static const char haswell_listing[] =
    "L0:\n"
    "  mov (8|M0) r2.0<1>:d r3.0<8;8,1>:w\n"
    "  (f1.1) add (16|M16) (sat)r2.0<1>:f -(abs)r4.0<8;8,1>:f 1.50:f {NoDDChk}\n"
    "  (W) and (4|M4) (ne)f1.0 r2.1<2>:uw -r3.2<8;4,2>:uw r5.31<0;1,0>:ub {NoDDClr}\n"
    "  mov (8|M0) r[a0.7,-512]<1>:d r[a0.2,511]<4,1>:d\n"
    "  (f1.1) mad (8|M8) r2.0<1>:f -r3.0<2;1>:f (abs)r4.1<0;0>:f -(abs)r5.7<0>:f\n"
    "  (W) mad (1|M0) r2.5<1>:f r3.0<0;0>:f r4.1<0;0>:f r5.0<0>:f\n"
    "  bfe (8|M0) r2.0<1>:ud r3.0<2;1>:ud r4.0<2;1>:ud r5.0<1>:ud\n"
    "  f32to16 (8|M0) r2.0<2>:w r3.0<8;8,1>:f\n"
    "  f16to32 (8|M0) r2.0<1>:f r3.0<16;8,2>:w\n"
    "  math.iqot (8|M0) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d\n"
    "  send (16|M0) r2:ud r4:ud 0xC 0x04205E01\n"
    "  send (16|M0) r2:ud r4:ud 0xC a0.0\n"
    "  (W&~f1.0.any16h) jmpi L0\n"
    "  (f0.0) if (16|M0) L240 L240\n"
    "  else (16|M0) L240\n"
    "L240:\n"
    "  endif (16|M0) L240\n"
    "  (f0.0) break (16|M0) L0 L240\n"
    "  (f0.0) while (16|M0) L0\n"
    "  brd (16|M0) L240 {Switch}\n"
    "  call (2|M0) r1.0 L0\n"
    "  (W) wait n0.0<0;1,0>:ud\n"
    "  (W) add (1|M0) ip<1>:ud ip<0;1,0>:ud 32:d {Switch}\n"
    "  (W) send (8|M0) null:ud r127:ud 0x27 0x02000010 {EOT}\n";

static const struct {
  const char *target;
  const char *listing;
  uint8_t compact_opcodes[7];
} generations[] = {
    {"skl", listing, {1, 2, 5, 16, 64, 65, 91}},
    {"hsw", haswell_listing, {1, 2, 5, 16, 64, 65, 9}},
    {"tgllp", gen12_listing, {97, 98, 101, 112, 64, 65, 91}},
};

static struct context context;
static const struct target *target;

static void set_up(void) {
  context_initialize(&context);
  target = target_find("skl");
}

static void tear_down(void) {
  context_release(&context);
}

static const uint8_t *bytes_of(struct text text) {
  return (const uint8_t *)text.bytes;
}

START_TEST(prints_what_was_assembled) {
  target = target_find(generations[_i].target);
  struct text code = assemble_gen(&context, target, generations[_i].listing);
  struct text text = {.arena = &context.arena};
  gen_disassemble(&context, target, bytes_of(code), code.length, &text);
  ck_assert_str_eq(text_string(&text), generations[_i].listing);
}

START_TEST(encodes_what_was_decoded) {
  target = target_find(generations[_i].target);
  struct text code = assemble_gen(&context, target, generations[_i].listing);
  struct gen_instruction instruction;
  for (size_t offset = 0; offset < code.length; offset += gen_instruction_size(&instruction)) {
    ck_assert_pstr_eq(
        gen_decode(target, bytes_of(code) + offset, code.length - offset, &instruction), NULL);
    uint8_t bytes[GEN_NATIVE_SIZE];
    ck_assert_uint_eq(gen_encode(target, &instruction, bytes), gen_instruction_size(&instruction));
    ck_assert_msg(!memcmp(bytes, code.bytes + offset, gen_instruction_size(&instruction)),
                  "offset %zu differs", offset);
  }
}

// Random table indices reach every entry of the compaction tables that legal code can use.
START_TEST(compacts_as_the_assembler_does) {
  target = target_find(generations[_i].target);
  const uint8_t *codes = generations[_i].compact_opcodes;
  struct text source = {.arena = &context.arena};
  struct text ours = {.arena = &context.arena};
  uint64_t state = 1;
  while (ours.length < 2000 * GEN_COMPACT_SIZE) {
    uint64_t bits = (next_random(&state) & ~UINT64_C(0x7f)) |
                    codes[next_random(&state) % sizeof generations->compact_opcodes] | 1 << 29;
    struct gen_instruction instruction;
    uint8_t bytes[GEN_NATIVE_SIZE];
    if (gen_decode(target, (const uint8_t *)&bits, sizeof bits, &instruction) ||
        gen_broken_rule(target, &instruction) || instruction.destination.file != GEN_FILE_GENERAL ||
        instruction.sources[0].file != GEN_FILE_GENERAL ||
        (instruction.opcode != GEN_MOV && instruction.sources[1].file == GEN_FILE_ARCHITECTURE) ||
        (instruction.flag && !instruction.predicate && !instruction.condition) ||
        gen_encode(target, &instruction, bytes) != GEN_COMPACT_SIZE) {
      continue;
    }
    text_append(&ours, bytes, GEN_COMPACT_SIZE);
    gen_print(&source, target, &instruction, 0);
    text_append_string(&source, "\n");
  }
  struct text theirs = assemble_gen(&context, target, source.bytes);
  ck_assert_uint_eq(theirs.length, ours.length);
  const char *line = source.bytes;
  for (size_t offset = 0; offset < ours.length; offset += GEN_COMPACT_SIZE) {
    int length = (int)strcspn(line, "\n");
    ck_assert_msg(!memcmp(theirs.bytes + offset, ours.bytes + offset, GEN_COMPACT_SIZE), "%.*s",
                  length, line);
    line += length + 1;
  }
}

START_TEST(survives_any_bytes) {
  target = target_find(generations[_i].target);
  uint64_t state = 2;
  unsigned decoded = 0;
  for (unsigned i = 0; i < 200000; i++) {
    uint64_t bits[2] = {next_random(&state), next_random(&state)};
    struct gen_instruction instruction;
    if (!gen_decode(target, (const uint8_t *)bits, sizeof bits, &instruction)) {
      struct text text = {.arena = &context.arena};
      gen_broken_rule(target, &instruction);
      gen_print(&text, target, &instruction, 0);
      decoded += text.length > 0;
    }
  }
  ck_assert_uint_gt(decoded, 1000);
}

START_TEST(refuses_truncated_code) {
  struct text code = assemble_gen(&context, target, "mov (8|M0) r1.0<1>:d 100000:d\n");
  struct gen_instruction instruction;
  ck_assert_str_eq(gen_decode(target, bytes_of(code), 12, &instruction),
                   "the code ends inside an instruction");
}

static const struct {
  struct gen_message message;
  const char *comment;
} messages[] = {
    {{GEN_MESSAGE_UNTYPED, .surface = 3, .lane_count = 16, .component_mask = 7, .element_size = 4},
     "wr:2+0, rd:6; hdc.dc1; untyped surface read with xyz"},
    {{GEN_MESSAGE_UNTYPED, .surface = 255, .lane_count = 8, .component_mask = 3, .element_size = 4,
      .is_write = true, .is_a64 = true},
     "wr:2+2, rd:0; hdc.dc1; a64 untyped surface write with xy"},
    {{GEN_MESSAGE_BYTE_SCATTERED, .surface = 254, .lane_count = 16, .element_size = 1,
      .element_count = 2},
     "wr:2+0, rd:2; hdc.dc0; byte gathering read 16b"},
    {{GEN_MESSAGE_BYTE_SCATTERED, .surface = 255, .lane_count = 8, .element_size = 1,
      .element_count = 1, .is_write = true, .is_a64 = true},
     "wr:2+1, rd:0; hdc.dc1; a64 byte scattering write"},
    {{GEN_MESSAGE_SCATTERED, .surface = 255, .lane_count = 16, .element_size = 8,
      .element_count = 2, .is_a64 = true},
     "wr:4+0, rd:8; hdc.dc1; a64 qword gathering read"},
    {{GEN_MESSAGE_BLOCK, .surface = 255, .is_a64 = true, .has_header = true, .is_unaligned = true,
      .block_size = 64},
     "wr:1h+0, rd:2; hdc.dc1; a64 aligned oword block read x4"},
    {{GEN_MESSAGE_BLOCK, .surface = 1, .is_write = true, .has_header = true, .block_size = 128},
     "wr:1h+4, rd:0; hdc.dc0; oword block write x8"},
    {{GEN_MESSAGE_SCRATCH, .has_header = true, .block_size = 128, .scratch_offset = 96},
     "wr:1h+0, rd:4; hdc.dc0; hword scratch block read x4"},
    {{GEN_MESSAGE_ATOMIC, GEN_ATOMIC_COMPARE_WRITE, .surface = 255, .lane_count = 8,
      .element_size = 8, .is_a64 = true, .has_result = true},
     "wr:2+4, rd:2; hdc.dc1; untyped a64 atomic int64"},
    {{GEN_MESSAGE_ATOMIC, GEN_ATOMIC_UNSIGNED_MIN, .surface = 254, .lane_count = 16,
      .element_size = 4},
     "wr:2+2, rd:0; hdc.dc1; untyped atomic int32"},
    {{GEN_MESSAGE_FENCE, .has_header = true, .has_result = true},
     "wr:1h+0, rd:1; hdc.dc0; synchronized global fence"},
    {{.kind = GEN_MESSAGE_BARRIER}, "wr:1+0, rd:0; gateway; signal barrier"},
    {{.kind = GEN_MESSAGE_END_OF_THREAD}, "wr:1+0, rd:0; spawner; end of thread"},
};

START_TEST(describes_messages_as_the_disassembler_does) {
  struct gen_instruction send = {
      .execution_size = 8,
      .destination = {.file = GEN_FILE_GENERAL, .number = 10, .stride = 1},
      .sources = {{.file = GEN_FILE_GENERAL, .number = 112},
                  {.file = GEN_FILE_GENERAL, .number = 120}},
  };
  gen_encode_message(target, &messages[_i].message, &send);
  char bytes[GEN_NATIVE_SIZE];
  struct text code = {.bytes = bytes, .length = gen_encode(target, &send, (uint8_t *)bytes)};
  struct text text = disassemble_gen(&context, code);
  ck_assert_msg(strstr(text.bytes, messages[_i].comment), "%s", text.bytes);
  struct gen_message decoded;
  ck_assert_pstr_eq(gen_decode_message(target, send.shared_function, send.descriptor, &decoded),
                    NULL);
  ck_assert_mem_eq(&decoded, &messages[_i].message, sizeof decoded);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_loop_test(tests, prints_what_was_assembled, 0, ARRAY_LENGTH(generations));
  tcase_add_loop_test(tests, encodes_what_was_decoded, 0, ARRAY_LENGTH(generations));
  tcase_add_loop_test(tests, compacts_as_the_assembler_does, 0, ARRAY_LENGTH(generations));
  tcase_add_loop_test(tests, survives_any_bytes, 0, ARRAY_LENGTH(generations));
  tcase_add_test(tests, refuses_truncated_code);
  tcase_add_loop_test(tests, describes_messages_as_the_disassembler_does, 0,
                      ARRAY_LENGTH(messages));
}
