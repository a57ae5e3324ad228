// What a device says of itself.
#include "driver/driver.h"

#include <sched.h>
#include <stdio.h>

enum {
  MOST_FEATURES = 128,
  FLOAT_CONFIGURATION = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA,
  DIRECTED_ROUNDING = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF,
  ATOMIC_CAPABILITIES = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                        CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                        CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
};

// The answers that are one number. With a feature, the answer is 0 where the target lacks it.
static const struct number {
  cl_device_info name;
  uint8_t size; // 0 for an empty list
  uint64_t value;
  const char *feature;
} numbers[] = {
#define ROW(query, type, ...)                                                                      \
  {.name = CL_DEVICE_##query, .size = sizeof(type), .value = __VA_ARGS__}
#define WIDTHS(type, ...)                                                                          \
  ROW(PREFERRED_VECTOR_WIDTH_##type, cl_uint, __VA_ARGS__),                                        \
      ROW(NATIVE_VECTOR_WIDTH_##type, cl_uint, __VA_ARGS__)
    ROW(TYPE, cl_device_type, CL_DEVICE_TYPE_GPU),
    ROW(VENDOR_ID, cl_uint, 0),
    ROW(NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    ROW(MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    ROW(MAX_CLOCK_FREQUENCY, cl_uint, 1000),
    ROW(ADDRESS_BITS, cl_uint, 64),
    WIDTHS(CHAR, 1),
    WIDTHS(SHORT, 1),
    WIDTHS(INT, 1),
    WIDTHS(LONG, 1),
    WIDTHS(FLOAT, 1),
    WIDTHS(DOUBLE, 1, .feature = "cl_khr_fp64"),
    WIDTHS(HALF, 1, .feature = "cl_khr_fp16"),
    ROW(DOUBLE_FP_CONFIG, cl_device_fp_config, FLOAT_CONFIGURATION | DIRECTED_ROUNDING,
        .feature = "cl_khr_fp64"),
    ROW(HALF_FP_CONFIG, cl_device_fp_config, FLOAT_CONFIGURATION, .feature = "cl_khr_fp16"),
    ROW(IMAGE_SUPPORT, cl_bool, CL_TRUE, .feature = "__opencl_c_images"),
    ROW(MAX_READ_IMAGE_ARGS, cl_uint, 128),
    ROW(MAX_WRITE_IMAGE_ARGS, cl_uint, 64),
    ROW(MAX_READ_WRITE_IMAGE_ARGS, cl_uint, 64, .feature = "__opencl_c_read_write_images"),
    ROW(IMAGE2D_MAX_WIDTH, size_t, DRIVER_LARGEST_IMAGE),
    ROW(IMAGE2D_MAX_HEIGHT, size_t, DRIVER_LARGEST_IMAGE),
    ROW(IMAGE3D_MAX_WIDTH, size_t, DRIVER_LARGEST_3D_IMAGE),
    ROW(IMAGE3D_MAX_HEIGHT, size_t, DRIVER_LARGEST_3D_IMAGE),
    ROW(IMAGE3D_MAX_DEPTH, size_t, DRIVER_LARGEST_3D_IMAGE),
    ROW(IMAGE_MAX_ARRAY_SIZE, size_t, DRIVER_LARGEST_3D_IMAGE),
    ROW(IMAGE_MAX_BUFFER_SIZE, size_t, DRIVER_LARGEST_IMAGE_BUFFER),
    ROW(IMAGE_PITCH_ALIGNMENT, cl_uint, 1),
    ROW(IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, 1),
    ROW(MAX_SAMPLERS, cl_uint, 16),
    ROW(MAX_PARAMETER_SIZE, size_t, 1024),
    ROW(MEM_BASE_ADDR_ALIGN, cl_uint, DRIVER_BUFFER_ALIGNMENT * 8),
    ROW(MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, DRIVER_BUFFER_ALIGNMENT),
    ROW(GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    ROW(GLOBAL_MEM_CACHELINE_SIZE, cl_uint, 64),
    ROW(GLOBAL_MEM_CACHE_SIZE, cl_ulong, 512 << 10),
    ROW(MAX_CONSTANT_ARGS, cl_uint, 16),
    ROW(MAX_GLOBAL_VARIABLE_SIZE, size_t, 64 << 20,
        .feature = "__opencl_c_program_scope_global_variables"),
    ROW(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, 64 << 20,
        .feature = "__opencl_c_program_scope_global_variables"),
    ROW(LOCAL_MEM_TYPE, cl_device_local_mem_type, CL_LOCAL),
    ROW(ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    ROW(HOST_UNIFIED_MEMORY, cl_bool, CL_TRUE),
    ROW(PROFILING_TIMER_RESOLUTION, size_t, 1),
    ROW(ENDIAN_LITTLE, cl_bool, CL_TRUE),
    ROW(AVAILABLE, cl_bool, CL_TRUE),
    ROW(COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    ROW(LINKER_AVAILABLE, cl_bool, CL_TRUE),
    ROW(EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    ROW(QUEUE_ON_HOST_PROPERTIES, cl_command_queue_properties, CL_QUEUE_PROFILING_ENABLE),
    ROW(PRINTF_BUFFER_SIZE, size_t, 1 << 20),
    ROW(PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    ROW(PARENT_DEVICE, cl_device_id, 0),
    ROW(PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    ROW(PARTITION_PROPERTIES, cl_device_partition_property, 0),
    ROW(PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    ROW(PARTITION_TYPE, cl_device_partition_property, 0),
    ROW(REFERENCE_COUNT, cl_uint, 1),
    ROW(SVM_CAPABILITIES, cl_device_svm_capabilities, 0),
    ROW(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0),
    ROW(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    ROW(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    ROW(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_TRUE, .feature = "cl_khr_subgroups"),
    ROW(ATOMIC_MEMORY_CAPABILITIES, cl_device_atomic_capabilities, ATOMIC_CAPABILITIES),
    ROW(ATOMIC_FENCE_CAPABILITIES, cl_device_atomic_capabilities,
        ATOMIC_CAPABILITIES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    ROW(NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
    ROW(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_TRUE,
        .feature = "__opencl_c_work_group_collective_functions"),
    ROW(GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE,
        .feature = "__opencl_c_generic_address_space"),
    ROW(DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities, 0),
    ROW(QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties, 0),
    ROW(QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
    ROW(QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
    ROW(MAX_ON_DEVICE_QUEUES, cl_uint, 0),
    ROW(MAX_ON_DEVICE_EVENTS, cl_uint, 0),
    ROW(PIPE_SUPPORT, cl_bool, CL_FALSE),
    ROW(MAX_PIPE_ARGS, cl_uint, 0),
    ROW(PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
    ROW(PIPE_MAX_PACKET_SIZE, cl_uint, 0),
    {.name = CL_DEVICE_ILS_WITH_VERSION},
    {.name = CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION},
};

static bool offers(cl_device_id device, const char *wanted) {
  const char *feature;
  for (size_t index = 0; (feature = cru_get_feature(device->target.name, index)); index++) {
    if (strcmp(feature, wanted) == 0) {
      return true;
    }
  }
  return false;
}

static cl_int answer_features(cl_device_id device, cl_device_info name, DRIVER_QUERY) {
  bool wants_extensions = name != CL_DEVICE_OPENCL_C_FEATURES;
  cl_name_version list[MOST_FEATURES] = {{CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"}};
  size_t count = wants_extensions;
  const char *feature;
  for (size_t index = 0;
       count < MOST_FEATURES && (feature = cru_get_feature(device->target.name, index)); index++) {
    if ((feature[0] != '_') == wants_extensions) {
      list[count] = (cl_name_version){.version = CL_MAKE_VERSION(wants_extensions ? 1 : 3, 0, 0)};
      snprintf(list[count++].name, sizeof list->name, "%s", feature);
    }
  }
  if (name != CL_DEVICE_EXTENSIONS) {
    return ANSWER_BYTES(list, count * sizeof *list);
  }
  char names[sizeof list];
  char *end = names;
  for (size_t index = 0; index < count; index++) {
    end = stpcpy(stpcpy(end, index ? " " : ""), list[index].name);
  }
  return ANSWER_STRING(names);
}

static cl_int answer_sub_group_sizes(cl_device_id device, DRIVER_QUERY) {
  size_t sizes[sizeof(uint32_t) * 8];
  size_t count = 0;
  for (uint32_t rest = device->target.sub_group_sizes; rest; rest &= rest - 1) {
    sizes[count++] = rest & -rest;
  }
  return ANSWER_BYTES(sizes, count * sizeof *sizes);
}

// Work-groups run on the host's processors.
static cl_uint compute_units(void) {
  cpu_set_t processors;
  cl_uint available =
      sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
  return driver_platform()->thread_count ? driver_platform()->thread_count : available;
}

uint64_t driver_largest_allocation(void) {
  return MIN(driver_platform()->memory_size / 2, UINT64_C(1) << 32);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, DRIVER_QUERY) {
  if (!driver_is(device, DRIVER_DEVICE)) {
    return CL_INVALID_DEVICE;
  }
  for (const struct number *row = numbers; row != numbers + sizeof numbers / sizeof *row; row++) {
    if (row->name == name) {
      return ANSWER_BYTES(
          &(uint64_t){!row->feature || offers(device, row->feature) ? row->value : 0}, row->size);
    }
  }
  const struct cru_target *target = &device->target;
  size_t work_items = target->largest_work_group;
  uint32_t narrowest = target->sub_group_sizes & -target->sub_group_sizes;
  switch (name) {
  case CL_DEVICE_NAME:
    return ANSWER_STRING(target->name);
  case CL_DEVICE_VENDOR:
    return ANSWER_STRING(DRIVER_NAME);
  case CL_DEVICE_VERSION:
    return ANSWER_STRING(DRIVER_VERSION);
  case CL_DRIVER_VERSION:
    return ANSWER_STRING(cru_version());
  case CL_DEVICE_PROFILE:
    return ANSWER_STRING(DRIVER_PROFILE);
  case CL_DEVICE_OPENCL_C_VERSION:
    return ANSWER_STRING("OpenCL C 1.2 " DRIVER_NAME);
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
    return ANSWER(cl_name_version, {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                  {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"}, {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                  {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"});
  case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
    return ANSWER_STRING("v0000-01-01-00"); // none
  case CL_DEVICE_BUILT_IN_KERNELS:
  case CL_DEVICE_IL_VERSION:
    return ANSWER_STRING("");
  case CL_DEVICE_EXTENSIONS:
  case CL_DEVICE_EXTENSIONS_WITH_VERSION:
  case CL_DEVICE_OPENCL_C_FEATURES:
    return answer_features(device, name, capacity, value, size_out);
  case CL_DEVICE_PLATFORM:
    return ANSWER(cl_platform_id, driver_platform());
  case CL_DEVICE_MAX_COMPUTE_UNITS:
    return ANSWER(cl_uint, compute_units());
  case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    return ANSWER(size_t, work_items);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES:
    return ANSWER(size_t, work_items, work_items, work_items);
  case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return ANSWER(size_t, (size_t)1 << (31 - __builtin_clz(target->sub_group_sizes)));
  case CL_DEVICE_MAX_NUM_SUB_GROUPS:
    return ANSWER(cl_uint, offers(device, "__opencl_c_subgroups") ? work_items / narrowest : 0);
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
    return answer_sub_group_sizes(device, capacity, value, size_out);
  case CL_DEVICE_GLOBAL_MEM_SIZE:
    return ANSWER(cl_ulong, driver_platform()->memory_size);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
    return ANSWER(cl_ulong, MIN(driver_largest_allocation(),
                                target->largest_buffer ? target->largest_buffer : UINT64_MAX));
  case CL_DEVICE_SINGLE_FP_CONFIG:
    return ANSWER(cl_device_fp_config, (FLOAT_CONFIGURATION | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) &
                                           ~(target->flushes_float_denormals ? CL_FP_DENORM : 0));
  case CL_DEVICE_LOCAL_MEM_SIZE:
    return ANSWER(cl_ulong, target->local_memory_size);
  default:
    return CL_INVALID_VALUE;
  }
}

// Only sub-devices are counted, and there are none.
cl_int clRetainDevice(cl_device_id device) {
  return driver_is(device, DRIVER_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int clReleaseDevice(cl_device_id device) {
  return clRetainDevice(device);
}
