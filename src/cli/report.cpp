// The commands that show one run: `report`, `grammar` and `flow`.
#include "analysis/profile/profile_file.h"
#include "cli/options.h"
#include "features/report/graphs.h"
#include "features/report/profile_report.h"
#include "features/show/run_notes.h"

namespace refprof {

namespace {

class Report final : public Subcommand {
 public:
  explicit Report(CLI::App& app) {
    app.description(
        "Show a profile's costliest loops, with their data and their hottest signatures");
    app.footer(
        "Examples:\n"
        "  refprof report a.refprof --top 5\n"
        "  refprof report a.refprof --format json -o a.json\n"
        "  refprof report a.refprof --format html -o a.html\n"
        "  refprof report a.refprof --format pprof -o a.pb.gz");
    app.add_option("PROFILE", profile_, "The profile")->required()->type_name("");
    add_top_option(app, result_, "loops and signatures", 10, "text and dot");
    add_count(app, "--thread", thread_, "Show only this thread's signatures, as text or JSON");
    add_result_options(app, result_, {"text", "json", "html", "csv", "dot", "pprof", "callgrind"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    Output output = result_.open({profile_});
    output.write(formatted(read_profile(profile_)));
    output.commit();
    return {};
  }

 private:
  std::string formatted(const Profile& profile) const {
    const std::string& format = result_.format;
    if (thread_ != kAllThreads) return one_thread(profile);
    if (format == "json") return profile_as_json(profile, result_.top());
    if (format == "html") return profile_as_html(profile, result_.top());
    if (format == "csv") return profile_as_csv(profile, result_.top());
    if (format == "dot") return flow_as_dot(profile, FlowNodes::signature, result_.top());
    if (format == "pprof") return profile_as_pprof(profile);
    if (format == "callgrind") return profile_as_callgrind(profile);
    return profile_as_text(profile, result_.top());
  }

  std::string one_thread(const Profile& profile) const {
    if (result_.format != "text" && result_.format != "json") {
      fail("--thread is for text and JSON; for {}, record or analyze with --thread",
           result_.format);
    }
    const auto format = result_.format == "json" ? thread_as_json : thread_as_text;
    return with_place([&] { return profile_; },
                      [&] { return format(profile, thread_, result_.top()); });
  }

  std::string profile_;
  uint64_t thread_ = kAllThreads;
  ResultOptions result_;
};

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
    add_top_option(app, result_, "nodes", kDrawnNodes, "DOT");
    add_result_options(app, result_, {"dot", "json"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    Output output = result_.open({profile_});
    const Profile profile = read_profile(profile_);
    if (profile.catalog.has_plain_events()) fail("{}: plain counts have no order", profile_);
    if (nodes_ == FlowNodes::stream && profile.streams.empty() && !profile.signatures.empty()) {
      fail("{}: a merged profile keeps no single streams; use --by signature", profile_);
    }
    output.write(result_.format == "json" ? flow_as_json(profile, nodes_, result_.top())
                                          : flow_as_dot(profile, nodes_, result_.top()));
    output.commit();
    return {};
  }

 private:
  std::string profile_;
  FlowNodes nodes_ = FlowNodes::signature;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_report(CLI::App& app) { return std::make_unique<Report>(app); }
std::unique_ptr<Subcommand> make_grammar(CLI::App& app) {
  return std::make_unique<GrammarCommand>(app);
}
std::unique_ptr<Subcommand> make_flow(CLI::App& app) { return std::make_unique<Flow>(app); }

}  // namespace refprof
