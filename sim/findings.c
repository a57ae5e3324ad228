#include "sim/findings.h"

#include "support/bits.h"

#include <stdlib.h>

// A loop that only a faulty read would end may never end, so a work-group with this many stops.
enum { MOST_IN_GROUP = 1 << 18, MOST_LOGGED = 20, WIDEST_EXCERPT = 400 };

struct sim_finding {
  uint64_t key;
  struct sim_place place;
  uint64_t turn; // of the work-group that had it first
  uint32_t order;
  uint64_t count;
  bool is_suppressed;
  struct text text;
};

struct location sim_location(const struct sim_thread *thread) {
  const struct object_line *line =
      object_line_at(thread->group->dispatch->kernel, thread->code_offset);
  return line ? line->location : NO_LOCATION;
}

static const char *file_name(const struct sim_dispatch *dispatch, struct location location) {
  const struct object_program *program = dispatch->program->object;
  return location.line && location.file < program->files.count
             ? program->files.items[location.file].name
             : NULL;
}

// The line with a caret under the column, as Clang shows it.
static void append_excerpt(struct text *text, const struct sim_group *group,
                           struct location location) {
  const char *line = object_source_line(group->context, group->dispatch->program->object, location);
  if (!line || !*line || strlen(line) > WIDEST_EXCERPT) {
    return;
  }
  text_format(text, "%5u | %s\n      | ", location.line, line);
  for (uint32_t index = 0; index + 1 < location.column && line[index]; index++) {
    bool continues_character = (line[index] & 0xc0) == 0x80;
    text_append_string(text, line[index] == '\t' ? "\t" : continues_character ? "" : " ");
  }
  text_append_string(text, "^\n");
}

static void append_heading(struct text *text, const struct sim_group *group,
                           struct location location, const char *severity) {
  const char *file = file_name(group->dispatch, location);
  if (file) {
    text_format(text, "%s:%u:%u: ", file, location.line, MAX(location.column, 1U));
  } else if (group->context->subject) {
    text_format(text, "%s: ", group->context->subject);
  }
  text_format(text, "%s: ", severity);
}

const char *sim_work_item_name(const struct sim_thread *thread, uint64_t group, uint32_t item) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct sim_range *range = &dispatch->range;
  struct text text = {.arena = &thread->group->context->arena};
  for (unsigned dimension = 0; dimension < range->dimension_count; dimension++) {
    uint64_t start = group % dispatch->group_count[dimension] * range->local_size[dimension];
    uint32_t size = MIN(range->local_size[dimension], range->global_size[dimension] - start);
    unsigned long long id = range->global_offset[dimension] + start + item % MAX(size, 1);
    text_format(&text, "%s%llu", dimension ? ", " : "(", id);
    group /= dispatch->group_count[dimension];
    item /= MAX(size, 1);
  }
  text_append_string(&text, ")");
  return text.bytes;
}

struct occasion {
  int lane;
  struct location location;
  bool shows_offset;
};

__attribute__((format(printf, 4, 0))) static void
append_error(struct text *text, const struct sim_thread *thread, struct occasion occasion,
             const char *format, va_list arguments) {
  const struct sim_group *group = thread->group;
  const struct object_kernel *kernel = group->dispatch->kernel;
  append_heading(text, group, occasion.location, "error");
  text_format_list(text, format, arguments);
  text_format(text, ", in kernel '%s'", kernel->name);
  if (occasion.shows_offset || !file_name(group->dispatch, occasion.location)) {
    text_format(text, " at code offset 0x%llx", (unsigned long long)thread->code_offset);
  }
  bool is_work_item = occasion.lane >= 0 && (uint32_t)occasion.lane < thread->active_lane_count;
  uint32_t item = thread->index * kernel->lane_count + (is_work_item ? occasion.lane : 0);
  text_format(text, ", by %swork-item %s\n", is_work_item ? "" : "the thread of ",
              sim_work_item_name(thread, group->number, item));
  append_excerpt(text, group, occasion.location);
}

#define APPEND_ERROR(text, ...)                                                                    \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    append_error(text, thread, (struct occasion){__VA_ARGS__}, format, arguments);                 \
    va_end(arguments);                                                                             \
  } while (0)

static noreturn void stop(struct context *context) {
  context->status = MAX(context->status, STATUS_BAD_INPUT);
  context_propagate(context);
  __builtin_unreachable();
}

void sim_fault(const struct sim_thread *thread, int lane, const char *format, ...) {
  APPEND_ERROR(&thread->group->context->log, lane, sim_location(thread), .shows_offset = true);
  stop(thread->group->context);
}

void sim_fault_at(const struct sim_thread *thread, int lane, struct location location,
                  const char *format, ...) {
  APPEND_ERROR(&thread->group->context->log, lane, location, .shows_offset = false);
  stop(thread->group->context);
}

// `entry` is FILE, FILE:LINE or FILE:FIRST-LAST. The file's name may lack its first folders, or be
// empty for any file. A column may follow the line, as in a report, and means nothing.
static bool covers(const char *entry, size_t length, const char *file, uint32_t line) {
  const char *colon = memrchr(entry, ':', length);
  const char *earlier = colon ? memrchr(entry, ':', colon - entry) : NULL;
  if (earlier && earlier + 1 + strspn(earlier + 1, "0123456789") == colon) {
    length = colon - entry;
    colon = earlier;
  }
  if (colon) {
    char *end;
    unsigned long first = strtoul(colon + 1, &end, 10);
    unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
    if (end == entry + length && (line < first || line > last)) {
      return false;
    }
    length = end == entry + length ? (size_t)(colon - entry) : length;
  }
  size_t extra = strlen(file) - length;
  if (length == 0) {
    return colon != NULL;
  }
  return length <= strlen(file) && memcmp(file + extra, entry, length) == 0 &&
         (extra == 0 || file[extra - 1] == '/');
}

static bool is_suppressed(const struct sim_dispatch *dispatch, struct location location) {
  const char *file = file_name(dispatch, location);
  for (const char *entry = dispatch->request->suppressions; file && entry && *entry;) {
    size_t length = strcspn(entry, ",");
    if (covers(entry, length, file, location.line)) {
      return true;
    }
    entry += length + (entry[length] != '\0');
  }
  return false;
}

static uint64_t scrambled(struct location location) {
  uint64_t bits;
  memcpy(&bits, &location, sizeof bits);
  return bits * UINT64_C(0x9e3779b97f4a7c15);
}

bool sim_is_new(const struct sim_thread *thread, struct sim_place place) {
  struct sim_group *group = thread->group;
  struct sim_findings *findings = group->findings;
  struct arena *arena = &group->context->arena;
  // A sum, so that a race is the same whichever of its accesses came first.
  uint64_t key = place.location.line
                     ? (scrambled(place.location) ^ scrambled(place.location) >> 29) +
                           (scrambled(place.other) ^ scrambled(place.other) >> 29) + place.kind
                     : thread->code_offset;
  struct sim_finding *finding = map_get(&findings->by_place, key);
  if (!finding) {
    finding = ARENA_NEW(arena, struct sim_finding);
    *finding =
        (struct sim_finding){key,
                             place,
                             group->turn,
                             findings->list.count,
                             .is_suppressed = is_suppressed(group->dispatch, place.location) ||
                                              is_suppressed(group->dispatch, place.other),
                             .text.arena = arena};
    map_put(&findings->by_place, key, finding);
    VECTOR_PUSH(arena, &findings->list, finding);
  }
  if (finding->is_suppressed || finding->place.is_probed > place.is_probed) {
    return false;
  }
  if (++findings->in_group > MOST_IN_GROUP) {
    stop(group->context);
  }
  return finding->count++ == 0;
}

void sim_report(const struct sim_thread *thread, int lane, const char *format, ...) {
  struct sim_finding *finding = VECTOR_LAST(&thread->group->findings->list);
  APPEND_ERROR(&finding->text, lane, finding->place.location, .shows_offset = false);
}

void sim_note(const struct sim_thread *thread, struct location location, const char *format, ...) {
  struct text *text = &VECTOR_LAST(&thread->group->findings->list)->text;
  append_heading(text, thread->group, location, "note");
  va_list arguments;
  va_start(arguments, format);
  text_format_list(text, format, arguments);
  va_end(arguments);
  text_append_string(text, "\n");
  append_excerpt(text, thread->group, location);
}

const char *sim_argument_name(struct context *context, const struct object_kernel *kernel,
                              uint32_t index) {
  const char *name = kernel->arguments.items[index].name;
  return name ? arena_format(&context->arena, "argument %u '%s'", index, name)
              : arena_format(&context->arena, "argument %u", index);
}

const char *sim_variable_name(const struct sim_thread *thread,
                              const struct object_variable *variable) {
  struct context *context = thread->group->context;
  const struct object_kernel *kernel = thread->group->dispatch->kernel;
  if (variable->argument) {
    return sim_argument_name(context, kernel, variable->argument - 1);
  }
  const char *space = variable->space == OBJECT_SPACE_PRIVATE ? "private"
                      : variable->space == OBJECT_SPACE_LOCAL ? "local"
                      : variable->is_read_only                ? "constant"
                                                              : "global";
  const char *name = kernel->debug->names.items + variable->name;
  return *name ? arena_format(&context->arena, "%s variable '%s'", space, name)
               : arena_format(&context->arena, "a %s variable", space);
}

void sim_note_declaration(const struct sim_thread *thread, const struct object_variable *variable) {
  if (!variable->argument && variable->space == OBJECT_SPACE_PRIVATE && variable->location.line) {
    sim_note(thread, variable->location, "it is declared here");
  }
}

static int compare_findings(const void *left, const void *right) {
  const struct sim_finding *first = *(struct sim_finding *const *)left;
  const struct sim_finding *second = *(struct sim_finding *const *)right;
  if (first->turn != second->turn) {
    return first->turn < second->turn ? -1 : 1;
  }
  return first->order < second->order ? -1 : first->order > second->order;
}

void sim_log_findings(struct context *context, const struct sim_dispatch *dispatch,
                      struct sim_findings *const *lists, uint32_t list_count, uint64_t last_group) {
  VECTOR(struct sim_finding *) all = {0};
  for (uint32_t index = 0; index < list_count; index++) {
    VECTOR_EACH (finding, &lists[index]->list) {
      if ((*finding)->text.length && (*finding)->turn <= last_group) {
        VECTOR_PUSH(&context->arena, &all, *finding);
      }
    }
  }
  if (all.count == 0) {
    return;
  }
  qsort(all.items, all.count, sizeof(struct sim_finding *), compare_findings);
  struct map firsts = {.arena = &context->arena};
  uint32_t count = 0;
  VECTOR_EACH (finding, &all) {
    struct sim_finding *first = map_get(&firsts, (*finding)->key);
    if (first) {
      first->count += (*finding)->count;
    } else {
      map_put(&firsts, (*finding)->key, *finding);
      all.items[count++] = *finding;
    }
  }
  bool is_complete = last_group == sim_dispatch_group_total(dispatch);
  for (uint32_t index = 0; index < MIN(count, MOST_LOGGED); index++) {
    const struct sim_finding *finding = all.items[index];
    text_append_string(&context->log, finding->text.bytes);
    if (finding->count > 1 && is_complete) {
      text_format(&context->log, "note: that happens %llu times in this launch\n",
                  (unsigned long long)finding->count);
    }
  }
  if (count > MOST_LOGGED) {
    text_format(&context->log, "note: %u more places are faulty\n", count - MOST_LOGGED);
  }
  context->status = MAX(context->status, STATUS_BAD_INPUT);
}
