#pragma once

#include "features/study/results.h"
#include "features/study/signature_table.h"

namespace refprof {

/// For two inputs or more.
Categories categorise(const SignatureTable& table);

}  // namespace refprof
