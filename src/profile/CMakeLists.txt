refprof_library(profile
  SOURCES arena_use.cpp catalog_union.cpp comparison.cpp compatibility.cpp event_counts.cpp merge.cpp
          metrics.cpp named_grammar.cpp profile.cpp
          profile_builder.cpp profile_draft.cpp revisions.cpp stream_tally.cpp profile_file.cpp thread_view.cpp
  LINKS refprof_streams)
