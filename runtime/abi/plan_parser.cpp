// Splits a plan into lines and words, and checks each against the format's limits.
#include "abi/plan_parser.h"

#include <utility>

#include "abi/plan_words.h"

namespace refprof {

using namespace plan_words;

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
  if (is_keyword(keyword, "end")) return end_entry() && read_end(keyword);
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
    return refuse("not a plan: it must start with `refprof-plan 2`");
  }
  if (version > kPlanVersion) return refuse("the plan is of a newer version; upgrade refprof");
  return peek_word(words_).empty() || refuse("the line goes on after the version");
}

bool PlanParser::read_line(string_view keyword, PlanLine& line) {
  using Kind = PlanLine::Kind;
  if (is_keyword(keyword, "note")) return read_text(line.text);
  if (is_keyword(keyword, "module")) return read_module(line);
  if (is_keyword(keyword, "history")) return read_history(line);
  if (is_keyword(keyword, "why")) {
    line.kind = Kind::why;
    if (entry_ == Kind::note) return refuse("a `pool` line must come first, or another entry");
    return read_text(line.text);
  }
  if (is_keyword(keyword, "context")) {
    line.kind = Kind::context;
    return entry_ == Kind::pool ? read_context(line) : refuse("a `pool` line must come first");
  }
  if (const size_t kind = index_among(LoopStep::kNames, keyword); kind < LoopStep::kNames.size()) {
    line.kind = Kind::step;
    line.step.kind = static_cast<LoopStep::Kind>(kind);
    return entry_ == Kind::loop ? read_step(line.step) : refuse("a `loop` line must come first");
  }
  if (!end_entry() || !read_entry(keyword, line)) return false;
  entry_ = line.kind;
  return true;
}

bool PlanParser::read_entry(string_view keyword, PlanLine& line) {
  if (is_keyword(keyword, "pool")) {
    line.kind = PlanLine::Kind::pool;
    line.has_small_owners = skip_word(words_, "small-owners");
    static_assert(pools::kMaxPools == 1024);
    return ++pools_ <= pools::kMaxPools || refuse("a plan has at most 1024 pools");
  }
  if (is_keyword(keyword, "allocator")) {
    line.kind = PlanLine::Kind::allocator;
    if (std::exchange(has_allocator_, true)) return refuse("a plan has at most one allocator");
    return read_text(line.text);
  }
  if (is_keyword(keyword, "huge")) return read_huge(line);
  if (is_keyword(keyword, "loop")) {
    line.kind = PlanLine::Kind::loop;
    loop_ = {};
    static_assert(kMaxPlanLoops == 8192);
    if (++loops_ > kMaxPlanLoops) return refuse("a plan has at most 8192 loops");
    return read_module_number(line) && read_place(line);
  }
  return refuse(
      "a line must start with note, module, pool, context, allocator, huge, loop, a loop's step, "
      "why, history or end");
}

bool PlanParser::read_huge(PlanLine& line) {
  if (skip_word(words_, "heap")) {
    line.kind = PlanLine::Kind::huge_heap;
    return true;
  }
  if (skip_word(words_, "globals")) {
    line.kind = PlanLine::Kind::huge_globals;
    return read_module_number(line) && read_place(line);
  }
  if (!skip_word(words_, "site")) return refuse("`huge` goes on with heap, site or globals");
  line.kind = PlanLine::Kind::huge_site;
  static_assert(kMaxHugeSites == 64);
  if (++huge_sites_ > kMaxHugeSites) return refuse("a plan has at most 64 huge sites");
  return read_call(line) && read_place(line);
}

bool PlanParser::read_history(PlanLine& line) {
  line.kind = PlanLine::Kind::history;
  string_view word = take_word(words_);
  return (read_number(take_front(word, word.find('%')), line.percent) && word == "%" &&
          line.percent <= 1000) ||
         refuse("expected a whole percentage up to 1000%, as in 10%");
}

bool PlanParser::read_module_number(PlanLine& line) {
  return (read_number(take_word(words_), line.module) && line.module < modules_) ||
         refuse("expected the number of a module that an earlier line defines");
}

bool PlanParser::read_place(PlanLine& line) {
  return !is_quoted(peek_word(words_)) || read_text(line.text);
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
  do {
    if (!read_call(line)) return false;
  } while (skip_word(words_, "from"));
  if (skip_word(words_, "owner")) {
    const size_t hint = index_among(pools::kHintNames, take_word(words_));
    if (hint == pools::kHintNames.size()) {
      return refuse("an owner must be rbx, rbp, r12 to r15, or one of sp+8, sp+16 to sp+80");
    }
    line.owner_hint = static_cast<uint8_t>(hint);
  }
  return read_place(line);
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
