// The programs print what the compiler knows of their objects, as lines of tab-separated words.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// clang would otherwise see through calls that are not inlined.
#define SEPARATE __attribute__((noinline, weak))

#ifdef __cplusplus
extern "C" {
#endif
// They are in a unit that has no debug info, so they tell nothing about types.
void* note_block(const char* label, int line, void* block);
void* noted(const char* label);
void expect(const char* kind, const void* address, const char* name, size_t size_bytes, int line);
void expect_heap(const char* label, const char* kind, const char* name, size_t size_bytes);
void expect_field(const char* name, long offset, size_t size_bytes, const char* declaration);
int opaque(int value);
#ifdef __cplusplus
}
#endif

// These go on the line that allocates, or the next. The address may be that of a value inside a
// node.
#define NOTE(label, address) note_block(label, __LINE__, (void*)(address))
#define NOTE_ABOVE(label, address) note_block(label, __LINE__ - 1, (void*)(address))
#define OBJECT(label, name, ...) expect_heap(label, "object", name, sizeof(__VA_ARGS__))
#define ARRAY(label, name, ...) expect_heap(label, "array", name, sizeof(__VA_ARGS__))
// `names` are the candidates that the explanation must mention, separated by commas.
#define UNSURE(label, names) expect_heap(label, "unsure", names, 0)
#define GLOBAL(kind, variable, name, type) expect(kind, &(variable), name, sizeof(type), 0)

// These describe the last object, with offsets from the noted address.
#define BYTES(name, offset, size, declaration) \
  printf("field\t%s\t%ld\t%zu\t%s\n", name, (long)(offset), (size_t)(size), declaration)
#define FIELD_AS(name, type, member, declaration) \
  BYTES(name, offsetof(type, member), sizeof(__typeof__(((type*)0)->member)), declaration)
#define FIELD(type, member, declaration) FIELD_AS(#member, type, member, declaration)
