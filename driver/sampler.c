#include "driver/driver.h"

static const cl_addressing_mode modes[] = {
    [CRU_ADDRESS_NONE] = CL_ADDRESS_NONE,
    [CRU_ADDRESS_CLAMP_TO_EDGE] = CL_ADDRESS_CLAMP_TO_EDGE,
    [CRU_ADDRESS_CLAMP] = CL_ADDRESS_CLAMP,
    [CRU_ADDRESS_REPEAT] = CL_ADDRESS_REPEAT,
    [CRU_ADDRESS_MIRRORED_REPEAT] = CL_ADDRESS_MIRRORED_REPEAT,
};
enum { MODE_COUNT = sizeof modes / sizeof *modes };

static void destroy(void *object) {
  free(((cl_sampler)object)->properties);
}

cl_sampler clCreateSampler(cl_context context, cl_bool is_normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *error_out) {
  if (!driver_is(context, DRIVER_CONTEXT)) {
    return driver_fail(CL_INVALID_CONTEXT, error_out);
  }
  size_t mode = 0;
  while (mode < MODE_COUNT && modes[mode] != addressing) {
    mode++;
  }
  if (mode == MODE_COUNT || is_normalized > CL_TRUE ||
      (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR)) {
    return driver_fail(CL_INVALID_VALUE, error_out);
  }
  cl_sampler sampler = driver_create(DRIVER_SAMPLER, sizeof *sampler, context, destroy);
  if (sampler) {
    sampler->sampler = (struct cru_sampler){.addressing = mode,
                                            .is_normalized = is_normalized,
                                            .is_linear = filter == CL_FILTER_LINEAR};
  }
  return driver_created(sampler, CL_SUCCESS, error_out);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *list,
                                         cl_int *error_out) {
  // In the order of their names, from CL_SAMPLER_NORMALIZED_COORDS on.
  cl_uint values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
  unsigned seen = 0;
  for (const cl_sampler_properties *entry = list;
       driver_is(context, DRIVER_CONTEXT) && entry && *entry; entry += 2) {
    cl_sampler_properties index = *entry - CL_SAMPLER_NORMALIZED_COORDS;
    if (index >= sizeof values / sizeof *values || (seen >> index & 1) || entry[1] > UINT32_MAX) {
      return driver_fail(CL_INVALID_VALUE, error_out);
    }
    seen |= 1U << index;
    values[index] = entry[1];
  }
  cl_sampler sampler = clCreateSampler(context, values[0], values[1], values[2], error_out);
  if (!sampler) {
    return NULL;
  }
  sampler->properties_size = driver_list_size(list);
  sampler->properties = driver_copy(list, sampler->properties_size);
  return driver_created(sampler, sampler->properties ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY,
                        error_out);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, DRIVER_QUERY) {
  if (!driver_is(sampler, DRIVER_SAMPLER)) {
    return CL_INVALID_SAMPLER;
  }
  switch (name) {
  case CL_SAMPLER_REFERENCE_COUNT:
    return ANSWER(cl_uint, sampler->object.references);
  case CL_SAMPLER_CONTEXT:
    return ANSWER(cl_context, sampler->object.context);
  case CL_SAMPLER_NORMALIZED_COORDS:
    return ANSWER(cl_bool, sampler->sampler.is_normalized);
  case CL_SAMPLER_ADDRESSING_MODE:
    return ANSWER(cl_addressing_mode, modes[sampler->sampler.addressing]);
  case CL_SAMPLER_FILTER_MODE:
    return ANSWER(cl_filter_mode,
                  sampler->sampler.is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
  case CL_SAMPLER_PROPERTIES:
    return ANSWER_BYTES(sampler->properties, sampler->properties_size);
  default:
    return CL_INVALID_VALUE;
  }
}
