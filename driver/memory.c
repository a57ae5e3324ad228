// What buffers and images share: storage, flags, queries and mapping.
#include "driver/driver.h"

#include <sys/mman.h>

typedef void(CL_CALLBACK *destructor)(cl_mem, void *);

enum {
  DEVICE_ACCESS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
  HOST_ACCESS = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
  HOST_POINTER = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
  // From this size on, pages are committed only when they are touched.
  SMALLEST_MAPPED = 64 << 10,
};

static bool has_several(cl_mem_flags flags) {
  return (flags & (flags - 1)) != 0;
}

// Where the parent is restricted, a child may only repeat the restriction or forbid everything.
static bool inherit(cl_mem_flags *flags, cl_mem_flags parent, cl_mem_flags group) {
  cl_mem_flags own = *flags & group;
  cl_mem_flags inherited = parent & group;
  *flags |= own ? 0 : inherited;
  return !own || !inherited || own == inherited || inherited == CL_MEM_READ_WRITE ||
         own == CL_MEM_HOST_NO_ACCESS;
}

cl_int driver_check_flags(cl_mem_flags *flags, const void *host, cl_mem parent) {
  if ((*flags & ~(cl_mem_flags)(DEVICE_ACCESS | HOST_ACCESS | (parent ? 0 : HOST_POINTER))) ||
      has_several(*flags & DEVICE_ACCESS) || has_several(*flags & HOST_ACCESS) ||
      ((*flags & CL_MEM_USE_HOST_PTR) && has_several(*flags & HOST_POINTER))) {
    return CL_INVALID_VALUE;
  }
  if (!host != !(*flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))) {
    return CL_INVALID_HOST_PTR;
  }
  if (parent && !(inherit(flags, parent->flags, DEVICE_ACCESS) &&
                  inherit(flags, parent->flags, HOST_ACCESS) &&
                  inherit(flags, parent->flags, HOST_POINTER))) {
    return CL_INVALID_VALUE;
  }
  return CL_SUCCESS;
}

static uint8_t *allocate(size_t size) {
  if (size >= SMALLEST_MAPPED) {
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
  }
  void *bytes = aligned_alloc(DRIVER_BUFFER_ALIGNMENT, roundup(size, DRIVER_BUFFER_ALIGNMENT));
  return bytes ? memset(bytes, 0, size) : NULL;
}

static void destroy(void *object) {
  cl_mem memory = object;
  for (struct driver_callback *callback; (callback = memory->destructors); free(callback)) {
    memory->destructors = callback->next;
    ((destructor)callback->function)(memory, callback->data);
  }
  for (struct driver_mapping *mapping; (mapping = memory->mappings); free(mapping)) {
    memory->mappings = mapping->next;
  }
  if (memory->owns_bytes) {
    driver_platform()->memory_used -= memory->size;
    if (memory->size < SMALLEST_MAPPED) {
      free(memory->bytes);
    } else if (memory->bytes) {
      munmap(memory->bytes, memory->size);
    }
  }
  driver_drop(memory->parent);
}

cl_mem driver_create_memory(cl_context context, const struct _cl_mem *description, void *host,
                            cl_int *error_out) {
  cl_mem memory = driver_create(DRIVER_MEMORY, sizeof *memory, context, destroy);
  if (!memory) {
    return driver_fail(CL_OUT_OF_HOST_MEMORY, error_out);
  }
  struct driver_object object = memory->object;
  *memory = *description;
  memory->object = object;
  if (memory->parent) {
    memory->bytes = ((cl_mem)driver_hold(memory->parent))->bytes + memory->offset;
  } else if (memory->flags & CL_MEM_USE_HOST_PTR) {
    memory->bytes = host;
  } else {
    cl_platform_id platform = driver_platform();
    memory->owns_bytes = true;
    memory->bytes = (platform->memory_used += memory->size) <= platform->memory_size
                        ? allocate(memory->size)
                        : NULL;
  }
  return driver_created(memory, memory->bytes ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE,
                        error_out);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, destructor function, void *data) {
  if (!driver_is(memory, DRIVER_MEMORY)) {
    return CL_INVALID_MEM_OBJECT;
  }
  return driver_add_callback(
      memory->object.context, &memory->destructors,
      (struct driver_callback){.function = (void (*)(void))function, .data = data});
}

static cl_uint count_mappings(cl_mem memory) {
  cl_uint count = 0;
  pthread_mutex_lock(&memory->object.context->lock);
  for (const struct driver_mapping *mapping = memory->mappings; mapping; mapping = mapping->next) {
    count++;
  }
  pthread_mutex_unlock(&memory->object.context->lock);
  return count;
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, DRIVER_QUERY) {
  if (!driver_is(memory, DRIVER_MEMORY)) {
    return CL_INVALID_MEM_OBJECT;
  }
  switch (name) {
  case CL_MEM_TYPE:
    return ANSWER(cl_mem_object_type, memory->type);
  case CL_MEM_FLAGS:
    return ANSWER(cl_mem_flags, memory->flags);
  case CL_MEM_SIZE:
    return ANSWER(size_t, memory->size);
  case CL_MEM_HOST_PTR:
    return ANSWER(void *, memory->flags &CL_MEM_USE_HOST_PTR ? memory->bytes : NULL);
  case CL_MEM_MAP_COUNT:
    return ANSWER(cl_uint, count_mappings(memory));
  case CL_MEM_REFERENCE_COUNT:
    return ANSWER(cl_uint, memory->object.references);
  case CL_MEM_CONTEXT:
    return ANSWER(cl_context, memory->object.context);
  case CL_MEM_ASSOCIATED_MEMOBJECT:
    return ANSWER(cl_mem, memory->parent);
  case CL_MEM_OFFSET:
    return ANSWER(size_t, memory->offset);
  case CL_MEM_USES_SVM_POINTER:
    return ANSWER(cl_bool, CL_FALSE);
  case CL_MEM_PROPERTIES:
    return memory->has_properties ? ANSWER(cl_mem_properties, 0) : ANSWER_NOTHING();
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int driver_check_memory(cl_command_queue queue, cl_mem memory, enum driver_memory_kinds kinds) {
  if (!driver_is(queue, DRIVER_QUEUE)) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  if (!driver_is(memory, DRIVER_MEMORY) ||
      !(kinds & (memory->type == CL_MEM_OBJECT_BUFFER ? DRIVER_BUFFERS : DRIVER_IMAGES))) {
    return CL_INVALID_MEM_OBJECT;
  }
  return memory->object.context == queue->object.context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int driver_check_host_access(cl_mem memory, enum driver_host_access access) {
  cl_mem_flags forbidding =
      CL_MEM_HOST_NO_ACCESS |
      (access == DRIVER_HOST_READS ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
  return memory->flags & forbidding ? CL_INVALID_OPERATION : CL_SUCCESS;
}

static void add_mapping(cl_mem memory, struct driver_mapping *mapping) {
  pthread_mutex_lock(&memory->object.context->lock);
  mapping->next = memory->mappings;
  memory->mappings = mapping;
  pthread_mutex_unlock(&memory->object.context->lock);
}

// The host is given the storage itself, so a map only has to take its turn in the queue.
void *driver_enqueue_map(cl_command_queue queue, struct driver_command command, cl_map_flags flags,
                         void *pointer, DRIVER_EVENTS, cl_int *error_out) {
  cl_mem memory = command.objects[0];
  bool is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION ||
                  !(flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE));
  cl_int error = is_valid ? CL_SUCCESS : CL_INVALID_VALUE;
  if (!error && (flags & CL_MAP_READ)) {
    error = driver_check_host_access(memory, DRIVER_HOST_READS);
  }
  if (!error && (flags & ~(cl_map_flags)CL_MAP_READ)) {
    error = driver_check_host_access(memory, DRIVER_HOST_WRITES);
  }
  struct driver_mapping *mapping =
      driver_copy(&(struct driver_mapping){.pointer = pointer}, sizeof *mapping);
  error = error ? error : mapping ? driver_enqueue(queue, &command, EVENTS) : CL_OUT_OF_HOST_MEMORY;
  if (error) {
    free(mapping);
    return driver_fail(error, error_out);
  }
  add_mapping(memory, mapping);
  return driver_created(pointer, CL_SUCCESS, error_out);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                               DRIVER_EVENTS) {
  cl_int error = driver_check_memory(queue, memory, DRIVER_BUFFERS_AND_IMAGES);
  if (error) {
    return error;
  }
  pthread_mutex_lock(&memory->object.context->lock);
  struct driver_mapping **link = &memory->mappings;
  while (*link && (*link)->pointer != pointer) {
    link = &(*link)->next;
  }
  struct driver_mapping *mapping = *link;
  *link = mapping ? mapping->next : NULL;
  pthread_mutex_unlock(&memory->object.context->lock);
  if (!mapping) {
    return CL_INVALID_VALUE;
  }
  error = driver_enqueue(
      queue, &(struct driver_command){.type = CL_COMMAND_UNMAP_MEM_OBJECT, .objects = {memory}},
      EVENTS);
  if (error) {
    add_mapping(memory, mapping);
  } else {
    free(mapping);
  }
  return error;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, DRIVER_EVENTS) {
  if (!driver_is(queue, DRIVER_QUEUE)) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  if (count == 0 || !objects ||
      (flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                         CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))) {
    return CL_INVALID_VALUE;
  }
  for (cl_uint index = 0; index < count; index++) {
    cl_int error = driver_check_memory(queue, objects[index], DRIVER_BUFFERS_AND_IMAGES);
    if (error) {
      return error;
    }
  }
  return driver_enqueue(queue, &(struct driver_command){.type = CL_COMMAND_MIGRATE_MEM_OBJECTS},
                        EVENTS);
}
