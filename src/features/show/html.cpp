// Puts a page's parts, the shared style and script, and Chart.js into one document.
#include "features/show/html.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "embedded/kChartLibrary.h"
#include "embedded/kPageScript.h"
#include "embedded/kPageStyle.h"

namespace refprof {

std::string html_text(const HtmlPage& page) {
  const std::string title = absl::StrReplaceAll(
      page.title, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
  // Both `</script` and `<!--` end or change a script element, and JSON has `<` only in strings.
  const std::string data = absl::StrReplaceAll(json_line(page.data), {{"<", "\\u003c"}});
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{}<script id="data" type="application/json">{}</script>
<script>{}</script>
<script>
{}
{}</script>
</body>
</html>
)",
                     title, kPageStyle, page.body, data, kChartLibrary, kPageScript, page.script);
}

}  // namespace refprof
