// A forked child that runs what a test puts into its registers, natively or in the copy.
#pragma once

#include "input/supervisor/traced_thread.h"

namespace refprof::native {

/// All of the child that a test's code can see or change.
struct MachineState {
  Registers registers;
  std::string vectors;
  std::string data;
  /// The signal that ended the run, and its address.
  int signal = 0;
  uint64_t fault_address = 0;
  uint64_t recorded_bytes = 0;
};

class Puppet {
 public:
  static constexpr uint64_t kDataBytes = 16 << 10;

  explicit Puppet(const RecordingChoices& choices);
  ~Puppet();

  /// A part of the executable's own code, or memory that the child may write and run.
  uint64_t code_address(bool is_changeable) const;
  static uint64_t data_address();
  void write_code(uint64_t address, std::string_view bytes);
  /// Random registers and data, with the stack at the end of the data.
  MachineState random_state(uint64_t seed, uint64_t pc) const;

  /// These run up to an int3 or a fault. The first also gives the registers before each
  /// instruction.
  MachineState run_natively(const MachineState& start, std::vector<Registers>& steps);
  MachineState run_in_copy(const MachineState& start);
  /// Runs once for each instruction of the copy, with a signal just before it. `check` gets the
  /// registers that the handler saw, and the end of that run.
  void run_with_signals(const MachineState& start,
                        const std::function<void(const Registers&, const MachineState&)>& check);

 private:
  Tracee tracee() const { return Tracee(process_.id); }
  MachineState state() const;
  void set_state(const MachineState& state) const;
  void enter(const MachineState& start);
  int wait() const;
  /// Takes the stops of a thread that has been resumed.
  MachineState finish();
  MachineState end_state() const;

  Family family_;
  TracedProcess process_;
  std::optional<TracedThread> thread_;
  MachineState first_;
  Registers seen_by_handler_{};
};

}  // namespace refprof::native
