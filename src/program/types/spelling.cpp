// Builds C and C++ declarators, and hands the other languages to their own files.
#include "program/types/spelling.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <array>

#include "program/types/arrays.h"
#include "program/types/rust.h"

namespace refprof {
namespace {

bool is_word_character(char c) { return absl::ascii_isalnum(c) || c == '_'; }

/// Drops each template argument after the first that is an instance of the template `start`.
void drop_arguments(std::string& name, std::string_view start) {
  const std::string wanted = fmt::format(", {}<", start);
  for (size_t at = 0; (at = name.find(wanted, at)) != std::string::npos;) {
    size_t end = at + wanted.size();
    for (int depth = 1; depth > 0 && end < name.size(); ++end) {
      depth += static_cast<int>(name[end] == '<') - static_cast<int>(name[end] == '>');
    }
    name.erase(at, end - at);
  }
}

/// Replaces only whole words.
void replace_words(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; ++at) {
    const bool is_whole =
        (at == 0 || !is_word_character(text[at - 1])) && !is_word_character(text[at + from.size()]);
    if (is_whole) text.replace(at, from.size(), to);
  }
}

/// gcc writes "int const" among template arguments.
void put_const_first(std::string& name) {
  constexpr std::string_view kConst = " const";
  for (size_t at = 1; (at = name.find(kConst, at)) != std::string::npos; at += kConst.size()) {
    const bool follows_type = is_word_character(name[at - 1]) || name[at - 1] == '>';
    if (!follows_type || is_word_character(name[at + kConst.size()])) continue;
    size_t start = at;
    for (int depth = 0; start > 0; --start) {
      const char c = name[start - 1];
      if (depth == 0 && (c == '<' || c == ',' || c == '(')) break;
      depth += static_cast<int>(c == '>') - static_cast<int>(c == '<');
    }
    name.erase(at, kConst.size());
    name.insert(name[start] == ' ' ? start + 1 : start, "const ");
  }
}

/// Rewrites a name as a person would write it, so that gcc and clang give the same.
std::string tidy_name(std::string name) {
  absl::StrReplaceAll({{"__cxx11::", ""}, {"(anonymous namespace)::", ""}}, &name);
  for (const char* usual : {"std::allocator", "std::char_traits", "std::default_delete",
                            "std::less", "std::hash", "std::equal_to"}) {
    drop_arguments(name, usual);
  }
  while (absl::StrReplaceAll({{" >", ">"}, {" *", "*"}, {" &", "&"}}, &name) > 0) {
  }
  put_const_first(name);
  absl::StrReplaceAll({{"std::basic_string<char>", "std::string"}, {"*const", "* const"}}, &name);
  constexpr std::array<std::array<std::string_view, 2>, 5> kIntegers = {
      {{"long long unsigned int", "unsigned long long"},
       {"long unsigned int", "unsigned long"},
       {"short unsigned int", "unsigned short"},
       {"long int", "long"},
       {"short int", "short"}}};
  for (const auto& spelling : kIntegers) replace_words(name, spelling[0], spelling[1]);
  return name;
}

bool is_from_c(Die type) {
  // Debian 12's headers lack DW_LANG_C17.
  constexpr std::array<uint64_t, 5> kCodes{DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, 0x2c};
  return type && std::ranges::count(kCodes, type.unit().number(DW_AT_language).value_or(0)) > 0;
}

class Declarer {
 public:
  /// `writes_tags` puts `struct`, `union` or `enum` before such a name, as C needs.
  Declarer(TypeSystem& types, bool writes_tags) : types_(types), writes_tags_(writes_tags) {}

  /// `rest` is the declarator so far, which grows around the name.
  std::string declare(Die type, const std::string& rest, int depth) {
    if (!type || depth > kDeepestType) return join("void", rest);
    const Die inner = type.type();
    if (!inner && type.has(DW_AT_type)) return join("?", rest);
    switch (type.tag()) {
      case DW_TAG_pointer_type:
        return point(inner, "*", rest, depth);
      case DW_TAG_reference_type:
        return point(inner, "&", rest, depth);
      case DW_TAG_rvalue_reference_type:
        return point(inner, "&&", rest, depth);
      case DW_TAG_ptr_to_member_type:
        return point(inner, declare(type.follow(DW_AT_containing_type), "", depth + 1) + "::*",
                     rest, depth);
      case DW_TAG_const_type:
        return qualify(inner, "const", rest, depth);
      case DW_TAG_volatile_type:
        return qualify(inner, "volatile", rest, depth);
      case DW_TAG_atomic_type:
        return qualify(inner, "_Atomic", rest, depth);
      case DW_TAG_restrict_type:
        return declare(inner, rest, depth + 1);
      case DW_TAG_array_type:
        return declare(inner, rest + brackets(type), depth + 1);
      case DW_TAG_subroutine_type:
        return declare(inner, rest + parameters(type, depth), depth + 1);
      default:
        return join(name_of(type, depth), rest);
    }
  }

 private:
  /// Puts leading stars next to the type, as in "Order* next".
  static std::string join(const std::string& type, const std::string& rest) {
    const size_t stars = std::min(rest.find_first_not_of("*&"), rest.size());
    const std::string_view tail = std::string_view(rest).substr(stars);
    const bool needs_space = !tail.empty() && tail[0] != '[' && tail[0] != ' ';
    return fmt::format("{}{}{}{}", type, rest.substr(0, stars), needs_space ? " " : "", tail);
  }

  std::string point(Die target, const std::string& sign, const std::string& rest, int depth) {
    const bool binds_first =
        target.tag() == DW_TAG_array_type || target.tag() == DW_TAG_subroutine_type;
    return declare(target, binds_first ? "(" + sign + rest + ")" : sign + rest, depth + 1);
  }

  std::string qualify(Die type, const std::string& word, const std::string& rest, int depth) {
    if (is_pointer(type)) return declare(type, join(" " + word, rest), depth + 1);
    const std::string plain = declare(type, rest, depth + 1);
    return plain.starts_with(word + " ") ? plain : word + " " + plain;
  }

  static std::string brackets(Die array) {
    std::string text;
    for (const Dimension& dimension : dimensions_of(array, Language::c)) {
      const uint64_t length = dimension.length.value_or(0);
      text += length == 0 ? "[]" : fmt::format("[{}]", length);
    }
    return text;
  }

  std::string parameters(Die function, int depth) {
    std::vector<std::string> all;
    for (const Die& child : function.children()) {
      if (child.has(DW_AT_artificial)) continue;
      all.push_back(child.type() ? declare(child.type(), "", depth + 1) : "...");
    }
    return "(" + absl::StrJoin(all, ", ") + ")";
  }

  std::string name_of(Die type, int depth) {
    if (type.has(DW_AT_signature)) type = peel(type);
    const std::string keyword = type.tag() == DW_TAG_union_type ? "union "
                                : type.is_record()              ? "struct "
                                                                : "enum ";
    if (type.name().empty()) {
      if (!type.is_record() && type.tag() != DW_TAG_enumeration_type) return "?";
      if (!type.is_record()) return type.type() ? declare(type.type(), "", depth + 1) : "int";
      std::string text = keyword + "{ ";
      for (const Member& member : types_.members_of(type)) {
        text += declare(member.type, std::string(member.die.name()), depth + 1);
        if (const auto bits = member.die.number(DW_AT_bit_size))
          text += fmt::format(" : {}", *bits);
        text += "; ";
      }
      return text + "}";
    }
    const std::string& name = types_.scoped_name(type);
    // The library's inner typedefs, such as `pointer`, say less than what they stand for.
    if (type.tag() == DW_TAG_typedef && name.starts_with("std::") &&
        (name.find(">::") != std::string::npos || name.starts_with("std::_")) &&
        !name.starts_with("std::__cxx11::string")) {
      return declare(type.type(), "", depth + 1);
    }
    const bool has_tag = type.is_record() || type.tag() == DW_TAG_enumeration_type;
    return (writes_tags_ && has_tag ? keyword : "") + tidy_name(name);
  }

  TypeSystem& types_;
  bool writes_tags_;
};

}  // namespace

std::string declare(TypeSystem& types, Die type, const std::string& name) {
  switch (types.language_of(type)) {
    case Language::rust:
      return rust::declare(types, type, name);
    case Language::fortran:
      return fortran::declare(types, type, name);
    case Language::go:
      return fmt::format("{}{}{}", name, name.empty() ? "" : " ", type.name());
    case Language::c:
      break;
  }
  return Declarer(types, !name.empty() && is_from_c(type)).declare(type, name, 0);
}

std::string title_of(TypeSystem& types, Die type) {
  constexpr std::array<std::array<std::string_view, 2>, 5> kNodes = {
      {{"std::_List_node<", "std::list node"},
       {"std::_Fwd_list_node<", "std::forward_list node"},
       {"std::_Rb_tree_node<", "std::{} node"},
       {"std::__detail::_Hash_node<", "std::unordered_{} node"},
       {"std::_Sp_counted_ptr_inplace<", "std::make_shared block"}}};
  if (std::string title = rust::title_of_block(types, type); !title.empty()) return title;
  const Die value = types.element_of(template_argument(types.resolve(type)));
  for (const auto& node : kNodes) {
    if (!value || !types.scoped_name(peel(type)).starts_with(node[0])) continue;
    const std::string held = declare(types, value);
    // Only a map's pairs have a constant key.
    const std::vector<Member>& members = types.members_of(value);
    const bool is_map = held.starts_with("std::pair<") && members.size() >= 2 &&
                        declare(types, members.end()[-2].type).find("const") != std::string::npos;
    return fmt::format(fmt::runtime(node[1]), is_map ? "map" : "set") + " of " + held;
  }
  return declare(types, type);
}

std::string comparable_name(std::string_view name) {
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    if (absl::ascii_isspace(name[i])) continue;
    const bool follows_word =
        !spaced.empty() && (is_word_character(spaced.back()) || spaced.back() == '>');
    if (follows_word && is_word_character(name[i]) &&
        (spaced.back() == '>' || absl::ascii_isspace(name[i - 1]))) {
      spaced += ' ';
    }
    spaced += name[i];
    if (name[i] == ',') spaced += ' ';
  }
  for (const std::string_view start : {"struct ", "class ", "union "}) {
    if (spaced.starts_with(start)) spaced.erase(0, start.size());
  }
  return tidy_name(spaced);
}

}  // namespace refprof
