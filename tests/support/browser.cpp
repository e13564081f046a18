// Runs headless Chromium, and captures what it prints.
#include "support/browser.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "support/temporary_folder.h"

namespace refprof {

namespace {

std::string without_scripts(std::string markup) {
  constexpr std::string_view kEnd = "</script>";
  for (size_t start = 0; (start = markup.find("<script", start)) != std::string::npos;) {
    const size_t end = markup.find(kEnd, start);
    markup.erase(start, end == std::string::npos ? end : end + kEnd.size() - start);
  }
  return markup;
}

}  // namespace

LoadedPage load_page(const std::string& path, const std::string& fragment) {
  const TemporaryFolder home;
  // The page is opened under a plain name, so that no path needs encoding.
  std::filesystem::copy_file(path, home / "page.html");
  Command command{
      .arguments = {"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update",
                    "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                    "--enable-logging=stderr", "--dump-dom", "--user-data-dir=" + home / "profile",
                    fmt::format("file://{}#{}", home / "page.html", fragment)},
      .environment = {{"HOME", home.path()}}};
  // Chromium refuses to run as root with its sandbox.
  if (geteuid() == 0) command.arguments.emplace_back("--no-sandbox");
  const CapturedRun run = run_and_capture(command);
  if (!run.status.succeeded()) fail("chromium: {}\n{}", run.status.describe(), run.err);

  LoadedPage page{without_scripts(run.out)};
  for (const absl::string_view line : absl::StrSplit(run.err, '\n')) {
    if (absl::StrContains(line, ":CONSOLE")) page.console.emplace_back(line);
  }
  return page;
}

}  // namespace refprof
