#include "features/show/html.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "embedded/kChartLibrary.h"
#include "embedded/kPageScript.h"
#include "embedded/kPageStyle.h"

namespace refprof {

namespace {

/// Text that stays text between tags and in a quoted attribute.
std::string escape_html(std::string_view text) {
  return absl::StrReplaceAll(
      std::string(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

/// JSON that no string in it can break out of a script element.
std::string json_for_script(const Json& value) {
  // Both `</script` and `<!--` end or change a script, and JSON has `<` only inside strings.
  return absl::StrReplaceAll(json_line(value), {{"<", "\\u003c"}});
}

}  // namespace

std::string html_text(const HtmlPage& page) {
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
                     escape_html(page.title), kPageStyle, page.body, json_for_script(page.data),
                     kChartLibrary, kPageScript, page.script);
}

}  // namespace refprof
