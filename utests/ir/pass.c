#include "utests/ir/pass.h"

#include "ir/control_flow.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "ir/validate.h"

#include <check.h>

// Room in a failure's message for two functions.
enum { LONGEST_MESSAGE = 1 << 20 };

#define MEMORY_SIZES                                                                               \
  .local_memory_size = 65536, .private_memory_size = 1 << 20, .largest_work_group = 1024

const struct ir_capabilities *minimal_capabilities(void) {
  static const struct ir_capabilities capabilities = {
      .widths = {[IR_ADD] = 32,
                 [IR_SUBTRACT] = 32,
                 [IR_MULTIPLY] = 32,
                 [IR_AND] = 32,
                 [IR_OR] = 32,
                 [IR_XOR] = 32,
                 [IR_NOT] = 32,
                 [IR_SHIFT_LEFT] = 32,
                 [IR_SHIFT_RIGHT_SIGNED] = 32,
                 [IR_SHIFT_RIGHT_UNSIGNED] = 32,
                 [IR_COMPARE_SIGNED] = 32,
                 [IR_COMPARE_UNSIGNED] = 32,
                 [IR_COMPARE_FLOAT] = 32 | 64,
                 [IR_FLOAT_ADD] = 32 | 64,
                 [IR_FLOAT_MULTIPLY] = 32 | 64,
                 [IR_FUSED_MULTIPLY_ADD] = 32 | 64,
                 [IR_FLOAT_TO_SIGNED] = 32,
                 [IR_FLOAT_TO_UNSIGNED] = 32,
                 [IR_SIGNED_TO_FLOAT] = 32,
                 [IR_UNSIGNED_TO_FLOAT] = 32,
                 [IR_ESTIMATE_RECIPROCAL] = 32,
                 [IR_ESTIMATE_SQUARE_ROOT] = 32,
                 [IR_ESTIMATE_RECIPROCAL_ROOT] = 32,
                 [IR_ESTIMATE_EXP2] = 32,
                 [IR_ESTIMATE_LOG2] = 32,
                 [IR_ESTIMATE_SINE] = 32,
                 [IR_ESTIMATE_COSINE] = 32},
      .memory = {{1 << 1}, {1 << 1}, {1 << 1}, {1 << 1}},
      MEMORY_SIZES,
  };
  return &capabilities;
}

const struct ir_capabilities *full_capabilities(void) {
#define EVERY_WIDTH(enumerator, name, operand_count, properties) 8 | 16 | 32 | 64,
  static const struct ir_capabilities capabilities = {
      .widths = {IR_OPCODES(EVERY_WIDTH)},
      .memory = {{0x1e}, {0x1011e}, {0x1e}, {0x1e}},
      MEMORY_SIZES,
  };
  return &capabilities;
}

struct job {
  struct pass_test test;
  struct ir_function *function;
};

static void load(struct context *context, void *data) {
  struct job *job = data;
  struct ir_module *module = ir_parse(context, "test.ir", job->test.input);
  module->capabilities = job->test.capabilities ? job->test.capabilities : full_capabilities();
  module->validates_passes = true;
  VECTOR_EACH (function, &module->functions) {
    ir_validate(*function, "parsing");
    ir_analyze_control_flow(*function);
    job->function = *function;
  }
  REQUIRE(context, job->function);
}

static void transform(struct context *context, void *data) {
  (void)context;
  struct job *job = data;
  if (job->test.pass) {
    job->test.pass(job->function);
    ir_validate(job->function, "the pass under test");
  }
}

static void load_and_transform(struct context *context, void *data) {
  load(context, data);
  transform(context, data);
}

static void succeed(struct context *context, void (*body)(struct context *, void *),
                    struct job *job) {
  check_set_max_msg_size(LONGEST_MESSAGE);
  if (context_run(context, body, job) != STATUS_SUCCESS) {
    ck_abort_msg("%s", context_messages(context));
  }
}

struct ir_function *parse_last_function(struct context *context, const char *text,
                                        const struct ir_capabilities *capabilities) {
  struct job job = {.test = {.input = text, .capabilities = capabilities}};
  succeed(context, load, &job);
  return job.function;
}

void run_pass(struct ir_function *function, void (*pass)(struct ir_function *)) {
  succeed(function->context, transform, &(struct job){.test.pass = pass, .function = function});
}

const char *function_text(const struct ir_function *function) {
  struct text text = {.arena = &function->context->arena};
  ir_print_function(&text, function, IR_WITHOUT_LOCATIONS);
  return text_string(&text);
}

unsigned count_opcode(const struct ir_function *function, enum ir_opcode opcode) {
  unsigned count = 0;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      count += value->opcode == opcode;
    }
  }
  return count;
}

static void load_expected(struct context *context, void *data) {
  struct job *job = data;
  struct ir_module *module = ir_parse(context, "expected.ir", job->test.expected);
  REQUIRE(context, module->functions.count != 0);
  job->function = VECTOR_LAST(&module->functions);
}

static void check_output(struct context *context, struct job *job) {
  const struct pass_test *test = &job->test;
  const char *actual = function_text(job->function);
  if (test->expected) {
    succeed(context, load_expected, job);
    const char *expected = function_text(job->function);
    ck_assert_msg(strcmp(actual, expected) == 0, "expected\n%sbut got\n%s", expected, actual);
  }
  for (size_t index = 0; index < ARRAY_LENGTH(test->contains); index++) {
    const char *wanted = test->contains[index];
    const char *unwanted = test->lacks[index];
    ck_assert_msg(!wanted || strstr(actual, wanted), "no '%s' in\n%s", wanted, actual);
    ck_assert_msg(!unwanted || !strstr(actual, unwanted), "'%s' in\n%s", unwanted, actual);
  }
}

void check_pass(const struct pass_test *test) {
  struct context context;
  context_initialize(&context);
  struct job job = {.test = *test};
  if (test->error) {
    enum status status = context_run(&context, load_and_transform, &job);
    ck_assert_msg(status != STATUS_SUCCESS && strstr(context_messages(&context), test->error),
                  "expected '%s', but the messages are: %s", test->error,
                  context_messages(&context));
  } else {
    succeed(&context, load_and_transform, &job);
    check_output(&context, &job);
  }
  context_release(&context);
}
