// The shell of every HTML result. A page is one file that needs no network.
#pragma once

#include "features/show/json.h"

namespace refprof {

struct HtmlPage {
  /// Plain text.
  std::string title;
  /// Markup.
  std::string_view body;
  Json data;
  /// Runs after the body, and may use `data`, `Chart` (Chart.js) and the helpers of page.js.
  std::string_view script;
};

/// The whole document, styled by page.css. Its security policy lets it load nothing from elsewhere.
std::string html_text(const HtmlPage& page);

}  // namespace refprof
