#ifndef UTESTS_SUITE_H
#define UTESTS_SUITE_H

#include <check.h>

// Each test program defines this once, and adds its tests to `tests`.
void add_tests(TCase *tests);

#endif
