// Keeps the fragments linked while threads run in them: code is complete before anything leads to
// it, and a link changes by one store.
#include "input/copy/code_cache.h"

#include <asm/hwcap2.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "input/copy/fragment_writer.h"

namespace refprof::native {
namespace {

constexpr uint32_t kTableEntries = 1 << 16;
constexpr uint32_t kTableBytes = kTableEntries * 8;
constexpr uint32_t kHotOffset = 2 << 20;
constexpr uint32_t kColdOffset = kCodeBytes * 5 / 8;
/// More than one request can add.
constexpr uint32_t kSpareBytes = 4 << 20;
/// A request costs as much as several fragments, so it brings those that must follow.
constexpr size_t kFragmentsAhead = 8;
constexpr uint32_t kJumpBytes = 5;

}  // namespace

CodeCache::CodeCache(char* local, uint64_t remote, std::string_view agent,
                     const RecordingChoices& choices, ProgramCode& program)
    : local_(local),
      remote_(remote),
      agent_(load<AgentHeader>(agent.data())),
      choices_(choices),
      program_(program),
      hot_(local, remote, kHotOffset),
      cold_(local, remote, kColdOffset),
      tables_(static_cast<uint32_t>(kAgentBytes + -(remote + kAgentBytes) % kTableBytes)) {
  REFPROF_ASSERT(agent.size() <= kAgentBytes);
  agent.copy(local, agent.size());
  write_stubs();
}

void CodeCache::write_stubs() {
  trapping_exit_ = hot_.address();
  hot_.bytes({0xcc});
  stubs_.plain_exit = hot_.address();
  hot_.jump_through(REFPROF_SLOT(resume));

  stubs_.leave = hot_.address();
  hot_.load(kR10, slot_of(kR10));
  hot_.load(kR11, slot_of(kR11));
  hot_.jump_through(REFPROF_SLOT(target));

  const auto give_target_to_agent = [&](SiteKind kind, Variant variant) {
    const uint32_t start = hot_.offset();
    hot_.store(REFPROF_SLOT(target), kR10);
    hot_.load(kRcx, REFPROF_SLOT(borrowed));
    call_agent(hot_, add_site(Site{{0, variant}, kind}));
    return start;
  };
  watched_return_ = give_target_to_agent(SiteKind::watched_return, kInProgram);
  for (const Variant variant : {kInProgram, kInAllocator}) {
    std::fill_n(table_of(variant), kTableEntries,
                remote_ + give_target_to_agent(SiteKind::missing_target, variant));
    stubs_.look_up[variant] = hot_.address();
    hot_.load(kR10, REFPROF_SLOT(target));
    hot_.store(REFPROF_SLOT(borrowed), kRcx);
    look_up(hot_, variant);
  }
}

bool CodeCache::is_full() const {
  return hot_.offset() + kSpareBytes > kColdOffset || cold_.offset() + kSpareBytes > kCodeBytes;
}

const Mark* CodeCache::mark_at(uint64_t address) const {
  const auto found = std::ranges::lower_bound(marks_, address - remote_, {}, &Mark::offset);
  return found != marks_.end() && found->offset == address - remote_ ? &*found : nullptr;
}

bool CodeCache::has_fragment(FragmentKey key) const {
  const auto found = destinations_.find(bits_of(key));
  return found != destinations_.end() && found->second.fragment != 0;
}

uint64_t CodeCache::fragment(FragmentKey key) {
  if (!has_fragment(key)) translate_ahead(key);
  return remote_ + destinations_[bits_of(key)].fragment;
}

uint64_t CodeCache::target(FragmentKey key) {
  if (destinations_[bits_of(key)].has_landing) return fragment(key);
  const uint32_t landing = write_landing(key);
  const uint64_t address = fragment(key);
  publish_landing(key, landing);
  return address;
}

void CodeCache::translate(FragmentKey key, std::vector<uint64_t>& returns) {
  for (size_t count = 0;
       count < kFragmentsAhead && (count == 0 || key.pc != 0) && !has_fragment(key); ++count) {
    const uint32_t start = hot_.offset();
    const Sequels sequels = FragmentWriter(*this, key).write();
    if (!new_points_.empty()) program_.define_points(new_points_);
    new_points_.clear();
    Destination& destination = destinations_[bits_of(key)];
    destination.fragment = start;
    for (const Link& it : destination.links) point(it, start);
    std::ranges::copy(sequels.returns, std::back_inserter(returns));
    key = {sequels.next, key.variant};
  }
}

void CodeCache::translate_ahead(FragmentKey key) {
  std::vector<uint64_t> returns;
  translate(key, returns);
  for (size_t index = 0; index < std::min(returns.size(), kFragmentsAhead); ++index) {
    const FragmentKey later{returns[index], key.variant};
    if (destinations_[bits_of(later)].has_landing) continue;
    const uint32_t landing = write_landing(later);
    translate(later, returns);
    publish_landing(later, landing);
  }
}

/// Targets that share an entry of the table form a chain of landings.
uint32_t CodeCache::write_landing(FragmentKey key) {
  destinations_[bits_of(key)].has_landing = true;
  const uint32_t start = hot_.offset();
  hot_.constant(kRcx, -key.pc);
  hot_.compute(kRcx, {kRcx, kR10});
  const uint32_t is_it = hot_.short_branch(Assembler::kJumpIfRcxZero);
  hot_.jump(0);
  hot_.land(is_it);
  hot_.load(kRcx, REFPROF_SLOT(borrowed));
  link(hot_, {0xe9}, key);
  return start;
}

void CodeCache::publish_landing(FragmentKey key, uint32_t landing) {
  constexpr uint32_t kBytesBeforeChain = 16;
  uint64_t& first = table_of(static_cast<Variant>(key.variant))[key.pc % kTableEntries];
  Assembler(local_, remote_, landing + kBytesBeforeChain)
      .jump(static_cast<uint32_t>(first - remote_));
  std::atomic_ref(first).store(remote_ + landing, std::memory_order_release);
}

uint64_t CodeCache::entry(uint64_t pc) {
  uint32_t& offset = entries_[pc];
  if (offset != 0) return remote_ + offset;
  marks_.push_back(
      {.pc = pc - 2, .offset = hot_.offset(), .has_cursor_in_r11 = false, .is_native = true});
  hot_.bytes({0x0f, 0x05});
  offset = hot_.offset();
  const bool is_safe = !program_.is_in_detour(pc);
  marks_.push_back({.pc = pc,
                    .offset = offset,
                    .is_safe = is_safe,
                    .has_cursor_in_r11 = false,
                    .is_native = true});
  // If the program has set the trap flag, the first trap must come at a mark.
  hot_.nops(1);
  marks_.push_back(marks_.back());
  marks_.back().offset = hot_.offset();
  take_registers(hot_);
  call_agent(hot_, add_site(Site{{pc}, SiteKind::enter, is_safe}));
  return remote_ + offset;
}

uint64_t CodeCache::hook_entry(uint64_t pc, const Hook& hook, uint64_t trampoline) {
  constexpr int32_t kRedZoneBytes = 128;
  // The flags are free at a hook. With no supervisor, threads may share a state, so none is used.
  const uint64_t start = hot_.address();
  hot_.compute(kRsp, {.base = kRsp, .displacement = -kRedZoneBytes});
  hot_.push(kRax);
  // The program may have taken %gs for itself since it last was in the copy.
  uint32_t has_other_gs = 0;
  if ((getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0) {
    hot_.bytes({0xf3, 0x48, 0x0f, 0xae, 0xc8, 0x48, 0xc1, 0xe8, 20});  // rdgsbase rax; shr rax, 20
    hot_.bytes({0x2d});                                                // sub eax, number
    hot_.value(static_cast<uint32_t>(remote_ >> 20));
    hot_.bytes({0x3d});  // cmp eax, number
    hot_.value(static_cast<uint32_t>(kSupervisorArea.offset >> 20));
    hot_.bytes({0x19, 0xc0});  // sbb eax, eax
    has_other_gs = hot_.short_branch(kJumpIfZero);
  }
  hot_.bytes({0xa1});  // mov eax, [address]
  hot_.value(remote_ + kSharedOffset + offsetof(Shared, supervisor));
  hot_.bytes({0xf7, 0xd0, 0xa9});  // not eax; test eax, number
  hot_.value(Shared::kSupervisorDied);
  if (has_other_gs != 0) hot_.land(has_other_gs);
  hot_.bytes({0x58});  // pop rax
  hot_.compute(kRsp, {.base = kRsp, .displacement = kRedZoneBytes});
  const uint32_t is_alone = hot_.short_branch(kJumpIfZero);
  hot_.with_memory(false, 0x83, 7, REFPROF_SLOT(slot));  // cmp dword, 0
  hot_.bytes({0});
  const uint32_t is_guest = hot_.short_branch(kJumpIfZero);
  take_registers(hot_);
  call_agent(hot_, add_hook_site({pc}, hook, trampoline));
  hot_.land(is_alone);
  hot_.land(is_guest);
  hot_.bytes({0xff, 0x25, 0, 0, 0, 0});  // jmp [the next word]
  hot_.value(trampoline);
  return start;
}

uint32_t CodeCache::add_hook_site(FragmentKey key, const Hook& hook, uint64_t trampoline) {
  HookSite site{{key, SiteKind::hook}, hook, trampoline};
  for (const Variant variant : {kInProgram, kInAllocator}) {
    const FragmentKey past{key.pc, variant, true};
    destination_of(past);
    site.resume[variant] = cold_.address();
    link(cold_, {0xe9}, past);
  }
  return add_site(site);
}

void CodeCache::forget(FragmentKey key) {
  destinations_[bits_of(key)].fragment = 0;
  const uint32_t stub = destination_of(key);
  for (const Link& it : destinations_[bits_of(key)].links) point(it, stub);
}

void CodeCache::forget(uint64_t start, uint64_t end) {
  const auto is_in = [&](uint64_t pc) { return pc >= start && pc < end; };
  for (const auto& [bits, destination] : destinations_) {
    if (destination.fragment != 0 && is_in(key_of(bits).pc)) forget(key_of(bits));
  }
  absl::erase_if(entries_, [&](const auto& it) { return is_in(it.first); });
  absl::erase_if(points_, [&](const auto& it) { return is_in(it.first.first); });
}

/// Writes to the cold code, unless it has been called for this key since the last `forget`.
uint32_t CodeCache::destination_of(FragmentKey key) {
  Destination& destination = destinations_[bits_of(key)];
  if (destination.fragment != 0) return destination.fragment;
  if (destination.stub == 0) {
    const uint32_t site = add_site(Site{key, SiteKind::missing});
    destination.stub = cold_.offset();
    call_agent(cold_, site);
  }
  return destination.stub;
}

void CodeCache::link(Assembler& code, std::initializer_list<int> opcode, FragmentKey key) {
  const uint32_t destination = destination_of(key);
  // `point` stores the last eight bytes, which must lie in one cache line.
  const uint32_t in_line = (code.offset() + static_cast<uint32_t>(opcode.size()) + 4) % 64;
  if (in_line > 0 && in_line < 8) code.nops(8 - in_line);
  code.bytes(opcode);
  code.distance_to(destination);
  destinations_[bits_of(key)].links.push_back({code.offset(), *opcode.begin() == 0xe9});
}

void CodeCache::point(const Link& link, uint32_t offset) {
  std::array<char, 8> bytes{};
  char* const place = local_ + link.end - bytes.size();
  std::memcpy(bytes.data(), place, bytes.size());
  Assembler end(bytes.data(), 0, bytes.size() - (link.is_jump ? kJumpBytes : 4));
  if (link.is_jump && offset == link.end) {
    end.bytes({0x0f, 0x1f, 0x44, 0, 0});  // nop
  } else {
    if (link.is_jump) end.bytes({0xe9});
    end.value(offset - link.end);
  }
  asm volatile("mov %1, (%0)" : : "r"(place), "r"(std::bit_cast<uint64_t>(bytes)) : "memory");
}

void CodeCache::call_agent(Assembler& code, uint32_t site) const {
  code.bytes({0x4c, 0x8d, 0x15});  // lea r10, [rip + distance]
  code.distance_to(site);
  code.jump(agent_.entry);
}

void CodeCache::take_registers(Assembler& code) {
  code.store(slot_of(kR10), kR10);
  code.store(slot_of(kR11), kR11);
  code.load(kR11, REFPROF_SLOT(cursor));
}

void CodeCache::look_up(Assembler& code, Variant variant) const {
  code.constant(kRcx, (remote_ + tables_ + variant * kTableBytes) / 8);
  code.bytes({0x66, 0x44, 0x89, 0xd1});  // mov cx, r10w
  code.jump_through({.index = kRcx, .scale = 8});
}

uint64_t* CodeCache::table_of(Variant variant) const {
  return reinterpret_cast<uint64_t*>(local_ + tables_ + variant * kTableBytes);
}

uint32_t CodeCache::point_number(uint64_t pc, uint32_t size_bytes, RingAccessKind kind,
                                 bool on_stack) {
  const uint64_t traits = size_bytes | uint64_t{kind} << 32 | uint64_t{on_stack} << 40;
  const auto [known, is_new] = points_.try_emplace({pc, traits}, point_count_);
  if (is_new) {
    ++point_count_;
    new_points_.insert(new_points_.end(), {pc, traits});
  }
  return known->second;
}

}  // namespace refprof::native
