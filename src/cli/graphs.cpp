// `grammar` and `flow`, the paper's two other views of a run.

#include "analysis/profile/named_grammar.h"
#include "analysis/profile/profile_file.h"
#include "cli/source_options.h"
#include "cli/terminal.h"
#include "features/report/flow_report.h"
#include "features/report/grammar_report.h"
#include "features/show/profile_notes.h"

namespace refprof {

namespace {

constexpr size_t kDrawnNodes = 30;

class GrammarCommand final : public Subcommand {
 public:
  explicit GrammarCommand(CLI::App& app) : source_(app, SourceOptions::Kind::trace_or_program) {
    app.description("Print a run's SEQUITUR grammar, the Whole Program Streams");
    app.footer(
        "A program follows `--`; its output goes to standard error.\n\n"
        "Examples:\n"
        "  refprof grammar --skip 1M --limit 10k app.trace\n"
        "  refprof grammar --format dot -- ./app | dot -Tsvg > grammar.svg");
    add_count(app, "--top", top_, fmt::format("In DOT, draw the N heaviest rules [{}]", top_));
    add_result_options(app, result_, {"text", "dot"});
    add_granularity_option(app, options_)->group("References");
    add_window_options(app, options_);
  }

  bool takes_program() const override { return true; }

  ExitStatus run(const std::vector<std::string>& program) override {
    const auto source = source_.one(program);
    Output output = result_.open(source_.traces(), program);
    const NamedGrammar grammar = with_progress([&](Progress& progress) {
      Recording recording(source, {options_}, progress);
      return grammar_of(recording);
    });
    if (result_.format == "dot") {
      output.write(grammar_as_dot(grammar, top_));
    } else {
      write_grammar_text(grammar, output.file());
    }
    output.commit();
    warn(run_notes(grammar.run));
    return {};
  }

 private:
  SourceOptions source_;
  uint64_t top_ = kDrawnNodes;
  ReferenceOptions options_;
  ResultOptions result_;
};

class Flow final : public Subcommand {
 public:
  explicit Flow(CLI::App& app) {
    app.description("Print a profile's stream flow graph: which hot stream follows which");
    app.footer(
        "Examples:\n"
        "  refprof flow a.refprof | dot -Tsvg > flow.svg\n"
        "  refprof flow a.refprof --by stream --format json");
    app.add_option("PROFILE", profile_, "The profile")->required()->type_name("");
    add_choice(app, "--by", nodes_, {FlowNodes::signature, FlowNodes::stream}, "What a node is");
    add_top_option(app, top_, "nodes", kDrawnNodes, "DOT");
    add_result_options(app, result_, {"dot", "json"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    Output output = result_.open({profile_});
    const Profile profile = read_profile(profile_);
    if (profile.catalog.has_plain_events()) fail("{}: plain counts have no order", profile_);
    if (nodes_ == FlowNodes::stream && profile.streams.empty() && !profile.signatures.empty()) {
      fail("{}: a merged profile keeps no single streams; use --by signature", profile_);
    }
    output.write(result_.format == "json"
                     ? flow_as_json(profile, nodes_, top_.value_or(SIZE_MAX))
                     : flow_as_dot(profile, nodes_, top_.value_or(kDrawnNodes)));
    output.commit();
    return {};
  }

 private:
  std::string profile_;
  FlowNodes nodes_ = FlowNodes::signature;
  std::optional<uint64_t> top_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_grammar(CLI::App& app) {
  return std::make_unique<GrammarCommand>(app);
}
std::unique_ptr<Subcommand> make_flow(CLI::App& app) { return std::make_unique<Flow>(app); }

}  // namespace refprof
