// The optional parts of OpenCL that are not offered. Each gives the error that says so.
#include "driver/driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

#define REFUSE(handle, kind, invalid) (driver_is(handle, kind) ? CL_INVALID_OPERATION : (invalid))
#define REFUSE_CONTEXT REFUSE(context, DRIVER_CONTEXT, CL_INVALID_CONTEXT)
#define REFUSE_QUEUE REFUSE(queue, DRIVER_QUEUE, CL_INVALID_COMMAND_QUEUE)
#define REFUSE_KERNEL REFUSE(kernel, DRIVER_KERNEL, CL_INVALID_KERNEL)
#define REFUSE_PROGRAM REFUSE(program, DRIVER_PROGRAM, CL_INVALID_PROGRAM)

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties properties,
                                 cl_bool enable, cl_command_queue_properties *old_properties) {
  return REFUSE_QUEUE;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*user_func)(void *), void *args,
                             size_t cb_args, cl_uint mem_object_count, const cl_mem *mem_list,
                             const void **args_mem_loc, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                            cl_int *error_out) {
  return driver_fail(CL_INVALID_CONTEXT, error_out);
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint miplevel, cl_GLuint texture, cl_int *error_out) {
  return driver_fail(CL_INVALID_CONTEXT, error_out);
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint miplevel, cl_GLuint texture, cl_int *error_out) {
  return driver_fail(CL_INVALID_CONTEXT, error_out);
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                  cl_int *error_out) {
  return driver_fail(CL_INVALID_CONTEXT, error_out);
}

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type *gl_object_type,
                         cl_GLuint *gl_object_name) {
  return CL_INVALID_GL_OBJECT;
}

cl_int clGetGLTextureInfo(cl_mem memory, cl_gl_texture_info param_name, DRIVER_QUERY) {
  return CL_INVALID_GL_OBJECT;
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint object_count,
                                 const cl_mem *mem_objects, DRIVER_EVENTS) {
  return CL_INVALID_CONTEXT;
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint object_count,
                                 const cl_mem *mem_objects, DRIVER_EVENTS) {
  return CL_INVALID_CONTEXT;
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint device_count, cl_device_id *out_devices,
                          cl_uint *num_devices_ret) {
  return driver_is(in_device, DRIVER_DEVICE) ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint miplevel, cl_GLuint texture, cl_int *error_out) {
  return driver_fail(CL_INVALID_CONTEXT, error_out);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *error_out) {
  return driver_fail(REFUSE_CONTEXT, error_out);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, DRIVER_QUERY) {
  return CL_INVALID_MEM_OBJECT;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return NULL;
}

void clSVMFree(cl_context context, void *svm_pointer) {
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint svm_pointer_count, void *svm_pointers[],
                        void (*free_func)(cl_command_queue queue, cl_uint svm_pointer_count,
                                          void *svm_pointers[], void *user_data),
                        void *user_data, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *svm_ptr, const void *pattern,
                           size_t pattern_size, size_t size, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking_map, cl_map_flags flags,
                       void *svm_ptr, size_t size, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *svm_ptr, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value) {
  return REFUSE_KERNEL;
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name,
                           size_t param_value_size, const void *param_value) {
  return REFUSE_KERNEL;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *error_out) {
  return driver_fail(REFUSE_CONTEXT, error_out);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint svm_pointer_count,
                              const void **svm_pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, DRIVER_EVENTS) {
  return REFUSE_QUEUE;
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue queue) {
  return REFUSE_CONTEXT;
}

cl_int clSetProgramReleaseCallback(cl_program program,
                                   void (*notify)(cl_program program, void *user_data),
                                   void *user_data) {
  return REFUSE_PROGRAM;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value) {
  return REFUSE_PROGRAM;
}

// NOLINTEND(misc-unused-parameters)
