// Reads the plan in the first constructor of the process, while it has one thread.
#include "pools/planned_start.h"

#include "abi/file_bytes.h"
#include "pools/modules.h"
#include "pools/patching.h"
#include "pools/restart.h"

namespace refprof::pools {

bool start_early(const char* plan_path, char** arguments, char** environment) {
  using Kind = PlanLine::Kind;
  const FileBytes file(plan_path);
  if (file.bytes().size() > kMaxPlanBytes) return false;
  PlanParser parser(file.bytes());
  std::string_view program;
  Foundation foundation;
  bool has_pools = false;
  bool has_loops = false;
  for (PlanLine line; parser.next(line);) {
    if (line.kind == Kind::module && program.empty()) program = line.identity;
    if (line.kind == Kind::allocator) foundation.allocator = line.text;
    foundation.has_huge_pages |= line.kind == Kind::huge_heap;
    has_pools |= line.kind == Kind::context;
    foundation.routes_allocations |= line.kind == Kind::context || line.kind == Kind::huge_site;
    has_loops |= line.kind == Kind::loop;
  }
  if (parser.error() != nullptr || !LoadedIdentity(loaded_program()).equals(program)) return false;
  restart_on(foundation, arguments, environment);
  if (has_loops) start_patching(file.bytes(), environment);
  return has_pools;
}

}  // namespace refprof::pools
