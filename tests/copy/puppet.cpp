// Drives the child with ptrace, and leaves its signals to the supervisor's own TracedThread.
#include "copy/puppet.h"

#include <absl/strings/escaping.h>
#include <elf.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "base/bytes.h"
#include "base/error.h"

extern "C" const char puppet_code[];
asm(".pushsection .text; .balign 4096; puppet_code: .fill 8192, 1, 0xcc; .popsection");

extern "C" void puppet_handler(int, siginfo_t*, void*);
asm(".pushsection .text; puppet_handler: ret; .popsection");

namespace refprof::native {
namespace {

constexpr size_t kPuppetCodeBytes = 8192;
alignas(4096) char changeable_code[kPuppetCodeBytes];
alignas(4096) char puppet_data[Puppet::kDataBytes];
alignas(4096) char signal_stack[64 << 10];

}  // namespace

Puppet::Puppet(const RecordingChoices& choices) : family_({.choices = choices}, AGENT) {
  process_.id = fork();
  if (process_.id == 0) {
    mprotect(changeable_code, sizeof changeable_code, PROT_READ | PROT_WRITE | PROT_EXEC);
    const stack_t stack{signal_stack, 0, sizeof signal_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_sigaction = puppet_handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGUSR1, &action, nullptr);
    for (;;) pause();
  }
  while (tracee().status_field("State")[0] != 'S' ||
         (std::stoull(tracee().status_field("SigCgt"), nullptr, 16) & signal_bit(SIGUSR1)) == 0) {
    usleep(100);
  }
  REFPROF_ASSERT(tracee().seize());
  tracee().interrupt();
  wait();
  const std::lock_guard guard(family_.mutex);
  process_.image = Image::create(family_, process_.id, tracee(), 0);
  thread_.emplace(tracee(), process_).join(Image::Birth::with_image);
  first_ = state();
  first_.registers.orig_rax = -1;
}

Puppet::~Puppet() {
  kill(process_.id, SIGKILL);
  while (WIFSTOPPED(wait())) tracee().resume(PTRACE_CONT);
  process_.image->end(0);
  // The image's thread uses the family until it lets the image go.
  while (process_.image.use_count() > 1) std::this_thread::yield();
  const std::lock_guard guard(family_.mutex);
}

uint64_t Puppet::code_address(bool is_changeable) const {
  return reinterpret_cast<uint64_t>(is_changeable ? changeable_code : puppet_code);
}

uint64_t Puppet::data_address() { return reinterpret_cast<uint64_t>(puppet_data); }

void Puppet::write_code(uint64_t address, std::string_view bytes) {
  const std::lock_guard guard(family_.mutex);
  REFPROF_ASSERT(bytes.size() < kPuppetCodeBytes && process_.image->memory().write(address, bytes));
  process_.image->catch_up();
}

MachineState Puppet::random_state(uint64_t seed, uint64_t pc) const {
  constexpr size_t kXmmOffset = 160;
  constexpr size_t kUsedPartsOffset = 512;
  std::mt19937_64 random(seed);
  MachineState it = first_;
  Registers& all = it.registers;
  for (auto* each : {&all.rax, &all.rbx, &all.rcx, &all.rdx, &all.rsi, &all.rdi, &all.rbp, &all.r8,
                     &all.r9, &all.r10, &all.r11, &all.r12, &all.r13, &all.r14, &all.r15}) {
    *each = random();
  }
  all.eflags = 0x202 | (random() & 0x8d5);
  all.rip = pc;
  all.rsp = data_address() + kDataBytes - 1024;
  for (char& byte : it.data) byte = static_cast<char>(random());
  for (size_t at = 0; at < 256; ++at) it.vectors[kXmmOffset + at] = static_cast<char>(random());
  it.vectors[kUsedPartsOffset] |= 3;
  return it;
}

MachineState Puppet::state() const {
  MachineState it{tracee().registers(), std::string(16 << 10, '\0')};
  iovec vectors{it.vectors.data(), it.vectors.size()};
  REFPROF_ASSERT(ptrace(PTRACE_GETREGSET, process_.id, NT_X86_XSTATE, &vectors) == 0);
  it.vectors.resize(vectors.iov_len);
  it.data = ProcessMemory(tracee()).read(data_address(), kDataBytes);
  return it;
}

void Puppet::set_state(const MachineState& state) const {
  tracee().set_registers(state.registers);
  iovec vectors{const_cast<char*>(state.vectors.data()), state.vectors.size()};
  REFPROF_ASSERT(ptrace(PTRACE_SETREGSET, process_.id, NT_X86_XSTATE, &vectors) == 0);
  process_.image->memory().write(data_address(), state.data);
}

int Puppet::wait() const {
  int status = 0;
  waitpid(process_.id, &status, __WALL);
  return status;
}

MachineState Puppet::end_state() const {
  MachineState it = state();
  const siginfo_t info = tracee().signal_info();
  it.signal = info.si_signo;
  if (it.signal == SIGSEGV) it.fault_address = reinterpret_cast<uint64_t>(info.si_addr);
  return it;
}

MachineState Puppet::run_natively(const MachineState& start, std::vector<Registers>& steps) {
  set_state(start);
  do {
    steps.push_back(tracee().registers());
    tracee().resume(PTRACE_SINGLESTEP);
  } while (WSTOPSIG(wait()) == SIGTRAP && tracee().signal_info().si_code == TRAP_TRACE);
  return end_state();
}

void Puppet::enter(const MachineState& start) {
  const std::lock_guard guard(family_.mutex);
  MachineState entering = start;
  // Nothing reads the ring or the log, so each run begins them anew.
  ThreadState& thread = process_.image->state(1);
  thread.is_recording = false;
  thread.announced = thread.positions.written_words = 0;
  process_.image->enter_copy(1, entering.registers);
  set_state(entering);
}

MachineState Puppet::finish() {
  Image& image = *process_.image;
  for (;;) {
    const int signal = WSTOPSIG(wait());
    const std::lock_guard guard(family_.mutex);
    Registers registers = tracee().registers();
    if (registers.rip == reinterpret_cast<uint64_t>(puppet_handler)) {
      const auto context = load<mcontext_t>(
          image.memory()
              .read(registers.rdx + offsetof(ucontext_t, uc_mcontext), sizeof(mcontext_t))
              .data());
      Registers& it = seen_by_handler_;
      const greg_t* next = context.gregs;
      for (auto* each :
           {&it.r8, &it.r9, &it.r10, &it.r11, &it.r12, &it.r13, &it.r14, &it.r15, &it.rdi, &it.rsi,
            &it.rbp, &it.rbx, &it.rdx, &it.rax, &it.rcx, &it.rsp, &it.rip, &it.eflags}) {
        *each = *next++;
      }
    }
    const Mark* mark = image.cache().mark_at(registers.rip);
    const bool is_step =
        signal == SIGTRAP && (tracee().signal_info().si_code != SI_KERNEL || mark == nullptr);
    if (signal == SIGUSR1 || is_step || thread_->holds_signal()) {
      thread_->on_signal();
      continue;
    }
    if (mark == nullptr) {
      fail("signal {} at {:#x}, which is no mark; the bytes there are {}", signal, registers.rip,
           absl::BytesToHexString(image.memory().read(registers.rip - 32, 48)));
    }
    image.leave_copy(*mark, 1, registers);
    tracee().set_registers(registers);
    MachineState end = end_state();
    end.recorded_bytes = image.state(1).cursor - image.address_of_state(1) -
                         (area_of(1).accesses_offset() - area_of(1).offset);
    return end;
  }
}

MachineState Puppet::run_in_copy(const MachineState& start) {
  enter(start);
  tracee().resume(PTRACE_CONT);
  return finish();
}

void Puppet::run_with_signals(
    const MachineState& start,
    const std::function<void(const Registers&, const MachineState&)>& check) {
  constexpr uint64_t kAgentStride = 16;
  enter(start);
  auto* const thread = reinterpret_cast<char*>(&process_.image->state(1));
  for (uint64_t step = 0;; ++step) {
    // The agent is one case however far it has come, so a few of its instructions will do.
    if (!process_.image->cache().is_in_agent(tracee().registers().rip) ||
        step % kAgentStride == 0) {
      const MachineState before = state();
      const std::string thread_before(thread, sizeof(ThreadState));
      seen_by_handler_ = {};
      tgkill(process_.id, process_.id, SIGUSR1);
      tracee().resume(PTRACE_CONT);
      const MachineState end = finish();
      check(seen_by_handler_, end);
      set_state(before);
      thread_before.copy(thread, thread_before.size());
    }
    tracee().resume(PTRACE_SINGLESTEP);
    if (WSTOPSIG(wait()) != SIGTRAP || tracee().signal_info().si_code != TRAP_TRACE) return;
  }
}

}  // namespace refprof::native
