// Demangles with libiberty, and then trims the text bracket by bracket.
#include "program/symbols/readable_name.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

// Otherwise libiberty declares a basename that conflicts with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace refprof {
namespace {

constexpr size_t kLongestTemplateArguments = 32;

bool is_compiler_suffix(std::string_view word) {
  constexpr std::array<std::string_view, 8> kSuffixes = {
      "cold", "constprop", "isra", "llvm", "localalias", "lto_priv", "part", "__uniq"};
  return word.find_first_not_of("0123456789") == std::string_view::npos ||
         std::find(kSuffixes.begin(), kSuffixes.end(), word) != kSuffixes.end();
}

std::string_view without_compiler_suffixes(std::string_view symbol) {
  for (;;) {
    const size_t dot = symbol.rfind('.');
    if (dot == std::string_view::npos || dot == 0) return symbol;
    if (!is_compiler_suffix(symbol.substr(dot + 1))) return symbol;
    symbol = symbol.substr(0, dot);
  }
}

/// The length of the "operator" and punctuation that the text starts with, or 0.
size_t operator_length(std::string_view text) {
  constexpr std::string_view kKeyword = "operator";
  if (!text.starts_with(kKeyword)) return 0;
  for (const std::string_view sign : {"()", "<=>", "<<", ">>", "->", "<", ">"}) {
    if (text.substr(kKeyword.size()).starts_with(sign)) return kKeyword.size() + sign.size();
  }
  return 0;
}

/// What the text starts with: a balanced <> or () group, an operator, or one character.
std::string_view first_piece(std::string_view text) {
  int depth = 0;
  size_t size = 0;
  do {
    const std::string_view rest = text.substr(size);
    if (rest[0] == '<' || rest[0] == '(') ++depth;
    if (rest[0] == '>' || rest[0] == ')') --depth;
    size += rest.starts_with("->") ? 2 : std::max<size_t>(operator_length(rest), 1);
  } while (depth > 0 && size < text.size());
  return text.substr(0, size);
}

/// Rust puts a method's type in angle brackets: <T as Trait>::method, m::<impl T>::method.
/// Parentheses in there are tuples, not parameters.
bool opens_type_scope(std::string_view before, std::string_view text) {
  if (text.starts_with("<impl ")) return true;
  return text.starts_with('<') && before.find_first_not_of('<') == std::string_view::npos;
}

std::string without_decorations(std::string_view text) {
  std::string name(text);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;) {
    name.erase(at, kAnonymous.size());
  }
  for (size_t at = 0; (at = name.find("[abi:", at)) != std::string::npos;) {
    name.erase(at, std::min(name.find(']', at), name.size()) + 1 - at);
  }
  return name;
}

/// gfortran writes __shop_MOD_total for `total` of the module `shop`.
std::optional<std::string> demangle_fortran(std::string_view symbol) {
  constexpr std::string_view kSeparator = "_MOD_";
  const size_t at = symbol.find(kSeparator);
  if (!symbol.starts_with("__") || at == std::string_view::npos || at <= 2) return std::nullopt;
  const std::string_view module = symbol.substr(2, at - 2);
  if (std::ranges::any_of(module, absl::ascii_isupper)) return std::nullopt;
  return fmt::format("{}::{}", module, symbol.substr(at + kSeparator.size()));
}

}  // namespace

std::optional<std::string> demangle(const char* symbol) {
  // Rust goes first, because its older scheme also reads as C++.
  std::unique_ptr<char, void (*)(void*)> text(rust_demangle(symbol, DMGL_NO_OPTS), std::free);
  if (!text) text.reset(cplus_demangle_v3(symbol, DMGL_ANSI));
  if (!text) return demangle_fortran(symbol);
  return text.get();
}

std::string shorten_name(std::string_view name) {
  const std::string plain = without_decorations(name);
  std::string result;
  bool has_type_scope = false;
  for (std::string_view rest = plain; !rest.empty();) {
    const bool opens_scope = opens_type_scope(result, rest);
    has_type_scope |= opens_scope;
    const std::string_view piece = opens_scope ? rest.substr(0, 1) : first_piece(rest);
    rest.remove_prefix(piece.size());
    if (piece[0] == '(' && !has_type_scope) {
      if (rest.starts_with(" const::")) rest.remove_prefix(rest.find(':'));
    } else {
      result += piece[0] == '<' && piece.size() > kLongestTemplateArguments + 2 ? "<...>" : piece;
    }
  }
  return result;
}

std::string without_template_arguments(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    const std::string_view piece = first_piece(name);
    name.remove_prefix(piece.size());
    if (piece[0] != '<' || result.empty()) result += piece;
  }
  return result;
}

std::string readable_symbol(std::string_view symbol) {
  const std::string bare(without_compiler_suffixes(symbol));
  return shorten_name(demangle(bare.c_str()).value_or(bare));
}

}  // namespace refprof
