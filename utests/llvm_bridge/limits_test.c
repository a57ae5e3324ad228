// Sources that crash Clang or never end are refused, and large real ones are not.
#include "llvm_bridge/limits.h"
#include "utests/llvm_bridge/compile.h"
#include "utests/suite.h"

#define OPEN "kernel void k(global int *p) {\n"

// `step` is repeated, with the count so far for each @ and the next one for each $.
static const struct growth {
  const char *start;
  const char *step;
  unsigned count;
  const char *end;
  const char *refusal; // NULL if it compiles
} growths[] = {
    {OPEN "int x = *p; *p = x", " + x", 50000, "; }", NULL},
    {OPEN "int x = *p; *p = x", " + x", 300000, "; }", "400000 tokens in one statement"},
    {OPEN "int x = *p; *p = x", " + ({ x; })", 300000, "; }", "tokens in one statement"},
    {OPEN "int x = *p; x", ", x", 300000, "; }", "tokens in one statement"},
    {"constant int t[] = {", "-@, ", 200000, "};" OPEN "*p = t[*p]; }", NULL},
    {OPEN "int x = *p;", "if (x == @) p[1] = $; else\n", 10000, "; }", NULL},
    {OPEN "*p = ", "!", 300000, "*p; }", "nested too deeply"},
    {OPEN "*p = ", "(", 100000, "1; }", "bracket nesting level exceeded"},
    {"#define A0\n", "#define A$ A@ A@\n", 60, "A60", "10000000 tokens from macros"},
    {"#define D(x) x x\n#define A0 ;\n", "#define A$ D(A@)\n", 60, "A60", "tokens from macros"},
    {"#define C(x) x##x\n#define D(x) C(x)\n#define A0 a\n", "#define A$ D(A@)\n", 60, "A60",
     "tokens from macros"},
    {"#define S(x) #x\n#define D(x) S(x)\n#define A0 \"\"\n", "#define A$ D(A@)\n", 60, "A60",
     "tokens from macros"},
    {"#define W(x) ", "x ", 10000, "\nW(W(W(;)))", "tokens from macros"},
    {"#define A0 1\n", "#define A$ A@ + A@\n", 60, "#if A60\n#endif", "tokens from macros"},
    {"#if ", "!", 10000, "0\n#endif", NULL},
    {"#if ", "!", 5000000, "0\n#endif", "nested too deeply"},
    {"#if 0\n#elif ", "(", 5000000, "0\n#endif", "nested too deeply"},
    {"#define A ", "0?1:", 1500000, "0\n#if A\n#endif", "nested too deeply"},
    {"#if ", "__has_include(", 1000000, "\n#endif", "nested too deeply"},
    {"#define A ", "_Pragma ", 2000000, "\nA", "nested too deeply"},
    {"#define F(x) x\n#define A0\n", "#define A$ F(A@)\n", 500000, "A500000", "nested too deeply"},
    {"#define A ", ";;;;;;;;;;", 1300000, "", "tokens in directives and macro arguments"},
    {"#define F(x)\nF(", ";;;;;;;;;;", 1300000, ")", "tokens in directives and macro arguments"},
    {"struct s0 {};\n", "struct s$ { struct s@ a, b; };\n", 60, "", "members in one struct"},
    {"int f0(int x) { return x; }\n", "int f$(int x) { return f@(x) + 1; }\n", 3000,
     OPEN "*p = f3000(*p); }", NULL},
    {"constant char a[1L << 40] = \"x\";" OPEN "*p = a[*p]; }", "", 0, "", "bytes is too large"},
    {OPEN "struct { char a[1L << 40]; } s = {\"x\"}; *p = s.a[*p]; }", "", 0, "",
     "bytes is too large"},
    {"", "int f@(void);\n", BRIDGE_MOST_DECLARATIONS + 1, "", "functions, globals and types"},
};

static const char *grow(struct arena *arena, const struct growth *growth) {
  struct text text = {.arena = arena};
  text_append_string(&text, growth->start);
  for (unsigned index = 0; index < growth->count; index++) {
    for (const char *next = growth->step; *next; next++) {
      if (*next == '@' || *next == '$') {
        text_format(&text, "%u", index + (*next == '$'));
      } else {
        text_append(&text, next, 1);
      }
    }
  }
  text_append_string(&text, growth->end);
  return text_string(&text);
}

START_TEST(a_growing_source_compiles_or_is_refused) {
  const struct growth *growth = &growths[_i];
  struct context context;
  context_initialize(&context);
  try_compile(&context, &(struct compilation){.source = grow(&context.arena, growth)});
  const char *messages = context_messages(&context);
  ck_assert_msg(context.status == (growth->refusal ? STATUS_BAD_INPUT : STATUS_SUCCESS), "%.500s",
                messages);
  ck_assert_msg(!growth->refusal || strstr(messages, growth->refusal), "%.500s", messages);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_growing_source_compiles_or_is_refused, 0, ARRAY_LENGTH(growths));
}
