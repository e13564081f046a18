// A library that allocates, for the programs that load one.
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>

#include "call_sites.h"

extern "C" void use_plugin() {
  void* (*const make)(size_t) = operator new;
  const Word block = via_a(48, 0, 0, reinterpret_cast<Word>(make), kNoHints);
  std::string text(100, 'x');
  try {
    site(Word{1} << 62, 0, 0, reinterpret_cast<Word>(make), kNoHints);
  } catch (const std::bad_alloc&) {
    text = "caught";
  }
  std::printf("%s=%d ", text.c_str(), is_pooled(block));
  operator delete(reinterpret_cast<void*>(block));
}
