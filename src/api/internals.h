// What the public Trace and Profile hold, and the conversions between them and refprof's own types.
#pragma once

#include "analysis/profile/compatibility.h"
#include "program/objects/recording.h"
#include "refprof/refprof.h"

namespace refprof::v1 {

struct Trace::Data {
  std::shared_ptr<Source> source;
  /// Keeps open the temporary file of a trace that has no name.
  std::optional<File> file;
};

struct Profile::Data : NamedProfile {};

struct Internals {
  static Trace trace(std::shared_ptr<Source> source, std::optional<File> file = {}) {
    Trace made;
    made.data_ = std::make_shared<Trace::Data>(Trace::Data{std::move(source), std::move(file)});
    return made;
  }
  static Profile profile(NamedProfile named) {
    Profile made;
    made.data_ = std::make_shared<Profile::Data>(Profile::Data{std::move(named)});
    return made;
  }
  static const std::shared_ptr<Source>& of(const Trace& trace) { return trace.data_->source; }
  static const NamedProfile& of(const Profile& profile) { return *profile.data_; }
};

}  // namespace refprof::v1
