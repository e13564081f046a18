// Splits a plan into lines and words, and checks each against the format's limits.
#include "abi/plan_parser.h"

#include <algorithm>
#include <charconv>

namespace refprof {
namespace {

using std::string_view;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_hex(char c) { return (c >= '0' && c <= '9') || (lower(c) >= 'a' && lower(c) <= 'f'); }
bool is_quoted(string_view word) { return !word.empty() && word.front() == '"'; }

/// Unlike `substr`, it cannot throw.
string_view take_front(string_view& text, size_t count) {
  const string_view front(text.data(), std::min(count, text.size()));
  text.remove_prefix(front.size());
  return front;
}

bool is_keyword(string_view word, string_view keyword) {
  return std::ranges::equal(word, keyword, {}, lower);
}

bool skip_prefix(string_view& word, string_view prefix) {
  string_view rest = word;
  if (!is_keyword(take_front(rest, prefix.size()), prefix)) return false;
  word = rest;
  return true;
}

string_view take_line(string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const string_view line = take_front(text, end - text.begin());
  skip_prefix(text, "\r");
  skip_prefix(text, "\n");
  return line;
}

/// Empty at a comment or the end of the line. A quoted text is one word, with its quotes.
string_view take_word(string_view& line) {
  while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
  size_t size = 0;
  if (is_quoted(line)) {
    for (size = 1; size < line.size() && line[size] != '"';) size += line[size] == '\\' ? 2 : 1;
    return take_front(line, size + 1);
  }
  while (size < line.size() && !is_blank(line[size]) && line[size] != '#') ++size;
  return take_front(line, size);
}

string_view peek_word(string_view line) { return take_word(line); }

template <typename Number>
bool read_number(string_view word, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base);
  return error == std::errc() && end == word.end();
}

}  // namespace

char QuotedText::take() {
  uint8_t byte = 0;
  if (skip_prefix(escaped, "\\x")) {
    read_number(take_front(escaped, 2), byte, 16);
    return static_cast<char>(byte);
  }
  skip_prefix(escaped, "\\");
  return take_front(escaped, 1).front();
}

uint64_t plan_checksum(string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  const auto add = [&](char c) { hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3; };
  while (!text.empty()) {
    string_view line = take_line(text);
    for (string_view word; !(word = take_word(line)).empty(); add(' ')) {
      for (const char c : word) add(is_quoted(word) ? c : lower(c));
    }
  }
  return hash;
}

PlanParser::PlanParser(string_view text) : text_(text) {
  skip_prefix(text_, "\xef\xbb\xbf");
  unread_ = text_;
  read_header();
}

bool PlanParser::next(PlanLine& line) {
  if (error_ != nullptr || ended_) return false;
  if (!advance()) return refuse("the plan is cut short: it has no `end` line");
  const string_view keyword = take_word(words_);
  if (is_keyword(keyword, "end")) return read_end(keyword);
  line = {};
  if (!read_line(keyword, line)) return false;
  return peek_word(words_).empty() || refuse("the line goes on after its last word");
}

bool PlanParser::advance() {
  while (!unread_.empty()) {
    words_ = take_line(unread_);
    ++line_number_;
    if (!peek_word(words_).empty()) return true;
  }
  return false;
}

bool PlanParser::refuse(const char* cause) {
  error_ = cause;
  line_number_ = std::max(line_number_, 1U);
  return false;
}

bool PlanParser::read_header() {
  uint64_t version = 0;
  if (!advance() || !is_keyword(take_word(words_), "refprof-plan") ||
      !read_number(take_word(words_), version) || version == 0) {
    return refuse("not a plan: it must start with `refprof-plan 1`");
  }
  if (version > kPlanVersion) return refuse("the plan is of a newer version; upgrade refprof");
  return peek_word(words_).empty() || refuse("the line goes on after the version");
}

bool PlanParser::read_line(string_view keyword, PlanLine& line) {
  if (is_keyword(keyword, "note")) return read_text(line.text);
  if (is_keyword(keyword, "module")) return read_module(line);
  if (is_keyword(keyword, "pool")) {
    line.kind = PlanLine::Kind::pool;
    static_assert(pools::kMaxPools == 1024);
    return ++pools_ <= pools::kMaxPools || refuse("a plan has at most 1024 pools");
  }
  const bool is_why = is_keyword(keyword, "why");
  if (!is_why && !is_keyword(keyword, "context")) {
    return refuse("a line must start with note, module, pool, why, context or end");
  }
  if (pools_ == 0) return refuse("a `pool` line must come first");
  line.kind = is_why ? PlanLine::Kind::why : PlanLine::Kind::context;
  return is_why ? read_text(line.text) : read_context(line);
}

bool PlanParser::read_text(QuotedText& text) {
  const string_view word = take_word(words_);
  if (!is_quoted(word)) return refuse("expected a text in double quotes");
  for (string_view rest(word.data() + 1, word.size() - 1); !rest.empty();) {
    if (rest == "\"") {
      text.escaped = {word.data() + 1, word.size() - 2};
      return true;
    }
    if (take_front(rest, 1) != "\\" || skip_prefix(rest, "\\") || skip_prefix(rest, "\"")) continue;
    if (!skip_prefix(rest, "x") || std::ranges::count_if(take_front(rest, 2), is_hex) != 2) {
      return refuse(R"(the only escapes are \\, \" and \x with two hex digits)");
    }
  }
  return refuse("a text lacks its closing quote");
}

bool PlanParser::read_module(PlanLine& line) {
  line.kind = PlanLine::Kind::module;
  uint32_t number = 0;
  if (!read_number(take_word(words_), number) || number != modules_) {
    return refuse("modules must be numbered in order, from 0");
  }
  if (++modules_ > kMaxPlanModules) return refuse("a plan has at most 256 modules");
  line.identity = take_word(words_);
  if (line.identity.empty() || line.identity.size() > kMaxIdentityDigits ||
      !std::ranges::all_of(line.identity, is_hex)) {
    return refuse("a module's build-id must be 1 to 128 hex digits");
  }
  return read_text(line.text);
}

bool PlanParser::read_context(PlanLine& line) {
  if (++contexts_ > kMaxPlanContexts) return refuse("a plan has at most 8192 contexts");
  const auto skip_word = [&](string_view keyword) {
    return is_keyword(peek_word(words_), keyword) && !take_word(words_).empty();
  };
  do {
    if (!read_call(line)) return false;
  } while (skip_word("from"));
  if (skip_word("owner")) {
    const string_view name = take_word(words_);
    const auto* hint = std::ranges::find_if(
        pools::kHintNames, [&](string_view known) { return is_keyword(name, known); });
    if (hint == pools::kHintNames.end()) {
      return refuse("an owner must be rbx, rbp, r12 to r15, or one of sp+8, sp+16 to sp+80");
    }
    line.owner_hint = static_cast<uint8_t>(hint - pools::kHintNames.begin());
  }
  return !is_quoted(peek_word(words_)) || read_text(line.text);
}

bool PlanParser::read_call(PlanLine& line) {
  static_assert(pools::kMaxContextCalls == 4 && pools::kMaxStackOffset == 4096);
  if (line.call_count == line.calls.size()) return refuse("a context has at most 4 calls");
  PlanCall& call = line.calls[line.call_count++];
  string_view word = take_word(words_);
  if (!read_number(take_front(word, word.find('+')), call.module) || !skip_prefix(word, "+0x") ||
      !read_number(take_front(word, word.find('@')), call.return_offset, 16)) {
    return refuse("expected a module's number and an address, as in 0+0x11a4");
  }
  if (call.module >= modules_) return refuse("no earlier line defines this call's module");
  if (line.call_count == 1) return word.empty() || refuse("the first call takes no @");
  if (!skip_prefix(word, "@sp+") || !read_number(word, call.stack_offset) ||
      call.stack_offset == 0 || call.stack_offset % 8 != 0 ||
      call.stack_offset > pools::kMaxStackOffset) {
    return refuse("an outer call needs @sp+N, where N is a multiple of 8 from 8 to 4096");
  }
  return true;
}

bool PlanParser::read_end(string_view keyword) {
  ended_ = true;
  const string_view word = take_word(words_);
  uint64_t stated = 0;
  if (!is_keyword(word, "unchecked") && (word.size() != 16 || !read_number(word, stated, 16) ||
                                         stated != plan_checksum({text_.data(), keyword.data()}))) {
    return refuse("the checksum does not match; if you edited the plan, end it `end unchecked`");
  }
  if (!peek_word(words_).empty() || advance()) return refuse("the plan goes on after its `end`");
  return false;
}

}  // namespace refprof
