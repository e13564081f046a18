// Writes accesses in each foreign format, and packs bytes in each container.
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "input/foreign/any_trace.h"

namespace refprof {

struct PlainAccess {
  uint64_t pc;
  bool is_store;
  uint64_t address;
  uint32_t size_bytes = 4;
  uint32_t thread = 0;
  bool stack_relative = false;
  bool operator==(const PlainAccess&) const = default;
};

inline constexpr std::array kForeignFormats{TraceFormat::lackey,
                                            TraceFormat::pin,
                                            TraceFormat::drmemtrace,
                                            TraceFormat::champsim,
                                            TraceFormat::champsim_cloudsuite,
                                            TraceFormat::dinero,
                                            TraceFormat::csv};

inline std::vector<PlainAccess> sample_accesses(size_t count) {
  std::mt19937_64 random(1);
  std::vector<PlainAccess> accesses;
  while (accesses.size() < count) {
    accesses.push_back(
        {0x401000 + random() % 20 * 3, random() % 3 == 0, 0x7f12abcd0000 + random() % 5000 * 4});
  }
  return accesses;
}

inline std::string entry(uint16_t type, uint16_t size, uint64_t value) {
  return std::string(bytes_of(type)).append(bytes_of(size)).append(bytes_of(value));
}
inline std::string marker(uint16_t kind, uint64_t value) { return entry(28, kind, value); }
inline std::string thread_file(uint64_t thread, const std::string& entries,
                               uint64_t process = 500) {
  return entry(25, 0, 7) + entry(22, 4, thread) + entry(24, 4, process) + entries +
         entry(23, 4, thread) + entry(26, 0, 0);
}

inline std::string record_in(TraceFormat format, const PlainAccess& access) {
  const auto [pc, stores, address, size, thread, on_stack] = access;
  const auto champsim = [&](size_t size_bytes, size_t offset) {
    std::string record(size_bytes, '\0');
    return record.replace(0, 8, bytes_of(access.pc)).replace(offset, 8, bytes_of(access.address));
  };
  switch (format) {
    case TraceFormat::lackey:
      return fmt::format("I  {:08x},3\n {} {:08x},{}\n", pc, stores ? 'S' : 'L', address, size);
    case TraceFormat::pin:
      return fmt::format("{:#x}: {} {:#x}\n", pc, stores ? 'W' : 'R', address);
    case TraceFormat::drmemtrace:
      return entry(10, 3, pc) + entry(stores ? 1 : 0, static_cast<uint16_t>(size), address);
    case TraceFormat::champsim:
      return champsim(64, stores ? 24 : 40);
    case TraceFormat::champsim_cloudsuite:
      return champsim(96, stores ? 48 : 56);
    case TraceFormat::dinero:
      return fmt::format("2 {:x}\n{} {:x}\n", pc, stores ? 1 : 0, address);
    default:
      return fmt::format("{},{:#x},{},{:#x},{}\n", stores ? 'W' : 'R', address, size, pc, thread);
  }
}

inline std::string written_in(TraceFormat format, const std::vector<PlainAccess>& accesses) {
  std::string records;
  for (const PlainAccess& access : accesses) records += record_in(format, access);
  switch (format) {
    case TraceFormat::lackey:
      return "==7== Lackey, an example Valgrind tool\n" + records + "==7== Exit code: 0\n";
    case TraceFormat::pin:
      return records + "#eof\n";
    case TraceFormat::drmemtrace:
      return thread_file(500, records);
    case TraceFormat::csv:
      return "op,addr,size,pc,thread\n" + records;
    default:
      return records;
  }
}

/// The call of a function that funclist.log names, and its return.
inline std::string heap_call(uint64_t id, uint64_t return_address,
                             const std::vector<uint64_t>& arguments) {
  std::string markers = marker(4, id) + marker(5, return_address);
  for (const uint64_t argument : arguments) markers += marker(6, argument);
  return markers;
}
inline std::string heap_result(uint64_t id, uint64_t value) {
  return marker(4, id) + marker(7, value);
}

inline constexpr std::array<std::string_view, 6> kContainers{"gzip", "zlib", "xz",
                                                             "zstd", "lz4",  "zip"};

inline std::string zlib_packed(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string result(size, '\0');
  ::compress(reinterpret_cast<Bytef*>(result.data()), &size,
             reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return result.substr(0, size);
}

/// Only a zip has names, and more than one member.
inline std::string packed(std::string_view container,
                          const std::vector<std::pair<std::string, std::string>>& members) {
  if (container == "zlib") return zlib_packed(members.front().second);
  archive* out = archive_write_new();
  if (container == "zip") {
    archive_write_set_format_zip(out);
  } else {
    archive_write_set_format_raw(out);
    archive_write_add_filter_by_name(out, std::string(container).c_str());
    // Blocks of 64 KiB, so that a cut file has whole ones.
    if (container == "lz4") archive_write_set_options(out, "block-size=4");
  }
  archive_write_set_bytes_in_last_block(out, 1);
  std::string bytes;
  const auto append = [](archive*, void* to, const void* data, size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(out, &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : members) {
    archive_entry* member = archive_entry_new();
    archive_entry_set_pathname(member, name.c_str());
    archive_entry_set_filetype(member, AE_IFREG);
    archive_write_header(out, member);
    archive_write_data(out, content.data(), content.size());
    archive_entry_free(member);
  }
  archive_write_free(out);
  return bytes;
}

inline std::string packed(std::string_view container, const std::string& bytes) {
  return packed(container, {{"trace", bytes}});
}

}  // namespace refprof
