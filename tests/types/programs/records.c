// Heap objects and globals of C.
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

// clang-format off
struct Link { struct Link* next; struct Link* prev; };
typedef struct { float x, y, z; } Point;
struct Rich {
  char kind;
  struct Link links;
  Point corners[2];
  union { int count; double ratio; };
  union { long number; char text[12]; } payload;
  struct { short low, high; };
  unsigned ready : 1, level : 10, : 0, wide : 16;
  int (*compare)(const void*, int);
  const char* const* names;
  int grid[2][3];
};
// Three types of one size.
struct Apple { struct Apple* next; long weight; long age; };
struct Pear { struct Pear* next; long weight; long age; };
struct Basket { struct Apple* apple; struct Pear* pear; Point* points; };
struct Message { int length; short kind; char text[]; };
struct Old { long length; long items[1]; };
// It is twice as large as what it starts with.
struct Task { struct Link link; long due; long cost; };
struct __attribute__((packed)) Packed { char tag; long value; };
struct Twin { int one; } twin;
struct Hidden;
// clang-format on

size_t hidden_bytes(void);
void expect_hidden(void);

struct Rich rich;
Point mesh[4][5];
double weights[100];
struct Packed packed[3];
struct Hidden* hidden;
struct Pear* orchard;

SEPARATE void* xmalloc(size_t size) {
  void* block = malloc(size);
  if (!block) abort();
  return block;
}

static inline void* my_alloc(size_t size) { return xmalloc(size); }

SEPARATE void* counted_alloc(size_t size) {
  size_t* header = malloc(size + 2 * sizeof(size_t));
  header[0] = size;
  return header + 2;
}

SEPARATE void make_rich(void) {
  struct Rich* made = calloc(1, sizeof *made);
  NOTE_ABOVE("rich", made);
  made->level = opaque(3);
  made->links.next = &made->links;
  made->payload.number = opaque(1);
}

// It returns one type and allocates three of that size.
SEPARATE struct Basket* make_basket(int count) {
  struct Basket* basket = my_alloc(sizeof *basket);
  NOTE_ABOVE("basket", basket);
  basket->apple = my_alloc(sizeof(struct Apple));
  NOTE_ABOVE("apple", basket->apple);
  basket->pear = xmalloc(sizeof(struct Pear));
  NOTE_ABOVE("pear", basket->pear);
  basket->points = malloc(count * sizeof(Point));
  NOTE_ABOVE("points", basket->points);
  return basket;
}

SEPARATE void fill(struct Basket* basket, int count) {
  basket->apple->weight = opaque(1);
  basket->pear->age = opaque(2);
  for (int i = 0; i < count; ++i) basket->points[i].y = (float)i;
}

SEPARATE void make_message(int length) {
  struct Message* message = malloc(sizeof *message + length);
  NOTE_ABOVE("message", message);
  message->length = length;
  memset(message->text, 'x', length);
  struct Old* old = malloc(sizeof *old + length * sizeof(long));
  NOTE_ABOVE("old", old);
  for (old->length = 0; old->length <= length; ++old->length) old->items[old->length] = opaque(0);
}

SEPARATE void make_others(int count) {
  hidden = malloc(hidden_bytes());
  NOTE_ABOVE("hidden", hidden);
  orchard = counted_alloc(sizeof *orchard);
  NOTE_ABOVE("counted", orchard);
  orchard->weight = 1;
  double* numbers = malloc(count * sizeof *numbers);
  NOTE_ABOVE("numbers", numbers);
  for (int i = 0; i < count; ++i) numbers[i] = i;
}

void use_apple(struct Apple* apple);
SEPARATE struct Pear* pear_for(struct Apple* apple) { return apple->age ? NULL : orchard; }

// The null of a failed allocation serves as its result.
SEPARATE struct Pear* make_checked(void) {
  struct Apple* second = calloc(1, sizeof *second);
  if (!second) return NULL;
  note_block("second", __LINE__ - 2, second);
  struct Pear* pear = pear_for(second);
  use_apple(second);
  return pear;
}

SEPARATE void use_link(struct Link* link) { link->next = link->prev = link; }
SEPARATE void use_task(struct Task* task) { task->due = 1; }
SEPARATE void use_apple(struct Apple* apple) { apple->age = 2; }
SEPARATE void use_pear(struct Pear* pear) { pear->weight = 3; }

// Here only the accesses tell.
SEPARATE void make_untyped(int count) {
  use_task(NOTE("task", malloc(sizeof(struct Task))));
  use_link(noted("task"));
  use_link(NOTE("only link", malloc(sizeof(struct Task))));
  NOTE("unused", malloc(sizeof(struct Apple)));
  for (int i = 0; i < count; ++i) {
    NOTE("either", malloc(sizeof(struct Apple)));
    if (opaque(i) % 2) {
      use_apple(noted("either"));
    } else {
      use_pear(noted("either"));
    }
  }
  char* pool = NOTE("pool", malloc(count * sizeof(struct Pear)));
  char* arena = NOTE("arena", malloc(count * sizeof(struct Pear)));
  for (int i = 0; i < count; ++i) {
    use_pear((void*)(pool + i * sizeof(struct Pear)));
    if (i > 0) use_pear((void*)(arena + i * sizeof(struct Pear)));
  }
  use_apple((void*)arena);
}

SEPARATE void* tally(void) {
  static struct Task tasks[7];
  return tasks;
}

static void describe_rich(void) {
  FIELD(struct Rich, kind, "char kind");
  FIELD(struct Rich, links.prev, "struct Link* links_prev");
  FIELD(struct Rich, corners, "Point corners[2]");
  FIELD_AS("count|ratio", struct Rich, ratio, "union { int count; double ratio; }");
  FIELD_AS("payload.number|payload.text", struct Rich, payload,
           "union { long number; char text[12]; } payload");
  FIELD(struct Rich, high, "short high");
  BYTES("ready|level", offsetof(struct Rich, high) + 2, 2,
        "unsigned int ready : 1; unsigned int level : 10");
  BYTES("wide", offsetof(struct Rich, high) + 6, 2, "unsigned int wide : 16");
  FIELD(struct Rich, compare, "int (*compare)(const void*, int)");
  FIELD(struct Rich, names, "const char* const* names");
  FIELD(struct Rich, grid, "int grid[2][3]");
}

int main(void) {
  make_rich();
  fill(make_basket(opaque(50)), opaque(50));
  for (int length = 4; length <= opaque(20); length += 8) make_message(length);
  make_others(opaque(64));
  make_untyped(opaque(16));
  make_checked();

  OBJECT("rich", "Rich", struct Rich);
  describe_rich();
  OBJECT("basket", "Basket", struct Basket);
  OBJECT("apple", "Apple", struct Apple);
  OBJECT("pear", "Pear", struct Pear);
  ARRAY("points", "Point", Point);
  FIELD(Point, z, "float z");
  OBJECT("message", "Message", char[sizeof(struct Message) + 20]);
  BYTES("text", offsetof(struct Message, text), 22, "char text[]");
  OBJECT("old", "Old", char[sizeof(struct Old) + 20 * sizeof(long)]);
  expect_hidden();
  OBJECT("counted", "Pear", struct Pear);
  FIELD(struct Pear, weight, "long weight");
  ARRAY("numbers", "double", double);
  OBJECT("second", "Apple", struct Apple);
  OBJECT("task", "Task", struct Task);
  UNSURE("only link", "Link");
  UNSURE("unused", "no typed pointer");
  UNSURE("either", "Apple,Pear");
  ARRAY("pool", "Pear", struct Pear);
  UNSURE("arena", "Apple,Pear");

  GLOBAL("global", rich, "Rich", struct Rich);
  describe_rich();
  GLOBAL("global array", mesh, "Point", Point);
  GLOBAL("global array", weights, "double", double);
  GLOBAL("global array", packed, "Packed", struct Packed);
  FIELD(struct Packed, value, "long value");
  expect("global array", tally(), "Task", sizeof(struct Task), 0);
}
