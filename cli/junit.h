#ifndef CLI_JUNIT_H
#define CLI_JUNIT_H

#include "api/test.h"

void cli_write_junit(struct context *context, const char *path,
                     const struct api_test_result *const *results, size_t count);

#endif
