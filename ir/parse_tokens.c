#include "ir/parse_tokens.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_QUOTATION = 40 };

static void advance(struct ir_scanner *scanner, size_t length) {
  scanner->next += length;
  scanner->next += strspn(scanner->next, " \t\r");
  if (*scanner->next == ';') {
    scanner->next += strcspn(scanner->next, "\n");
  }
}

struct ir_scanner ir_scan(struct context *context, const char *name, const char *text) {
  struct ir_scanner scanner = {
      .context = context, .name = name, .next = text, .line_start = text, .line = 1};
  advance(&scanner, 0);
  ir_accept_line_end(&scanner);
  return scanner;
}

struct location ir_scanner_location(const struct ir_scanner *scanner) {
  return (struct location){.line = scanner->line,
                           .column = MIN(scanner->next - scanner->line_start + 1, UINT16_MAX),
                           .file = context_add_file(scanner->context, scanner->name)};
}

noreturn void ir_fail_expecting(const struct ir_scanner *scanner, const char *wanted) {
  int length = (int)MIN(strcspn(scanner->next, " \t\r\n"), LONGEST_QUOTATION);
  struct location location = ir_scanner_location(scanner);
  if (length == 0) {
    context_fail(scanner->context, location, "expected %s before the end of the %s", wanted,
                 *scanner->next ? "line" : "text");
  }
  context_fail(scanner->context, location, "expected %s, not '%.*s'", wanted, length,
               scanner->next);
}

bool ir_accept_symbol(struct ir_scanner *scanner, char symbol) {
  if (*scanner->next != symbol) {
    return false;
  }
  advance(scanner, 1);
  return true;
}

void ir_expect_symbol(struct ir_scanner *scanner, char symbol) {
  if (!ir_accept_symbol(scanner, symbol)) {
    ir_fail_expecting(scanner, (char[]){'\'', symbol, '\'', '\0'});
  }
}

bool ir_accept_line_end(struct ir_scanner *scanner) {
  bool is_end = *scanner->next == '\n' || *scanner->next == '\0';
  while (*scanner->next == '\n') {
    scanner->line++;
    scanner->line_start = scanner->next + 1;
    advance(scanner, 1);
  }
  return is_end;
}

static size_t word_length(const char *text) {
  size_t length = 0;
  while (isalnum((unsigned char)text[length]) || text[length] == '_') {
    length++;
  }
  return length;
}

bool ir_accept_word(struct ir_scanner *scanner, const char *word) {
  size_t length = strlen(word);
  if (strncmp(scanner->next, word, length) != 0 || word_length(scanner->next) != length) {
    return false;
  }
  advance(scanner, length);
  return true;
}

bool ir_accept_one_of(struct ir_scanner *scanner, struct ir_words words, uint32_t *number) {
  for (uint32_t index = 0; index < words.count; index++) {
    if (words.names[index] && ir_accept_word(scanner, words.names[index])) {
      *number = index;
      return true;
    }
  }
  return false;
}

bool ir_accept_key(struct ir_scanner *scanner, const char *key) {
  if (!ir_accept_word(scanner, key)) {
    return false;
  }
  ir_expect_symbol(scanner, '=');
  return true;
}

static uint8_t expect_hexadecimal_byte(struct ir_scanner *scanner) {
  const char *digits = scanner->next;
  if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1])) {
    ir_fail_expecting(scanner, "two hexadecimal digits");
  }
  scanner->next += 2;
  return strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
}

// Within quotes, a byte is either two digits, or itself unless a backslash and two digits.
static struct text expect_quoted(struct ir_scanner *scanner, bool is_hexadecimal) {
  struct text text = {.arena = &scanner->context->arena};
  if (*scanner->next != '"') {
    ir_fail_expecting(scanner, is_hexadecimal ? "bytes in quotes" : "a name");
  }
  text_append_string(&text, "");
  for (scanner->next++; *scanner->next != '"';) {
    if (*scanner->next == '\n' || *scanner->next == '\0') {
      ir_fail_expecting(scanner, "a closing quote");
    }
    bool is_escape = !is_hexadecimal && *scanner->next == '\\';
    scanner->next += is_escape;
    uint8_t byte =
        is_hexadecimal || is_escape ? expect_hexadecimal_byte(scanner) : (uint8_t)*scanner->next++;
    text_append(&text, &byte, 1);
  }
  advance(scanner, 1);
  return text;
}

const char *ir_expect_name(struct ir_scanner *scanner) {
  size_t length = word_length(scanner->next);
  if (length == 0) {
    struct text text = expect_quoted(scanner, false);
    return text_string(&text);
  }
  const char *name = arena_copy_string(&scanner->context->arena, scanner->next, length);
  advance(scanner, length);
  return name;
}

uint8_t *ir_expect_bytes(struct ir_scanner *scanner, uint64_t *size) {
  struct text text = expect_quoted(scanner, true);
  *size = text.length;
  return (uint8_t *)text.bytes;
}

bool ir_is_at_number(const struct ir_scanner *scanner) {
  return isdigit((unsigned char)scanner->next[*scanner->next == '-']);
}

uint64_t ir_expect_number(struct ir_scanner *scanner, uint64_t limit) {
  const char *start = scanner->next;
  if (!isdigit((unsigned char)*start)) {
    ir_fail_expecting(scanner, "a number");
  }
  char *end;
  errno = 0;
  uint64_t number = strtoull(start, &end, start[0] == '0' && start[1] == 'x' ? 16 : 10);
  if (errno != 0 || number > limit) {
    ir_fail_expecting(scanner,
                      arena_format(&scanner->context->arena, "a number up to %" PRIu64, limit));
  }
  advance(scanner, end - start);
  return number;
}

uint64_t ir_expect_integer(struct ir_scanner *scanner) {
  if (ir_accept_symbol(scanner, '-')) {
    return -ir_expect_number(scanner, UINT64_C(1) << 63);
  }
  return ir_expect_number(scanner, UINT64_MAX);
}

bool ir_accept_float(struct ir_scanner *scanner, double *number) {
  char after_digits = scanner->next[strspn(scanner->next, "-0123456789")];
  if (!ir_is_at_number(scanner) || (after_digits != '.' && after_digits != 'e')) {
    return false;
  }
  char *end;
  *number = strtod(scanner->next, &end);
  advance(scanner, end - scanner->next);
  return true;
}
