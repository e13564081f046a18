// Follows a process's modules through its mappings, and reads its code.
#include "input/supervisor/loaded_code.h"

#include <sys/stat.h>

#include "input/copy/code_cache.h"

namespace refprof::native {
namespace {

constexpr uint64_t kCodePageBytes = 4096;
constexpr uint64_t kLongestInstruction = 15;

bool has_inode(const std::string& path, uint64_t inode) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && status.st_ino == inode;
}

}  // namespace

std::shared_ptr<ModuleFile> ModuleFiles::open(const std::string& path, bool is_executable) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const auto changed_ns =
      static_cast<uint64_t>(status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec);
  std::shared_ptr<ModuleFile>& file =
      known_[{status.st_dev, status.st_ino, changed_ns, is_executable}];
  if (!file) file = ModuleFile::open(path, is_executable, order_);
  return file;
}

CodeBytes LoadedCode::code_at(uint64_t pc) {
  const Mapping* mapping = map_.at(pc);
  if (mapping == nullptr || !mapping->is_executable) {
    scan();
    mapping = map_.at(pc);
  }
  if (mapping == nullptr || !mapping->is_executable || cache_->holds(pc)) return {};
  const uint64_t page = pc - pc % kCodePageBytes;
  const bool is_fixed = is_fixed_code(*mapping);
  std::string& bytes = is_fixed ? fixed_pages_[page] : changeable_bytes_;
  if (is_fixed ? bytes.empty() : std::exchange(changeable_page_, page) != page)
    bytes = read_page(page);
  return {std::string_view(bytes).substr(std::min(pc - page, bytes.size())), mapping->start,
          mapping->end, !is_fixed && mapping->is_readable, mapping->name == "[vdso]"};
}

std::string LoadedCode::read_page(uint64_t page) const {
  std::string bytes = memory_.read(page, kCodePageBytes + kLongestInstruction);
  for (auto it = jumps_.lower_bound(page - kLongestInstruction);
       it != jumps_.end() && it->first < page + bytes.size(); ++it) {
    for (uint64_t index = 0; index < it->second.size(); ++index) {
      const uint64_t offset = it->first + index - page;
      if (offset < bytes.size()) bytes[offset] = hooks_.at(it->first)->displaced[index];
    }
  }
  return bytes;
}

const Hook* LoadedCode::hook_at(uint64_t pc, Variant variant) const {
  const auto found = hooks_.find(pc);
  if (found == hooks_.end()) return nullptr;
  const Hook& hook = found->second->hook;
  const bool matters_inside =
      hook.region_roles != 0 || hook.is_annotation || hook.is_loader_event ||
      (has_own_new_ && shared_.choices.keeps_registers && hook.allocator.action == kReturnsBlock);
  return variant == kInProgram || matters_inside ? &hook : nullptr;
}

bool LoadedCode::is_in_detour(uint64_t pc) const {
  auto hook = hooks_.lower_bound(pc);
  if (hook == hooks_.begin()) return false;
  --hook;
  return pc - hook->first < hook->second->displaced.size();
}

LoadedCode::Module* LoadedCode::module_at(uint64_t address) {
  const auto found = modules_.upper_bound(address);
  return found != modules_.end() && found->second.start <= address ? &found->second : nullptr;
}

bool LoadedCode::is_fixed_code(const Mapping& mapping) {
  if (!mapping.is_executable || mapping.is_writable || mapping.is_shared) return false;
  const Module* module = module_at(mapping.start + kCodePageBytes - 1);
  return mapping.name == "[vdso]" || (module != nullptr && module->inode == mapping.inode);
}

void LoadedCode::scan() {
  MemoryMap fresh(any_thread_());
  if (fresh.all().empty()) return;
  map_ = std::move(fresh);
  std::erase_if(modules_, [&](const auto& entry) {
    const Module& module = entry.second;
    const bool is_there = std::ranges::any_of(map_.all(), [&](const Mapping& it) {
      return it.inode == module.inode && it.start < module.end && it.end > module.start;
    });
    if (!is_there) unload(module);
    return !is_there;
  });
  for (const Mapping& old : fixed_code_) {
    if (const Mapping* now = map_.at(old.start); now == nullptr || *now != old)
      forget(old.start, old.end);
  }
  fixed_code_.clear();
  if (modules_.empty()) load_program();
  for (const Mapping& it : map_.all()) {
    if (it.is_executable && !it.is_shared && it.inode != 0 &&
        module_at(it.start + kCodePageBytes - 1) == nullptr &&
        !other_files_.contains({it.start, it.inode})) {
      load(it);
    }
    if (is_fixed_code(it)) fixed_code_.push_back(it);
  }
}

/// A trace's first module is taken for its program.
void LoadedCode::load_program() {
  std::error_code ignored;
  const std::string path = std::filesystem::read_symlink(any_thread_().proc_path("exe"), ignored);
  const auto code = std::ranges::find_if(
      map_.all(), [&](const Mapping& it) { return it.is_executable && it.name == path; });
  if (code != map_.all().end() && !other_files_.contains({code->start, code->inode})) load(*code);
}

void LoadedCode::load(const Mapping& mapping) {
  // The process may be in a container.
  const Tracee thread = any_thread_();
  const std::string in_its_root = thread.proc_path("root") + mapping.name;
  const std::string path =
      !has_inode(mapping.name, mapping.inode) && has_inode(in_its_root, mapping.inode)
          ? in_its_root
          : mapping.name;
  std::error_code ignored;
  const std::shared_ptr<ModuleFile> file =
      files_.open(path, std::filesystem::equivalent(path, thread.proc_path("exe"), ignored));
  const std::optional<uint64_t> address =
      file ? file->code_address_of(mapping.file_offset) : std::nullopt;
  if (!address) {
    other_files_.insert({mapping.start, mapping.inode});
    if (!file && memory_.read(mapping.start - mapping.file_offset, SELFMAG) == ELFMAG)
      log_.add(RecordKind::unreadable, {}, mapping.name);
    return;
  }
  const ElfImage& image = file->image();
  const uint64_t bias = mapping.start - *address;
  const Module module{file, mapping.inode, bias, bias + image.lowest_address,
                      bias + image.end_address};
  modules_[module.end] = module;
  forget(module.start, module.end);
  log_.add(RecordKind::module_load,
           {module.start, module.end - module.start, bias, image.file_bytes},
           image.identity + " " + path);
  for (const auto& [offset, place] : file->hooks()) {
    hooks_[bias + offset] = &place;
    has_own_new_ |= place.hook.allocator.is_own_new;
  }
  shared_.flags |= file->found_flags();
  if (!file->hooks().empty() && shared_.native_running == NativeRunning::allowed)
    shared_.native_running = NativeRunning::unprepared;
  if (image.has_start_annotation && shared_.choices.obeys_annotations &&
      (shared_.flags & kRingRanAnnotation) == 0) {
    shared_.is_started = false;
  }
}

void LoadedCode::unload(const Module& module) {
  log_.add(RecordKind::module_unload, {module.start});
  hooks_.erase(hooks_.lower_bound(module.start), hooks_.lower_bound(module.end));
  jumps_.erase(jumps_.lower_bound(module.start), jumps_.lower_bound(module.end));
  forget(module.start, module.end);
  ++shared_.module_epoch;
  for (std::atomic<uint64_t>& entry : shared_.frame_rules.entries) {
    if (const uint64_t pc = entry >> FrameRules::kIndexBits; pc >= module.start && pc < module.end)
      entry = 0;
  }
}

void LoadedCode::forget(uint64_t start, uint64_t end) {
  cache_->forget(start, end);
  absl::erase_if(fixed_pages_, [&](const auto& it) { return it.first >= start && it.first < end; });
}

bool LoadedCode::has_fixed_code_in(uint64_t start, uint64_t end) const {
  return std::ranges::any_of(fixed_code_,
                             [&](const Mapping& it) { return it.start < end && it.end > start; });
}

void LoadedCode::check_fixed_code() {
  for (const Mapping& mapping : fixed_code_) {
    for (const uint64_t page : memory_.written_pages(mapping.start, mapping.end)) {
      const auto known = fixed_pages_.find(page);
      const size_t size = std::min(mapping.end - page, kCodePageBytes + kLongestInstruction);
      if (known != fixed_pages_.end() &&
          known->second.compare(0, size, read_page(page), 0, size) != 0)
        forget(mapping.start, mapping.end);
    }
  }
}

FrameRule LoadedCode::frame_rule_at(uint64_t pc) {
  const Mapping* mapping = map_.at(pc);
  if (mapping == nullptr || !mapping->is_executable) return {.base = FrameRule::kNoCode};
  Module* module = module_at(pc);
  return module != nullptr ? module->file->frame_rule_at(pc - module->bias) : kByFramePointer;
}

Obstacle LoadedCode::obstacle() const {
  const auto restarts = [](const auto& it) { return it.second.file->has_restartable_sequences(); };
  return std::ranges::any_of(modules_, restarts) ? Obstacle::uses_rseq : Obstacle::none;
}

}  // namespace refprof::native
