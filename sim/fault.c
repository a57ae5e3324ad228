#include "sim/core.h"

void sim_local_id(const struct sim_thread *thread, unsigned lane, uint32_t id[3]) {
  const struct sim_group *group = thread->group;
  uint32_t linear = thread->index * group->dispatch->kernel->lane_count + lane;
  id[0] = linear % group->size[0];
  id[1] = linear / group->size[0] % group->size[1];
  id[2] = linear / group->size[0] / group->size[1];
}

const char *sim_argument_name(struct context *context, const struct object_kernel *kernel,
                              uint32_t index) {
  const char *name = kernel->arguments.items[index].name;
  return name ? arena_format(&context->arena, "argument %u '%s'", index, name)
              : arena_format(&context->arena, "argument %u", index);
}

static void append_work_item(struct text *text, const struct sim_thread *thread, unsigned lane) {
  const struct sim_range *range = &thread->group->dispatch->range;
  uint32_t local_id[3];
  sim_local_id(thread, lane, local_id);
  for (unsigned dimension = 0; dimension < range->dimension_count; dimension++) {
    unsigned long long group_start =
        range->global_offset[dimension] +
        (uint64_t)thread->group->id[dimension] * range->local_size[dimension];
    text_format(text, "%s%llu", dimension ? ", " : "(", group_start + local_id[dimension]);
  }
  text_append_string(text, ")");
}

void sim_fault(const struct sim_thread *thread, int lane, const char *format, ...) {
  struct context *context = thread->group->context;
  struct text message = {.arena = &context->arena};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&message, format, arguments);
  va_end(arguments);
  text_format(&message, ", in kernel '%s' at code offset 0x%llx, ",
              thread->group->dispatch->kernel->name, (unsigned long long)thread->code_offset);
  bool is_work_item = lane >= 0 && (uint32_t)lane < thread->active_lane_count;
  text_append_string(&message, is_work_item ? "by work-item " : "by the thread of work-item ");
  append_work_item(&message, thread, is_work_item ? lane : 0);
  context_fail(context, NO_LOCATION, "%s", message.bytes);
}

static const char *access_name(enum sim_access access) {
  return access == SIM_WRITE ? "write" : "read";
}

void sim_fault_outside(const struct sim_thread *thread, int lane, const char *memory_name,
                       uint64_t memory_size, uint64_t offset, uint64_t size,
                       enum sim_access access) {
  sim_fault(thread, lane,
            "out-of-bounds %s of %llu bytes at offset %lld of %s, which has %llu bytes",
            access_name(access), (unsigned long long)size, (long long)offset, memory_name,
            (unsigned long long)memory_size);
}

void sim_fault_global(const struct sim_thread *thread, int lane, uint64_t address, uint64_t size,
                      enum sim_access access) {
  const struct sim_region *region = sim_memory_region(&thread->memory, address);
  if (!region || !region->bytes) {
    sim_fault(thread, lane, "%s of %llu bytes at address 0x%llx, %s", access_name(access),
              (unsigned long long)size, (unsigned long long)address,
              address >> 32 ? "which is in no buffer" : "through a null or truncated pointer");
  }
  uint64_t offset = address - region->address;
  if (sim_memory_find(&thread->memory, address, size, SIM_READ)) {
    sim_fault(thread, lane, "write of %llu bytes to read-only memory, at offset %llu of %s",
              (unsigned long long)size, (unsigned long long)offset, region->name);
  }
  sim_fault_outside(thread, lane, region->name, region->size, offset, size, access);
}
