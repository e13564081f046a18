#pragma once

// What every HTML result shares. A page is one file that needs no network.

#include <string>
#include <string_view>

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

/// With the style of page.css. The page may load nothing from elsewhere.
std::string html_text(const HtmlPage& page);

}  // namespace refprof
