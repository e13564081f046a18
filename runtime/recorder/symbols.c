// SPDX-License-Identifier: GPL-2.0-or-later
// Reads Valgrind's symbol tables, and reduces demangled names to their plain form.
#include "symbols.h"

enum { kLongestName = 1024 };

void symbols_for_each_function(const DebugInfo* module, SymbolVisitor visit) {
  const Int count = VG_(DebugInfo_syms_howmany)(module);
  for (Int i = 0; i < count; ++i) {
    Addr address;
    const HChar* name;
    const HChar** aliases;
    Bool is_code;
    Bool is_indirect;
    VG_(DebugInfo_syms_getidx)
    (module, i, &address, NULL, &name, &aliases, &is_code, &is_indirect, NULL);
    if (!is_code || is_indirect) continue;
    visit(name, address, module);
    for (; aliases != NULL && *aliases != NULL; ++aliases) visit(*aliases, address, module);
  }
}

/// Copies a name without its bracketed parts, its version, and suffixes such as `.constprop.0`.
static void strip(const HChar* name, HChar* bare) {
  const HChar* const limit = bare + kLongestName - 1;
  Int depth = 0;
  for (; *name != '\0' && bare < limit; ++name) {
    if (depth == 0 && (*name == '@' || *name == '.')) break;
    if (*name == '<' || *name == '(' || *name == '[') ++depth;
    if (depth == 0) *bare++ = *name;
    if ((*name == '>' || *name == ')' || *name == ']') && depth > 0) --depth;
    // Only qualifiers and the name of a copy follow the parameters in this way.
    if (depth == 0 && *name == ')' && name[1] == ' ') break;
  }
  *bare = '\0';
}

/// Rust ends a name in "::h" and sixteen hex digits.
static void strip_hash(HChar* bare) {
  const SizeT length = VG_(strlen)(bare);
  const SizeT hash_length = sizeof "::h0123456789abcdef" - 1;
  if (length > hash_length && VG_(strncmp)(bare + length - hash_length, "::h", 3) == 0 &&
      VG_(strspn)(bare + length - 16, "0123456789abcdef") == 16) {
    bare[length - hash_length] = '\0';
  }
}

Bool symbols_match(const HChar* symbol, const HChar* wanted) {
  if (VG_(strcmp)(symbol, wanted) == 0) return True;
  HChar short_name[kLongestName];
  strip(wanted, short_name);
  // Demangling is slow, and a mangled name holds the last part of the plain one.
  const HChar* scope_end = VG_(strrchr)(short_name, ':');
  const HChar* last_part = scope_end != NULL ? scope_end + 1 : short_name;
  if (*last_part == '\0' || VG_(strstr)(symbol, last_part) == NULL) return False;
  if (VG_(strstr)(symbol, ".cold") != NULL) return False;
  const HChar* demangled;
  VG_(demangle)(True, False, symbol, &demangled);
  HChar bare[kLongestName];
  strip(demangled, bare);
  strip_hash(bare);
  const Long extra = (Long)VG_(strlen)(bare) - (Long)VG_(strlen)(short_name);
  return extra >= 0 && VG_(strcmp)(bare + extra, short_name) == 0 &&
         (extra == 0 || bare[extra - 1] == ':' || bare[extra - 1] == ' ');
}
