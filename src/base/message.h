// Structs as Protocol Buffers messages. A struct takes part through a function
// `fields(T&)` that ties its members; a member's field number is its position, from 1. Stored files
// depend on those numbers, so members are only ever appended. Unknown fields are skipped.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <concepts>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.h"

namespace refprof {

namespace message_detail {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;
template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;
template <typename T>
concept Choice = requires(T choice) {
  choice.valueless_by_exception();
};

template <typename T>
void write_field(protozero::pbf_writer& out, uint32_t number, const T& value);

/// A variant is a message with one field, numbered by the alternative.
template <typename T>
void write_message(protozero::pbf_writer& out, const T& value) {
  if constexpr (Choice<T>) {
    const auto number = static_cast<uint32_t>(value.index() + 1);
    std::visit([&](const auto& chosen) { write_field(out, number, chosen); }, value);
  } else {
    uint32_t number = 0;
    std::apply([&](const auto&... member) { (write_field(out, ++number, member), ...); },
               fields(const_cast<T&>(value)));
  }
}

template <typename T>
void write_field(protozero::pbf_writer& out, uint32_t number, const T& value) {
  if constexpr (Number<T>) {
    out.add_uint64(number, static_cast<uint64_t>(value));
  } else if constexpr (std::same_as<T, double>) {
    out.add_double(number, value);
  } else if constexpr (std::same_as<T, std::string>) {
    out.add_string(number, value);
  } else if constexpr (!List<T>) {
    std::string bytes;
    protozero::pbf_writer nested(bytes);
    write_message(nested, value);
    out.add_message(number, bytes);
  } else if constexpr (Number<typename T::value_type>) {
    out.add_packed_uint64(number, value.begin(), value.end());
  } else {
    for (const auto& item : value) write_field(out, number, item);
  }
}

inline void expect(const protozero::pbf_reader& in, protozero::pbf_wire_type type) {
  if (in.wire_type() != type) fail("field {} has the wrong type", in.tag());
}

/// The memory that lists may still take: two stored bytes can stand for a large, empty item.
struct Room {
  size_t bytes;

  void require(size_t needed) const {
    if (needed > bytes) fail("its lists are past the limit on their memory");
  }
  void take(size_t needed) {
    require(needed);
    bytes -= needed;
  }
};

template <typename T>
void read_field(protozero::pbf_reader& in, T& value, Room& room);

template <typename T, size_t... kIndex>
bool read_alternative(protozero::pbf_reader& in, T& choice, Room& room,
                      std::index_sequence<kIndex...>) {
  return (
      (in.tag() == kIndex + 1 && (read_field(in, choice.template emplace<kIndex>(), room), true)) ||
      ...);
}

template <typename T>
void read_message(protozero::pbf_reader in, T& value, Room& room) {
  if constexpr (Choice<T>) {
    if (!in.next() ||
        !read_alternative(in, value, room, std::make_index_sequence<std::variant_size_v<T>>())) {
      fail("a record is of no known kind");
    }
  } else {
    while (in.next()) {
      uint32_t number = 0;
      const auto read_match = [&](auto&... member) {
        return ((in.tag() == ++number && (read_field(in, member, room), true)) || ...);
      };
      if (!std::apply(read_match, fields(value))) in.skip();
    }
  }
}

template <typename T>
void read_field(protozero::pbf_reader& in, T& value, Room& room) {
  using protozero::pbf_wire_type;
  if constexpr (Number<T>) {
    expect(in, pbf_wire_type::varint);
    value = static_cast<T>(in.get_uint64());
  } else if constexpr (std::same_as<T, double>) {
    expect(in, pbf_wire_type::fixed64);
    value = in.get_double();
  } else if constexpr (std::same_as<T, std::string>) {
    expect(in, pbf_wire_type::length_delimited);
    value = in.get_string();
  } else if constexpr (!List<T>) {
    expect(in, pbf_wire_type::length_delimited);
    read_message(in.get_message(), value, room);
  } else if constexpr (Number<typename T::value_type>) {
    expect(in, pbf_wire_type::length_delimited);
    const auto items = in.get_packed_uint64();
    const size_t count = items.size();
    room.take(count * sizeof(typename T::value_type));
    if (value.empty()) value.reserve(count);
    for (const uint64_t item : items) {
      value.push_back(static_cast<typename T::value_type>(item));
    }
  } else {
    constexpr size_t kItemBytes = sizeof(typename T::value_type);
    // A full list is held twice while it moves.
    if (value.size() == value.capacity()) room.require(value.size() * kItemBytes);
    room.take(kItemBytes);
    read_field(in, value.emplace_back(), room);
  }
}

}  // namespace message_detail

template <typename T>
std::string encode_message(const T& value) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  message_detail::write_message(out, value);
  return bytes;
}

/// Fails, without naming a file, if the bytes are not such a message, or if its lists would take
/// more than 16 MiB plus `growth` times its size.
template <typename T>
T decode_message(std::string_view bytes, size_t growth = 8) {
  T value{};
  message_detail::Room room{(16 << 20) + growth * bytes.size()};
  try {
    message_detail::read_message(protozero::pbf_reader(bytes.data(), bytes.size()), value, room);
  } catch (const protozero::exception& error) {
    fail("a record is malformed ({})", error.what());
  }
  return value;
}

}  // namespace refprof
