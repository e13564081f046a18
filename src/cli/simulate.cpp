// The `simulate` command.
#include <fmt/format.h>

#include "analysis/profile/merge.h"
#include "cli/options.h"
#include "features/simulate/simulating.h"
#include "features/simulate/simulation_report.h"

namespace refprof {

namespace {

class Simulate final : public Subcommand {
 public:
  explicit Simulate(CLI::App& app) : source_(app, SourceOptions::Kind::trace_or_program) {
    app.description("Count cache misses, without and with prefetching from hot data streams");
    app.footer(
        "A program follows `--`; its output goes to standard error.\n\n"
        "Examples:\n"
        "  refprof simulate -- ./app input\n"
        "  refprof simulate --train a.refprof --train b.refprof --ideal c.trace\n"
        "  refprof simulate --cache 32k,8,64 --cache host app.trace");
    app.add_option("--train", train_, "Prefetch from the signatures that all these profiles have")
        ->type_name("PROFILE")
        ->allow_extra_args(false);
    app.add_flag("--ideal", ideal_, "With --train, also prefetch from the run's own profile");
    add_top_option(app, result_, "lines, origins and signatures", 5);
    add_result_options(app, result_, {"text", "json"});
    add_cache_options(app);
    add_prefetcher_options(app);
    add_analysis_options(app, analysis_);
  }

  ExitStatus run(const std::vector<std::string>& program) override {
    const auto source = source_.one(program);
    const SimulationOptions options = settle_options();
    std::vector<std::string> inputs = source_.traces();
    inputs.insert(inputs.end(), train_.begin(), train_.end());
    Output output = result_.open(inputs, program);
    const std::optional<NamedProfile> train = merged_train();
    if (train) analyze_like(train->profile.options);
    const Simulation simulation = with_progress(
        [&](Progress& progress) { return simulate(source, analysis_, options, train, progress); });
    output.write(result_.format == "json" ? simulation_as_json(simulation, result_.top())
                                          : simulation_as_text(simulation, result_.top()));
    output.commit();
    if (result_.format != "text" || result_.path != "-") warn(simulation_notes(simulation));
    return {};
  }

 private:
  void add_cache_options(CLI::App& app) {
    const std::string group = "Caches";
    app.add_option(
           "--cache", caches_,
           "SIZE,WAYS|full,LINE, levels joined by +, or `host`; may be repeated [8k,full,64]")
        ->type_name("SHAPE")
        ->allow_extra_args(false)
        ->group(group);
    app.add_option("--tlb", tlb_, "A data TLB for each cache: ENTRIES,WAYS|full,PAGE")
        ->type_name("SHAPE")
        ->group(group);
  }

  void add_prefetcher_options(CLI::App& app) {
    const std::string group = "Prefetchers";
    restrict_to(app.add_option("--prefetchers", prefetchers_,
                               "Which to simulate beside the base, with commas between [all]"),
                {"stride", "temporal", "streams", "none"})
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group(group);
    add_count(app, "--lead", options_.lead, "A prefetch is late if used within N accesses [10]")
        ->group(group);
    ArrayOptions& arrays = options_.arrays;
    add_number(app, "--arrays-per-start", arrays.per_start, 1024,
               "Prefetch arrays for one instruction and address")
        ->group(group);
    add_number(app, "--max-arrays", arrays.total, 1U << 28, "Prefetch arrays in all")->group(group);
    add_number(app, "--match-limit", arrays.match_limit, kMaxStreamLength,
               "References in which to find the one array that matches")
        ->group(group);
    add_number(app, "--counter-bits", arrays.counter_bits, 8, "Bits of an array's confidence")
        ->group(group);
  }

  std::optional<NamedProfile> merged_train() const {
    if (train_.empty()) return {};
    return NamedProfile{fmt::format("{}", fmt::join(train_, " with ")),
                        merge_files(train_, {}, [](const NamedProfile& /*input*/) {})};
  }

  SimulationOptions settle_options() const {
    SimulationOptions options = options_;
    if (!caches_.empty()) options.caches.clear();
    for (const std::string& text : caches_) {
      options.caches.push_back(parse_flag("--cache", text, parse_hierarchy));
    }
    for (HierarchyShape& cache : options.caches) {
      if (!tlb_.empty()) cache.tlb = parse_flag("--tlb", tlb_, parse_tlb);
    }
    std::erase_if(options.prefetchers, [&](Prefetcher kind) {
      return !prefetchers_.empty() && std::ranges::count(prefetchers_, name_of(kind)) == 0;
    });
    if (ideal_ && !train_.empty()) options.prefetchers.push_back(Prefetcher::ideal);
    return options;
  }

  /// The run's own profile is made as the train profiles were, so that ideal and expected compare.
  void analyze_like(const AnalysisOptions& train) {
    Granularity& granularity = analysis_.references.granularity;
    if (analysis_.streams == StreamOptions()) analysis_.streams = train.streams;
    if (granularity == Granularity::object) granularity = train.references.granularity;
  }

  SourceOptions source_;
  std::vector<std::string> train_;
  bool ideal_ = false;
  std::vector<std::string> caches_;
  std::string tlb_;
  std::vector<std::string> prefetchers_;
  SimulationOptions options_;
  AnalysisOptions analysis_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_simulate(CLI::App& app) { return std::make_unique<Simulate>(app); }

}  // namespace refprof
