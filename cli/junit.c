// Results as JUnit XML: a suite for each file and target, and a case for each test.
#include "cli/junit.h"

#include "cli/cli.h"
#include "cli/json.h"

#include <mxml.h>
#include <stdlib.h>

static void add_text(struct arena *arena, mxml_node_t *parent, const char *text) {
  mxmlNewOpaque(parent, cli_plain_text(arena, text));
}

static void set_text(struct arena *arena, mxml_node_t *node, const char *name, const char *text) {
  mxmlElementSetAttr(node, name, cli_plain_text(arena, text));
}

static const char *suite_name(struct arena *arena, const struct api_test_result *result) {
  return result->target ? arena_format(arena, "%s (%s)", result->path, result->target->name)
                        : result->path;
}

// Warnings may come before it.
static const char *first_error(struct arena *arena, const char *messages) {
  const char *start = strstr(messages, "error: ");
  start = start ? start + strlen("error: ") : "the build failed";
  return arena_copy_string(arena, start, strcspn(start, "\n"));
}

static void add_case(struct arena *arena, mxml_node_t *suite,
                     const struct api_test_result *result) {
  mxml_node_t *test = mxmlNewElement(suite, "testcase");
  set_text(arena, test, "name", result->name);
  set_text(arena, test, "classname", suite_name(arena, result));
  set_text(arena, test, "file", result->path);
  mxmlElementSetAttrf(test, "time", "%.3f", result->seconds);
  if (result->verdict == API_SKIPPED) {
    set_text(arena, mxmlNewElement(test, "skipped"), "message", result->skip_reason);
  } else if (result->verdict == API_FAILED) {
    mxml_node_t *failure =
        mxmlNewElement(test, result->status == STATUS_INTERNAL_ERROR ? "error" : "failure");
    set_text(arena, failure, "message", first_error(arena, result->messages));
    add_text(arena, failure, result->messages);
  }
  if (result->output.length) {
    add_text(arena, mxmlNewElement(test, "system-out"), result->output.bytes);
  }
  if (result->verdict != API_FAILED && *result->messages) {
    add_text(arena, mxmlNewElement(test, "system-err"), result->messages);
  }
}

static void set_totals(mxml_node_t *node, const struct api_test_result *const *results,
                       size_t count) {
  unsigned verdicts[API_SKIPPED + 1] = {0};
  unsigned errors = 0;
  double seconds = 0;
  for (size_t index = 0; index < count; index++) {
    verdicts[results[index]->verdict]++;
    errors += results[index]->status == STATUS_INTERNAL_ERROR;
    seconds += results[index]->seconds;
  }
  mxmlElementSetAttrf(node, "tests", "%zu", count);
  mxmlElementSetAttrf(node, "failures", "%u", verdicts[API_FAILED] - errors);
  mxmlElementSetAttrf(node, "errors", "%u", errors);
  mxmlElementSetAttrf(node, "skipped", "%u", verdicts[API_SKIPPED]);
  mxmlElementSetAttrf(node, "time", "%.3f", seconds);
}

static const char *break_line(mxml_node_t *node, int place) {
  bool is_empty = !mxmlGetFirstChild(node);
  bool holds_text = mxmlGetType(mxmlGetFirstChild(node)) == MXML_OPAQUE;
  return place == MXML_WS_AFTER_CLOSE || (place == MXML_WS_AFTER_OPEN && (is_empty || !holds_text))
             ? "\n"
             : NULL;
}

void cli_write_junit(struct context *context, const char *path,
                     const struct api_test_result *const *results, size_t count) {
  struct arena *arena = &context->arena;
  mxml_node_t *document = mxmlNewXML("1.0");
  mxml_node_t *suites = mxmlNewElement(document, "testsuites");
  set_totals(suites, results, count);
  for (size_t first = 0, end = 0; first < count; first = end) {
    mxml_node_t *suite = mxmlNewElement(suites, "testsuite");
    set_text(arena, suite, "name", suite_name(arena, results[first]));
    for (; end < count && results[end]->path == results[first]->path &&
           results[end]->target == results[first]->target;
         end++) {
      add_case(arena, suite, results[end]);
    }
    set_totals(suite, results + first, end - first);
  }
  mxmlSetWrapMargin(0);
  char *saved = mxmlSaveAllocString(document, break_line);
  mxmlDelete(document);
  if (!saved) {
    context_fail_out_of_memory(context);
  }
  struct text text = {.arena = arena};
  text_append_string(&text, saved);
  free(saved);
  cli_write_output(context, path, &text);
}
