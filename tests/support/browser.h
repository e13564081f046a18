// Opens refprof's pages in a browser.
#pragma once

#include <string>
#include <vector>

namespace refprof {

struct LoadedPage {
  /// As markup, after the page's scripts have run, and without the scripts themselves.
  std::string dom;
  /// Uncaught exceptions, refused loads and all else that reached the console.
  std::vector<std::string> console;
};

/// Opens a file in headless Chromium, which is found in PATH and given no network.
/// `fragment` follows the `#` of the address.
LoadedPage load_page(const std::string& path, const std::string& fragment = "");

}  // namespace refprof
