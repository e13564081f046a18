// The recording copy of a program's code: its fragments, the links between them, and the marks by
// which a thread's state in the copy turns back into the program's own.
//
// In the copy, r11 is the cursor of the thread's ring and r10 is scratch. All other registers, the
// flags and the stack are the program's own: a call pushes the original return address.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <bit>
#include <optional>
#include <vector>

#include "abi/assembler.h"
#include "input/copy/program_code.h"

namespace refprof::native {

/// A place in the copy at which the program is about to run the instruction at `pc`.
struct Mark {
  uint64_t pc;
  uint32_t offset;
  /// From the cursor to the end of the earlier instructions' accesses.
  int16_t pending_bytes = 0;
  /// Its value is in ThreadState::borrowed.
  Register borrowed = kNoRegister;
  /// A signal may be delivered here. At other marks, only a fault of the instruction may.
  bool is_safe : 1 = true;
  /// If not, the cursor is in ThreadState::cursor.
  bool has_cursor_in_r11 : 1 = true;
  /// r10 and r11 are the program's own.
  bool is_native : 1 = false;
  /// The kernel has just put the address in the copy into rcx.
  bool follows_system_call : 1 = false;
  /// The instruction here is the program's, and not one that was added.
  bool is_programs_own : 1 = false;
};

/// Code that will probably run after a fragment.
struct Sequels {
  /// Where its calls return to.
  std::vector<uint64_t> returns;
  /// Where it goes on, if it had to end in the middle of straight code; else 0.
  uint64_t next = 0;
};

class CodeCache {
 public:
  /// `local` is the code of the shared memory, which the program has at `remote`.
  CodeCache(char* local, uint64_t remote, std::string_view agent, const RecordingChoices& choices,
            ProgramCode& program);

  const Stubs& stubs() const { return stubs_; }
  uint64_t plain_exit() const { return stubs_.plain_exit; }
  /// As ThreadState::exit, it makes the thread trap after the agent.
  uint64_t trapping_exit() const { return trapping_exit_; }
  /// Where to go on, if this is the agent's load that may fault.
  std::optional<uint64_t> after_guarded_load(uint64_t address) const {
    if (address != remote_ + agent_.guarded_load) return std::nullopt;
    return remote_ + agent_.after_guarded_load;
  }
  bool holds(uint64_t address) const { return address - remote_ < kCodeBytes; }
  bool is_in_agent(uint64_t address) const { return address - remote_ < kAgentBytes; }
  bool is_full() const;
  /// Null unless there is one at exactly this address.
  const Mark* mark_at(uint64_t address) const;

  // These return addresses in the program, and make what is missing.
  uint64_t fragment(FragmentKey key);
  /// Also lets indirect branches find it.
  uint64_t target(FragmentKey key);
  /// Takes a thread with the program's own registers. A system call lies before it, in case the
  /// kernel restarts one.
  uint64_t entry(uint64_t pc);
  /// Where a detour leads.
  uint64_t hook_entry(uint64_t pc, const Hook& hook, uint64_t trampoline);

  void forget(FragmentKey key);
  /// Forgets all that was made for the code in this range.
  void forget(uint64_t start, uint64_t end);

 private:
  friend class FragmentWriter;
  static constexpr uint32_t kAgentBytes = 64 << 10;

  /// A branch that goes to a fragment, or to its stub while there is none.
  struct Link {
    uint32_t end;
    bool is_jump;
  };
  struct Destination {
    uint32_t fragment = 0;
    uint32_t stub = 0;
    bool has_landing = false;
    absl::InlinedVector<Link, 2> links;
  };

  void write_stubs();
  /// Also translates the straight code after it, and adds the places to which their calls return.
  void translate(FragmentKey key, std::vector<uint64_t>& returns);
  void translate_ahead(FragmentKey key);
  /// Returns its offset, for `publish_landing`.
  uint32_t write_landing(FragmentKey key);
  void publish_landing(FragmentKey key, uint32_t landing);
  bool has_fragment(FragmentKey key) const;

  // For FragmentWriter too.
  /// Writes a branch of this opcode and a 32-bit distance.
  void link(Assembler& code, std::initializer_list<int> opcode, FragmentKey key);
  void point(const Link& link, uint32_t offset);
  uint32_t destination_of(FragmentKey key);
  template <typename AnySite>
  uint32_t add_site(const AnySite& site) {
    cold_.nops(-cold_.offset() % 8);
    const uint32_t offset = cold_.offset();
    cold_.value(site);
    return offset;
  }
  void call_agent(Assembler& code, uint32_t site) const;
  /// Calls the agent, which goes on right after the call.
  template <typename AnySite>
  void call_agent_here(Assembler& code, AnySite site) {
    site.resume.fill(code.address() + kAgentCallBytes);
    call_agent(code, add_site(site));
  }
  static constexpr uint32_t kAgentCallBytes = 12;
  uint32_t add_hook_site(FragmentKey key, const Hook& hook, uint64_t trampoline);
  /// Moves the program's r10 and r11 aside, and loads the cursor.
  static void take_registers(Assembler& code);
  /// The target is in r10, and rcx is in ThreadState::borrowed.
  void look_up(Assembler& code, Variant variant) const;
  uint32_t point_number(uint64_t pc, uint32_t size_bytes, RingAccessKind kind, bool on_stack);
  uint64_t* table_of(Variant variant) const;

  char* local_;
  uint64_t remote_;
  AgentHeader agent_;
  RecordingChoices choices_;
  ProgramCode& program_;
  /// What runs all the time, and what seldom does.
  Assembler hot_;
  Assembler cold_;
  Stubs stubs_{};

  uint64_t trapping_exit_ = 0;
  uint32_t watched_return_ = 0;
  /// The tables of indirect targets, one for each variant, by the low 16 bits of the target.
  uint32_t tables_;

  absl::flat_hash_map<uint64_t, Destination> destinations_;
  absl::flat_hash_map<uint64_t, uint32_t> entries_;
  /// In the order of their offsets.
  std::vector<Mark> marks_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint32_t> points_;
  uint32_t point_count_ = 0;
  std::vector<uint64_t> new_points_;
};

}  // namespace refprof::native
