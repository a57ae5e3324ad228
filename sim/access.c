#include "sim/access.h"

#include "sim/findings.h"
#include "sim/probes.h"

const struct object_access **sim_index_accesses(struct context *context,
                                                const struct object_kernel *kernel) {
  const struct object_debug *debug = kernel->debug;
  if (!debug || !debug->accesses.count) {
    return NULL;
  }
  uint64_t count = divide_rounding_up(kernel->code_size, 4);
  const struct object_access **index =
      ARENA_ARRAY(&context->arena, const struct object_access *, count);
  VECTOR_EACH (line, &debug->lines) {
    uint64_t end =
        line == &VECTOR_LAST(&debug->lines) ? count : (line[1].offset - kernel->code_offset) / 4;
    for (uint64_t at = (line->offset - kernel->code_offset) / 4; line->access && at < end; at++) {
      index[at] = &debug->accesses.items[line->access - 1];
    }
  }
  return index;
}

// 0 if there is no such segment.
static uint64_t data_address(const struct sim_program *program, bool is_constant) {
  uint64_t address = 0;
  for (uint32_t index = 0; index < program->object->segments.count; index++) {
    const struct object_segment *segment = &program->object->segments.items[index];
    if (is_constant ? segment->kind == OBJECT_SEGMENT_CONSTANT && !segment->holds_printf_strings
                    : segment->kind == OBJECT_SEGMENT_GLOBAL && !address) {
      address = program->segments[index].address;
    }
  }
  return address;
}

static struct sim_variable place_variable(const struct sim_dispatch *dispatch,
                                          const struct object_variable *declared) {
  uint32_t argument = declared->argument - 1;
  struct sim_variable variable = {
      .is_placed = declared->argument || declared->offset != OBJECT_NOWHERE,
      .address = declared->offset,
      .size = declared->argument ? dispatch->arguments[argument].size : declared->size,
      .is_read_only = declared->is_read_only,
  };
  if (declared->space != OBJECT_SPACE_GLOBAL) {
    variable.place = variable.address =
        declared->argument ? dispatch->local_offset_base + dispatch->local_offsets[argument]
                           : declared->offset;
    return variable;
  }
  variable.address = declared->argument ? dispatch->arguments[argument].address
                                        : data_address(dispatch->program, declared->is_read_only) +
                                              declared->offset;
  const struct sim_region *region = sim_memory_region(dispatch->memory, variable.address);
  if (variable.is_placed && region && variable.address - region->address < region->size) {
    variable.place = (uintptr_t)region->bytes + (variable.address - region->address);
    variable.size = MIN(variable.size, region->address + region->size - variable.address);
    variable.is_read_only |= !sim_memory_find(dispatch->memory, variable.address, 1, SIM_WRITE);
  } else {
    variable.is_placed = false;
    variable.size = declared->argument ? 0 : variable.size;
  }
  return variable;
}

void sim_place_variables(struct context *context, struct sim_dispatch *dispatch) {
  const struct object_debug *debug = dispatch->kernel->debug;
  uint32_t count = debug ? debug->variables.count : 0;
  dispatch->variables = ARENA_ARRAY(&context->arena, struct sim_variable, count);
  for (uint32_t index = 0; index < count; index++) {
    dispatch->variables[index] = place_variable(dispatch, &debug->variables.items[index]);
  }
}

// An access, as seen from the variable or the extent that it should be in.
struct misstep {
  struct sim_place place;
  struct sim_touch touch;
  const struct object_variable *variable;
  const char *name; // if there is no variable
  uint64_t offset;
  uint64_t room;
  bool is_read_only;
  const char *landing; // the other buffer that it is in
};

static bool is_inside(uint64_t offset, uint64_t size, uint64_t room) {
  return offset < room && size <= room - offset;
}

static void report(const struct sim_thread *thread, const struct misstep *step) {
  if (!sim_is_new(thread, step->place)) {
    return;
  }
  struct sim_touch touch = step->touch;
  const char *verb = touch.access == SIM_WRITE ? "write" : "read";
  const char *name = step->variable ? sim_variable_name(thread, step->variable) : step->name;
  long long offset = (long long)step->offset;
  const char *ending = plural(touch.size);
  if (!name) {
    sim_report(thread, touch.lane, "%s of %u byte%s at address 0x%llx, %s", verb, touch.size,
               ending, (unsigned long long)touch.address,
               touch.address >> 32 ? "which is in no buffer"
                                   : "through a null or truncated pointer");
  } else if (!is_inside(step->offset, touch.size, step->room)) {
    sim_report(thread, touch.lane,
               "out-of-bounds %s of %u byte%s at offset %lld of %s, which has %llu byte%s", verb,
               touch.size, ending, offset, name, (unsigned long long)step->room,
               plural(step->room));
  } else if (step->is_read_only && touch.access == SIM_WRITE) {
    sim_report(thread, touch.lane, "write of %u byte%s to read-only memory, at offset %lld of %s",
               touch.size, ending, offset, name);
  } else {
    sim_report(thread, touch.lane,
               "misaligned access: %s of %u bytes at offset %lld of %s, whose address is not a "
               "multiple of %u",
               verb, touch.size, offset, name, touch.alignment);
  }
  if (step->variable) {
    sim_note_declaration(thread, step->variable);
  }
  if (step->landing) {
    sim_note(thread, NO_LOCATION, "the access lands in %s", step->landing);
  }
}

// Of an access that was joined from several, blames the first that is outside.
static void blame_part(const struct object_debug *debug, const struct object_access *source,
                       struct misstep *step) {
  uint64_t start = step->offset;
  for (uint32_t number = step->touch.size == source->size ? source->next_part : 0; number;) {
    const struct object_access *part = &debug->accesses.items[number - 1];
    if (!is_inside(start + part->start, part->size, step->room)) {
      step->place.location = part->location;
      step->offset = start + part->start;
      step->touch.size = part->size;
    }
    number = part->next_part;
  }
}

// Code that an access needs may read what the runtime provides, such as the kernel's arguments.
static bool is_runtime_memory(const struct sim_dispatch *dispatch,
                              const struct sim_extent *extent) {
  VECTOR_EACH (region, &dispatch->temporaries) {
    if ((*region)->bytes == extent->bytes) {
      return true;
    }
  }
  return false;
}

// A surface has addresses of its own.
static uint64_t device_address(const struct sim_thread *thread, const struct sim_extent *extent) {
  for (uint32_t slot = 0; extent->start >> 32 == 0 && slot < thread->memory.slot_count; slot++) {
    const struct sim_region *region = &thread->memory.regions[slot];
    uint64_t offset = (uintptr_t)extent->bytes - (uintptr_t)region->bytes;
    if (offset < region->size) {
      return region->address + offset;
    }
  }
  return extent->start;
}

bool sim_vet(const struct sim_thread *thread, const struct sim_extent *extent,
             struct sim_touch touch) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  bool is_global = extent->space == OBJECT_SPACE_GLOBAL;
  struct misstep step = {.touch = touch,
                         .name = extent->name,
                         .offset = touch.address - extent->start,
                         .room = extent->size,
                         .is_read_only = extent->is_read_only};
  bool is_in_extent = is_inside(step.offset, touch.size, step.room);
  bool may_go_on = is_in_extent && !(extent->is_read_only && touch.access == SIM_WRITE) &&
                   !(touch.address & (MAX(touch.alignment, 1) - 1));
  const struct object_access *source =
      is_global && touch.access == SIM_READ && is_runtime_memory(dispatch, extent)
          ? NULL
          : sim_source_access(thread);
  const struct sim_variable *variable = sim_source_variable(thread, source, extent->space);
  uint32_t meant_size = source ? MIN(source->size, touch.size) : touch.size;
  // The addresses of local and private memory, and offsets in a surface, wrap at 32 bits.
  if (extent->name && touch.address >> 32 == 0) {
    step.offset = (uint64_t)(int32_t)step.offset;
  }
  if (variable) {
    step.variable = &dispatch->kernel->debug->variables.items[source->variable - 1];
    step.room = variable->size;
    if (!is_global) {
      step.offset -= variable->place;
    } else if (variable->place - (uintptr_t)extent->bytes < extent->size) {
      step.offset += (uintptr_t)extent->bytes - variable->place;
    } else {
      step.offset += device_address(thread, extent) - variable->address;
      step.landing = is_in_extent ? extent->name : NULL;
    }
  }
  step.touch.alignment = MAX(touch.alignment, sim_source_alignment(source, touch.size));
  if (may_go_on && is_inside(step.offset, meant_size, step.room) &&
      !(touch.address & (step.touch.alignment - 1))) {
    return true;
  }
  step.place.location = source ? source->location : sim_location(thread);
  if (source) {
    blame_part(dispatch->kernel->debug, source, &step);
  }
  report(thread, &step);
  return may_go_on;
}

bool sim_vet_probe(const struct sim_thread *thread, int lane, const struct object_probe *probe,
                   uint32_t variable, uint64_t offset) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct sim_variable *placed = &dispatch->variables[variable - 1];
  const struct object_variable *declared = &dispatch->kernel->debug->variables.items[variable - 1];
  bool writes = probe->kind == OBJECT_PROBE_WRITE || probe->kind == OBJECT_PROBE_ATOMIC_WRITE;
  bool is_within = is_inside(offset, probe->size, placed->size);
  uint64_t address = offset + (placed->is_placed ? placed->address : 0);
  if (!is_within || (writes && placed->is_read_only) || address & (probe->alignment - 1)) {
    bool is_null = declared->argument && declared->space == OBJECT_SPACE_GLOBAL && !placed->address;
    report(thread, &(struct misstep){
                       .place = {.location = probe->location, .is_probed = true},
                       .touch = {lane, address, probe->size, probe->alignment,
                                 writes ? SIM_WRITE : SIM_READ},
                       .variable = is_null ? NULL : declared,
                       .offset = offset,
                       .room = placed->size,
                       .is_read_only = placed->is_read_only,
                   });
  }
  return is_within;
}

uint8_t *sim_nowhere(const struct sim_thread *thread, uint32_t size) {
  REQUIRE(thread->group->context, size <= sizeof thread->group->nowhere);
  return memset(thread->group->nowhere, 0, size);
}

uint8_t *sim_reach(const struct sim_thread *thread, const struct sim_extent *extent,
                   struct sim_touch touch) {
  if (extent->space == OBJECT_SPACE_LOCAL && sim_is_port(thread, touch.address)) {
    return sim_port(thread, touch.address, touch.size, touch.access);
  }
  return sim_vet(thread, extent, touch) ? extent->bytes + (touch.address - extent->start)
                                        : sim_nowhere(thread, touch.size);
}

uint8_t *sim_global(const struct sim_thread *thread, int lane, uint64_t address, uint32_t size,
                    enum sim_access access) {
  struct sim_extent extent = sim_global_extent(thread, address, access);
  return sim_reach(thread, &extent, (struct sim_touch){lane, address, size, .access = access});
}

uint8_t *sim_local(const struct sim_thread *thread, int lane, uint32_t offset, uint32_t size,
                   enum sim_access access) {
  if (sim_is_port(thread, offset)) {
    return sim_port(thread, offset, size, access);
  }
  struct sim_extent extent = sim_local_extent(thread);
  return sim_reach(thread, &extent, (struct sim_touch){lane, offset, size, .access = access});
}
