// Finds a module's allocators and region functions by their symbols, and its annotations by their
// bytes.
#include "input/supervisor/module_file.h"

#include <cstring>

#include "base/bytes.h"
#include "input/copy/detour.h"
#include "program/symbols/debug_files.h"
#include "program/symbols/readable_name.h"

namespace refprof::native {
namespace {

/// A name without its bracketed parts, its version, and suffixes such as `.constprop.0`.
std::string bare_name(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (size_t at = 0; at < name.size() && (depth > 0 || (name[at] != '@' && name[at] != '.'));
       ++at) {
    if (std::strchr("<([", name[at]) != nullptr) ++depth;
    if (depth == 0) bare += name[at];
    if (std::strchr(">)]", name[at]) != nullptr && depth > 0) --depth;
    // Only qualifiers follow the parameters in this way.
    if (depth == 0 && name.substr(at).starts_with(") ")) break;
  }
  return bare;
}

/// Programs can have 100 MB of code, and memchr is the fastest search there is.
std::vector<size_t> occurrences(std::string_view code, std::string_view wanted, size_t rare_byte) {
  std::vector<size_t> found;
  for (size_t at = rare_byte; (at = code.find(wanted[rare_byte], at)) != code.npos; ++at) {
    if (code.substr(at - rare_byte).starts_with(wanted)) found.push_back(at - rare_byte);
  }
  return found;
}

}  // namespace

bool names_function(std::string_view symbol, std::string_view wanted) {
  if (symbol == wanted) return true;
  const std::string short_name = bare_name(wanted);
  // Demangling is slow, and a mangled name holds the last part of the plain one.
  const std::string last_part = short_name.substr(short_name.rfind(':') + 1);
  if (last_part.empty() || symbol.find(last_part) == symbol.npos ||
      symbol.find(".cold") != symbol.npos) {
    return false;
  }
  const std::string whole(symbol);
  const std::string bare = bare_name(demangle(whole.c_str()).value_or(whole));
  return bare == short_name || bare.ends_with(":" + short_name) || bare.ends_with(" " + short_name);
}

std::shared_ptr<ModuleFile> ModuleFile::open(const std::string& path, bool is_executable,
                                             const Order& order) {
  std::optional<ElfFile> file = ElfFile::open(path);
  const std::optional<ElfImage> image = read_elf_image(path);
  if (!file || !image) return nullptr;
  auto module = std::make_shared<ModuleFile>(std::move(*file), *image);
  bool is_stripped = true;
  for (const ElfSection& section : module->file_.sections()) {
    is_stripped &= section.sh_type != SHT_SYMTAB;
    module->has_restartable_sequences_ |= section.name == "__rseq_cs";
    module->has_debug_frames_ |= section.name == ".debug_frame";
  }
  std::vector<ElfSymbol> symbols = module->file_.symbols({SHT_SYMTAB, SHT_DYNSYM});
  const FoundDebugFile debug =
      is_stripped ? find_debug_file(module->file_, path) : FoundDebugFile();
  if (debug.file) std::ranges::copy(debug.file->symbols({SHT_SYMTAB}), std::back_inserter(symbols));
  std::erase_if(symbols, [](const ElfSymbol& it) {
    return !it.is_defined() || GELF_ST_TYPE(it.st_info) != STT_FUNC;
  });
  module->find_functions(symbols, is_executable, order);
  module->search_code();
  return module;
}

void ModuleFile::find_functions(const std::vector<ElfSymbol>& symbols, bool is_executable,
                                const Order& order) {
  constexpr std::array<std::string_view, kSanitizerCount> kSanitizers{REFPROF_SANITIZER_FUNCTIONS};
  AllocatorModule allocators{.is_executable = is_executable};
  for (const ElfSymbol& symbol : symbols) allocator_names_survey(symbol.name.data(), &allocators);
  for (const ElfSymbol& symbol : symbols) {
    if (const auto* kind = std::ranges::find(kSanitizers, symbol.name); kind != kSanitizers.end())
      found_flags_ |= kRingFoundSanitizer << (kind - kSanitizers.begin());
    const AllocatorFunction function = allocator_function_named(symbol.name.data(), &allocators);
    const bool is_loader_event = symbol.name == "_dl_debug_state";
    uint8_t roles = 0;
    for (int role = 0; role < kRegionRoleCount; ++role) {
      const std::string_view wanted = order.region_functions[role].data();
      if (!wanted.empty() && names_function(symbol.name, wanted))
        roles |= static_cast<uint8_t>(1 << role);
    }
    if (function.action == kNotAllocator && roles == 0 && !is_loader_event) continue;

    const auto [known, is_new] = hooks_.try_emplace(symbol.st_value);
    Hook& hook = known->second.hook;
    hook.region_roles |= roles;
    hook.is_loader_event |= is_loader_event;
    // Of several names for one function, the standard one counts.
    if (hook.allocator.action == kNotAllocator ||
        (hook.allocator.is_private && function.action != kNotAllocator && !function.is_private)) {
      hook.allocator = function;
    }
    found_flags_ |= kRingFoundFunction * roles;
    if (function.action != kNotAllocator) found_flags_ |= kRingFoundAllocator;
    if (!is_new) continue;
    const std::string_view code = file_.bytes_at(symbol.st_value);
    known->second.displaced =
        code.substr(0, displaced_bytes(symbol.st_value, code, symbol.st_size));
  }
}

/// The C library's signature precedes each one's abort handler, whose address is in a descriptor or
/// in its relocation.
void ModuleFile::find_restartable_sequences(uint64_t address, std::string_view code) {
  constexpr std::string_view kSignature = "\x53\x30\x05\x53";
  for (const size_t at : occurrences(code, kSignature, 0)) {
    const uint64_t handler = address + at + kSignature.size();
    has_restartable_sequences_ |= file_.bytes().find(bytes_of(handler)) != std::string_view::npos;
  }
}

void ModuleFile::search_code() {
  constexpr std::string_view kRequest =
      "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33\x48\x87\xdb";
  static_assert(kRequest.size() == kAnnotationBytes);
  for (const GElf_Phdr& segment : file_.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::string_view code = file_.bytes_at(segment.p_vaddr);
    find_restartable_sequences(segment.p_vaddr, code);
    for (const size_t at : occurrences(code, kRequest, kRequest.size() - 2)) {
      HookPlace& place = hooks_[segment.p_vaddr + at];
      place.hook.is_annotation = true;
      place.displaced = kRequest;
    }
  }
}

std::optional<uint64_t> ModuleFile::code_address_of(uint64_t file_offset) const {
  for (const GElf_Phdr& segment : file_.segments()) {
    const uint64_t first = segment.p_offset & ~uint64_t{4095};
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && file_offset >= first &&
        file_offset < segment.p_offset + segment.p_filesz) {
      return segment.p_vaddr - segment.p_offset + file_offset;
    }
  }
  return std::nullopt;
}

}  // namespace refprof::native
