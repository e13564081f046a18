// Reads one number from each line of standard input, and prints the seconds that their grammar
// took and its bytes per symbol. Fails if the grammar breaks an invariant.
#include <chrono>
#include <cstdio>
#include <vector>

#include "analysis/grammar/sequitur.h"
#include "grammar/invariants.h"

int main() {
  std::vector<uint32_t> terminals;
  for (uint32_t terminal = 0; std::scanf("%u", &terminal) == 1;) terminals.push_back(terminal);

  const auto start = std::chrono::steady_clock::now();
  refprof::Sequitur sequitur;
  sequitur.append(terminals);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  if (const std::string fault = broken_invariant(sequitur.grammar()); !fault.empty()) {
    std::fprintf(stderr, "%s\n", fault.c_str());
    return 1;
  }
  std::printf(
      "%f %f\n", time.count(),
      static_cast<double>(sequitur.memory_bytes()) / static_cast<double>(sequitur.symbol_count()));
}
