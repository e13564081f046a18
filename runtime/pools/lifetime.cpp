// Sets the library up when the process starts, reads the plan, and follows unloaded libraries.
#include <dlfcn.h>
#include <sys/auxv.h>

#include <cstdio>
#include <cstdlib>

#include "abi/block_calls.h"
#include "abi/file_bytes.h"
#include "abi/settings.h"
#include "pools/children.h"
#include "pools/detours.h"
#include "pools/forks.h"
#include "pools/loaded_module.h"
#include "pools/next_allocator.h"
#include "pools/planned_start.h"
#include "pools/restart.h"
#include "pools/routing.h"
#include "pools/threads.h"
#include "pools/trimming.h"
#include "pools/variables.h"
#include "pools/warning.h"

namespace refprof::pools {

constinit Routing routing;
constinit std::array<std::atomic<bool>, kPageOffsets> gates{};

namespace {

constexpr const char* kUnchanged = "the program runs unchanged";
constexpr const char* kNoMemory = "there is no memory for the pools";

constinit std::atomic<bool> follows_plan = false;
constinit bool has_detours = false;

constinit Variable plan_variable(kPlanVariable);
constinit Variable mode_variable(kModeVariable);
constinit Variable warn_variable(kWarnVariable);

enum class Outcome { pooling, without_pools, nothing_to_do, refused };

Outcome refuse(const char* cause) {
  if (!is_hushed(environ))
    print_warning("%s: %s; %s", program_invocation_short_name, cause, kUnchanged);
  warn_variable.change("");
  return Outcome::refused;
}

/// The loops and the allocator are in place already.
Outcome load_entries(std::string_view plan, size_t calls) {
  using Kind = PlanLine::Kind;
  if (calls > 0 && !routing.contexts.make_room(calls)) return refuse(kNoMemory);
  PlanParser parser(plan);
  int pool = -1;
  bool has_huge_heap = false;
  for (PlanLine line; parser.next(line);) {
    if (line.kind == Kind::pool) routing.has_small_owners[++pool] = line.has_small_owners;
    if (line.kind == Kind::context) routing.contexts.add(line, static_cast<uint16_t>(pool));
    has_huge_heap |= line.kind == Kind::huge_heap;
    if (line.kind == Kind::huge_site) routing.huge_sites.add(line.calls[0]);
    if (line.kind == Kind::huge_globals) {
      put_globals_on_huge_pages(routing.modules.identity_of(line.module));
    }
  }
  if (has_huge_heap) heap.use_huge_pages();
  if (has_huge_heap && other_allocator() == nullptr) put_heap_on_huge_pages();
  return calls > 0 ? Outcome::pooling : Outcome::without_pools;
}

Outcome load_plan(const char* path) {
  const FileBytes file(path);
  if (file.error() != nullptr || file.bytes().size() > kMaxPlanBytes) {
    print_warning("%s: cannot read the plan: %s; %s", path,
                  file.error() != nullptr ? file.error() : kPlanTooLarge, kUnchanged);
    return Outcome::refused;
  }
  PlanParser parser(file.bytes());
  size_t calls = 0;
  for (PlanLine line; parser.next(line);) {
    if (line.kind == PlanLine::Kind::module) routing.modules.add(line.identity, line.text);
    if (line.kind == PlanLine::Kind::context) calls += line.call_count;
  }
  if (parser.error() != nullptr) {
    print_warning("%s:%u: %s; %s", path, parser.line_number(), parser.error(), kUnchanged);
    return Outcome::refused;
  }
  const Modules::Likeness likeness = routing.modules.compare_program();
  if (likeness == Modules::Likeness::other_build) {
    print_warning("%s is for another build of %s, so %s; run `refprof tune` again", path,
                  routing.modules.program_name(), kUnchanged);
    return Outcome::refused;
  }
  if (likeness != Modules::Likeness::same_build) return Outcome::nothing_to_do;
  return load_entries(file.bytes(), calls);
}

Outcome start_pooling() {
  if (allocator_is_replaced()) {
    return refuse("it has its own malloc, or one is preloaded before the pools");
  }
  std::optional<UnfollowedCall> call;
  with_modules_fixed(
      [&](uint64_t /*loads*/) { call = find_unfollowed_call(Namespace(*own_module())); });
  if (call) return refuse(call->describe().data());
  if (!has_detours) return refuse("the calls of its allocator cannot be redirected");
  if (!start_heap()) return refuse(kNoMemory);
  routing.pools_operators = operators_are_standard();
  routing.block_bytes = promised_block_sizes();
  for (Word offset = 0; offset < kPageOffsets; ++offset) {
    if (routing.is_all_sites || routing.contexts.may_start_at(offset)) gates[offset] = true;
  }
  return Outcome::pooling;
}

void open_gates_of_huge_sites() {
  if (routing.huge_sites.calls().empty() || allocator_is_replaced()) return;
  routing.pools_operators = operators_are_standard();
  for (const PlanCall& call : routing.huge_sites.calls())
    gates[call.return_offset % kPageOffsets] = true;
}

void start_with_plan(const char* path) {
  Outcome outcome = load_plan(path);
  if (outcome == Outcome::pooling) outcome = start_pooling();
  if (outcome == Outcome::pooling || outcome == Outcome::without_pools) {
    open_gates_of_huge_sites();
    routing.modules.survey();
    follows_plan = true;
  }
  // The wait for the plan's program is over, and its helpers are of no interest.
  if (outcome != Outcome::nothing_to_do) warn_variable.change("");
  // Children neither repeat a warning nor lose the plan in another folder.
  std::array<char, PATH_MAX> absolute{};
  if (outcome == Outcome::refused) {
    plan_variable.change("");
  } else if (path[0] != '/' && realpath(path, absolute.data()) != nullptr) {
    plan_variable.change(absolute.data());
  }
}

/// A sanitizer replaces functions such as `strcmp`, which then work only after the program's
/// pre-initializers. Those run after this library's constructor.
bool awaits_sanitizer() {
  const link_map& program = *Namespace(*own_module()).begin().map;
  const Elf64_Dyn* entry = program.l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != DT_PREINIT_ARRAY) ++entry;
  return entry->d_tag != DT_NULL && module_holding(reinterpret_cast<void*>(&strcmp)) !=
                                        module_holding(reinterpret_cast<void*>(&_dl_find_object));
}

/// The first constructor of the process, which precedes even the C library's. Libraries that stand
/// in for `open` or `malloc` may not be ready, so all that can wait waits for `on_start`.
[[gnu::constructor]] void on_load(int /*count*/, char** arguments, char** environment) {
  // That is musl, if what started the program did not take the library out of LD_PRELOAD.
  if (own_module() == nullptr) {
    refuse("it uses another C library than glibc");
  } else if (!awaits_sanitizer()) {
    const auto is_set = [](const char* value) { return value != nullptr && value[0] != '\0'; };
    const int saved = errno;
    const char* plan =
        getauxval(AT_SECURE) == 0 ? variable_in(environment, kPlanVariable) : nullptr;
    const bool needs_pools = is_set(plan) ? start_early(plan, arguments, environment)
                                          : is_set(variable_in(environment, kModeVariable));
    has_detours = needs_pools && install_detours();
    if (has_detours) register_fork_handlers();
    errno = saved;
  }
}

/// After the constructors of the libraries, and before those of the program.
[[gnu::noinline]] void on_start() {
  if (own_module() == nullptr || getauxval(AT_SECURE) != 0) return;
  const int saved = errno;
  forget_restart();
  const char* mode = mode_variable.value();
  if (plan_variable.value()[0] != '\0') {
    if (mode[0] != '\0') mode_variable.change("");
    start_with_plan(plan_variable.value());
  } else if (std::strcmp(mode, kAllSitesMode) == 0) {
    routing.is_all_sites = true;
    start_pooling();
  } else if (mode[0] != '\0') {
    print_warning("%s is '%s', but can only be %s; %s", kModeVariable, mode, kAllSitesMode,
                  kUnchanged);
    mode_variable.change("");
  }
  watch_limits();
  watch_children(warn_variable.value()[0] != '\0');
  errno = saved;
}

/// A library of another build that was loaded on the way is reported now.
[[gnu::destructor]] void on_end() {
  if (follows_plan) routing.modules.survey();
}

}  // namespace

REFPROF_EXPORT(int, __libc_start_main, (Word a, Word b, Word c, Word d, Word e, Word f, Word g)) {
  on_start();
  const auto next =
      reinterpret_cast<decltype(&entry___libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return next(a, b, c, d, e, f, g);
}

#pragma GCC visibility push(default)

int close_library(void* handle) asm("dlclose");
int close_library(void* handle) {
  const auto next = reinterpret_cast<decltype(&close_library)>(dlsym(RTLD_NEXT, "dlclose"));
  if (!follows_plan) return next(handle);
  routing.modules.before_unloading();
  const int result = next(handle);
  routing.modules.after_unloading();
  return result;
}

#pragma GCC visibility pop

}  // namespace refprof::pools
