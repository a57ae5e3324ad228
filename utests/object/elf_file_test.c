#include "object/elf_file.h"
#include "utests/suite.h"

static struct text write_sample(struct context *context) {
  struct object_elf elf = {.type = ET_DYN, .machine = 224, .os_abi = 64, .flags = 0x2c};
  struct object_elf_note note = {.owner = "Owner", .type = 32, .bytes = "abcde", .size = 5};
  object_elf_add_notes(context, &elf,
                       (struct object_elf_section){.name = ".note", .type = SHT_NOTE}, &note, 1);
  uint32_t code = object_elf_add_section(context, &elf,
                                         (struct object_elf_section){.name = ".text",
                                                                     .type = SHT_PROGBITS,
                                                                     .address = 0x1300,
                                                                     .alignment = 256,
                                                                     .bytes = "12345678",
                                                                     .size = 8});
  object_elf_symbol_vector symbols = {0};
  VECTOR_PUSH(&context->arena, &symbols, (struct object_elf_symbol){0});
  VECTOR_PUSH(&context->arena, &symbols,
              (struct object_elf_symbol){
                  .name = "start", .section = code, .value = 4, .binding = STB_GLOBAL});
  uint32_t table = object_elf_add_symbols(
      context, &elf, (struct object_elf_section){.name = ".symtab", .type = SHT_SYMTAB}, ".strtab",
      &symbols);
  object_elf_relocation_vector relocations = {0};
  VECTOR_PUSH(&context->arena, &relocations,
              (struct object_elf_relocation){.offset = 4, .type = 3, .symbol = 1, .addend = -8});
  object_elf_add_relocations(
      context, &elf,
      (struct object_elf_section){
          .name = ".rela.text", .type = SHT_RELA, .link = table, .info = code},
      &relocations);
  VECTOR_PUSH(
      &context->arena, &elf.segments,
      (struct object_elf_segment){.type = PT_LOAD, .first_section = code, .last_section = code});
  return object_elf_write(context, &elf);
}

struct contents {
  struct text file;
  const struct object_elf *elf;
  object_elf_symbol_vector symbols;
  object_elf_relocation_vector relocations;
  object_elf_note_vector notes;
};

static void read_everything(struct context *context, void *data) {
  struct contents *contents = data;
  const struct object_elf *elf =
      object_elf_read(context, contents->file.bytes, contents->file.length);
  contents->elf = elf;
  contents->symbols = object_elf_symbols(context, elf, object_elf_find_by_type(elf, SHT_SYMTAB));
  contents->relocations =
      object_elf_relocations(context, elf, object_elf_find_by_name(elf, ".rela.text"));
  contents->notes = object_elf_notes(context, elf, object_elf_find_by_type(elf, SHT_NOTE));
}

START_TEST(what_is_written_is_read_back) {
  struct context context;
  context_initialize(&context);
  struct contents contents = {.file = write_sample(&context)};
  ck_assert_int_eq(context_run(&context, read_everything, &contents), STATUS_SUCCESS);
  ck_assert_uint_eq(contents.elf->flags, 0x2c);
  ck_assert_str_eq(contents.symbols.items[1].name, "start");
  ck_assert_int_eq(contents.relocations.items[0].addend, -8);
  ck_assert_str_eq(contents.notes.items[0].owner, "Owner");
  ck_assert_mem_eq(contents.notes.items[0].bytes, "abcde", 5);
  const Elf64_Phdr *segment = (const Elf64_Phdr *)(contents.file.bytes + sizeof(Elf64_Ehdr));
  ck_assert_uint_eq(segment->p_vaddr, 0x1300);
  ck_assert_uint_eq(segment->p_offset, 0x300);
  ck_assert_mem_eq(contents.file.bytes + segment->p_offset, "12345678", segment->p_filesz);
  context_release(&context);
}
END_TEST

static enum status try_reading(struct text file) {
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, read_everything, &(struct contents){.file = file});
  context_release(&context);
  return status;
}

START_TEST(a_damaged_file_is_bad_input) {
  struct context context;
  context_initialize(&context);
  struct text file = write_sample(&context);
  for (size_t place = 0; place < file.length; place++) {
    ck_assert_int_eq(try_reading((struct text){.bytes = file.bytes, .length = place}),
                     STATUS_BAD_INPUT);
    file.bytes[place] ^= 0xff;
    ck_assert_int_le(try_reading(file), STATUS_BAD_INPUT);
    file.bytes[place] ^= 0xff;
  }
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, what_is_written_is_read_back);
  tcase_add_test(tests, a_damaged_file_is_bad_input);
}
