#include "utests/sim/amdgpu_machine.h"

#include "object/hsa.h"
#include "utests/isa/amdgpu_assembler.h"

#include <check.h>

enum { SLOT_SIZE = 512 };

static struct object_kernel describe_kernel(struct arena *arena, const struct target *target,
                                            size_t index, bool takes_image) {
  bool sets_up_scratch = !hsa_has_architected_scratch(target);
  struct hsa_kernel hsa = {
      .inputs = {[HSA_INPUT_PRIVATE_SEGMENT_BUFFER] = sets_up_scratch,
                 [HSA_INPUT_ARGUMENT_POINTER] = true,
                 [HSA_INPUT_FLAT_SCRATCH_INIT] = sets_up_scratch,
                 [HSA_INPUT_SCRATCH_WAVE_OFFSET] = true},
      .local_id_count = 1,
      .scalar_register_count = 48,
      .vector_register_count = target->has_matrix_cores ? 32 : 16,
      .accumulator_count = target->has_matrix_cores ? 16 : 0,
      .private_size = 64,
      .denormals_32 = HSA_DENORMALS_KEEP,
      .denormals_16_64 = HSA_DENORMALS_KEEP,
      .dx10_clamp = true,
      .ieee_mode = true,
  };
  static const enum object_argument_kind kinds[] = {OBJECT_ARGUMENT_GLOBAL, OBJECT_ARGUMENT_IMAGE,
                                                    OBJECT_ARGUMENT_SAMPLER};
  struct object_kernel kernel = {
      .name = arena_format(arena, "k%zu", index),
      .code_offset = index * SLOT_SIZE,
      .code_size = SLOT_SIZE,
      .payload_size = 24,
      .lane_count = target->wave_size,
      .largest_work_group = 256,
      .local_size = 256,
      .hsa = arena_copy(arena, &hsa, sizeof hsa),
  };
  kernel.hsa->user_register_count = hsa_least_user_registers(target, &kernel);
  for (uint32_t argument = 0; argument < (takes_image ? 3 : 1); argument++) {
    VECTOR_PUSH(arena, &kernel.arguments, (struct object_argument){.kind = kinds[argument]});
    VECTOR_PUSH(arena, &kernel.fields,
                (struct object_field){.offset = 8 * argument, .size = 8, .index = argument});
  }
  return kernel;
}

void machine_assemble_for(struct machine *machine, const struct target *target,
                          const char *const *bodies, size_t count, bool takes_image) {
  struct arena *arena = &machine->context.arena;
  struct object_program *program = ARENA_NEW(arena, struct object_program);
  program->target = target;
  struct text source = {.arena = arena};
  for (size_t index = 0; index < count; index++) {
    text_format(&source,
                "%s s_load_dwordx2 s[10:11], s[4:5], 0\n v_mov_b32 v2, 0\n v_mov_b32 v3, 0\n"
                "s_waitcnt lgkmcnt(0)\n %s\n %s, -1\n v_lshlrev_b32 v15, 3, v0\n"
                "global_store_dwordx2 v15, v[2:3], s[10:11]\n s_endpgm\n .p2align 9\n",
                hsa_has_architected_scratch(target) ? "s_mov_b64 s[4:5], s[0:1]\n" : "",
                bodies[index], target->wave_size == 64 ? "s_mov_b64 exec" : "s_mov_b32 exec_lo");
    VECTOR_PUSH(arena, &program->kernels, describe_kernel(arena, target, index, takes_image));
  }
  struct text code = assemble_amdgpu_for(&machine->context, target, source.bytes);
  ck_assert_uint_eq(code.length, count * SLOT_SIZE);
  VECTOR_PUSH(arena, &program->segments,
              (struct object_segment){.kind = OBJECT_SEGMENT_CODE,
                                      .bytes = (const uint8_t *)code.bytes,
                                      .stored_size = code.length,
                                      .size = code.length});
  machine->program = program;
  machine_load(machine);
}

void machine_assemble(struct machine *machine, const char *const *bodies, size_t count,
                      bool takes_image) {
  machine_assemble_for(machine, target_find("gfx900"), bodies, count, takes_image);
}

void machine_compile(struct machine *machine, const char *options, const char *source) {
  const char *whole = arena_format(
      &machine->context.arena,
      "#define id (__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x())\n%s",
      source);
  machine->program = NULL;
  machine->output = compile_amdgpu(&machine->context, options, whole);
  machine_load(machine);
}
