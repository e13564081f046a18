#include "program/code/x86.h"

namespace refprof::x86 {
namespace {

// What follows each opcode: . nothing, m ModRM, b a byte, z two or four bytes, B and Z the same
// after ModRM, v up to eight bytes, w two, a an address, t ModRM and more for `test`, ! invalid.
constexpr std::string_view kPlainForms =
    "mmmmbz!!mmmmbz!!mmmmbz!!mmmmbz!!mmmmbz!!mmmmbz!!mmmmbz!!mmmmbz!!"
    "!!!!!!!!!!!!!!!!................!!!m!!!!zZbB....bbbbbbbbbbbbbbbb"
    "BZ!Bmmmmmmmmmmmm..........!.....aaaa....bz......bbbbbbbbvvvvvvvv"
    "BBw.!!BZ!.w..b!.mmmm!!!.mmmmmmmmbbbbbbbbzz!b....!.!!..tt......mm";
constexpr std::string_view kEscapedForms =
    "mmmm!.....!.!m.!mmmmmmmmmmmmmmmmmmmm!!!!mmmmmmmm........!!!!!!!!"
    "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm...mBm!!...mBmmmmmmmmmmmmmBmmmmm"
    "mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";
static_assert(kPlainForms.size() == 256 && kEscapedForms.size() == 256);

constexpr uint16_t kCallerSaved = 0b0000'1111'1100'0111;

class Decoder {
 public:
  Decoder(std::string_view code, uint64_t address) : code_(code) { result_.start = address; }

  std::optional<Operation> run() {
    read_opcode();
    if (!read_operands() || size_ > code_.size()) return std::nullopt;
    result_.end = result_.start + size_;
    if (is_pc_relative_) result_.operand->displacement += static_cast<int64_t>(result_.end);
    if (hides_address_) result_.operand.reset();
    if (map_ != 0) {
      describe_escaped();
    } else if (!describe_control()) {
      note_plain_writes();
      if (is_wide()) describe_pointer_move();
    }
    return result_;
  }

 private:
  int byte() { return size_++ < code_.size() ? static_cast<uint8_t>(code_[size_ - 1]) : 0; }
  int64_t signed_number(int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; ++i) value |= static_cast<uint64_t>(byte()) << (8 * i);
    const int unused = 64 - 8 * bytes;
    return bytes == 0 ? 0 : static_cast<int64_t>(value << unused) >> unused;
  }
  bool is_wide() const { return (rex_ & 8) != 0; }
  bool in(int first, int last) const { return opcode_ >= first && opcode_ <= last; }
  Register register_in_opcode() const { return (opcode_ & 7) | (rex_ & 1) << 3; }

  void read_opcode() {
    constexpr std::string_view kPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    for (opcode_ = byte();; opcode_ = byte()) {
      if (in(0x40, 0x4f)) {
        rex_ = opcode_;
      } else if (kPrefixes.find(static_cast<char>(opcode_)) == std::string_view::npos) {
        break;
      }
      is_short_ |= opcode_ == 0x66;
      has_f3_ |= opcode_ == 0xf3;
      hides_address_ |= in(0x64, 0x65);  // Thread-local.
    }
    if (opcode_ == 0x0f) {
      opcode_ = byte();
      map_ = opcode_ == 0x38 ? 2 : opcode_ == 0x3a ? 3 : 1;
      if (map_ > 1) opcode_ = byte();
    } else if (in(0xc4, 0xc5) || opcode_ == 0x62) {
      read_vector_prefix();
    }
  }

  void read_vector_prefix() {
    const int first = byte();
    const bool is_brief = opcode_ == 0xc5;
    const int last = is_brief ? first : byte();
    rex_ = 0x40 | (~first >> 5 & (is_brief ? 4 : 7));
    map_ = is_brief ? 1 : (first & 3) == 0 ? 1 : first & 3;
    third_ = ~last >> 3 & 15;
    has_f3_ = (last & 3) == 2;
    if (opcode_ == 0x62) {
      byte();
      hides_address_ = true;  // AVX-512 scales its displacements.
    }
    opcode_ = byte();
  }

  bool read_operands() {
    const char form = map_ > 1 ? "mB"[map_ - 2] : (map_ ? kEscapedForms : kPlainForms)[opcode_];
    if (std::string_view("mBZt").find(form) != std::string_view::npos) read_modrm();
    const int word = is_short_ && !is_wide() ? 2 : 4;
    int bytes = 0;
    if (form == 'b' || form == 'B') bytes = 1;
    if (form == 'z' || form == 'Z' || form == 'v') bytes = word;
    if (form == 'a' || (form == 'v' && is_wide())) bytes = 8;
    if (form == 'w') bytes = 2;
    if (form == 't' && variant_ < 2) bytes = opcode_ == 0xf6 ? 1 : word;
    immediate_ = signed_number(bytes);
    return form != '!';
  }

  void read_modrm() {
    const int modrm = byte();
    const int mode = modrm >> 6;
    variant_ = modrm >> 3 & 7;
    reg_ = variant_ | (rex_ & 4) << 1;
    int base = modrm & 7;
    if (mode == 3) {
      rm_ = base | (rex_ & 1) << 3;
      return;
    }
    Address address;
    is_pc_relative_ = mode == 0 && base == 5;
    if (base == 4) {
      const int sib = byte();
      const Register index = (sib >> 3 & 7) | (rex_ & 2) << 2;
      if (index != kRsp) address.index = index;
      address.scale = 1 << (sib >> 6);
      base = sib & 7;
    }
    const bool has_base = mode != 0 || base != 5;
    if (has_base) address.base = base | (rex_ & 1) << 3;
    address.displacement = signed_number(mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
    result_.operand = address;
  }

  void write(Register target) {
    if (target != kNone) result_.written |= 1 << target;
  }
  /// Without a REX prefix, the byte registers 4 to 7 are parts of the first four.
  void write_sized(Register target, bool is_byte) {
    write(is_byte && rex_ == 0 && target != kNone ? target & 3 : target);
  }
  void go(Effect effect) {
    result_.effect = effect;
    result_.destination = result_.end + immediate_;
  }

  void branch() {
    go(Effect::branch);
    const int condition = opcode_ & 15;
    if (condition == 4 || condition == 5) result_.taken_if_zero = condition == 4;
  }

  bool describe_control() {
    if (in(0x70, 0x7f) || in(0xe0, 0xe3)) branch();
    if (opcode_ == 0xe8) go(Effect::call);
    if (opcode_ == 0xe9 || opcode_ == 0xeb) go(Effect::jump);
    if (in(0xc2, 0xc3)) result_.effect = Effect::exit;
    if (opcode_ == 0xcc || opcode_ == 0xf4) result_.effect = Effect::stop;
    if (opcode_ == 0x90 && (rex_ & 1) == 0) result_.effect = Effect::padding;
    if (opcode_ == 0xff && variant_ == 2) result_.effect = Effect::call;
    if (opcode_ == 0xff && variant_ == 4) result_.effect = Effect::stop;
    if (result_.effect == Effect::call) result_.written = kCallerSaved;
    return result_.effect != Effect::other;
  }

  void note_plain_writes() {
    const bool is_byte = opcode_ % 2 == 0;
    const bool is_unary = in(0xf6, 0xf7);
    const bool only_compares = in(0x38, 0x3d) || in(0x84, 0x85) || in(0xa8, 0xa9) ||
                               (in(0x80, 0x83) && variant_ == 7) || (is_unary && variant_ < 2);
    if (only_compares || in(0xd8, 0xde)) return;
    if (in(0x00, 0x37) || in(0x88, 0x8b)) {
      write_sized((opcode_ & 4) != 0 ? kRax : (opcode_ & 2) != 0 ? reg_ : rm_, is_byte);
    } else if (in(0x50, 0x5f) || opcode_ == 0x68 || opcode_ == 0x6a ||
               (opcode_ == 0xff && variant_ == 6)) {
      write(kRsp);
      if (in(0x58, 0x5f)) write(register_in_opcode());
    } else if (in(0x63, 0x6b) || opcode_ == 0x8d) {
      write(reg_);
    } else if (in(0xb0, 0xbf)) {
      write_sized(register_in_opcode(), opcode_ < 0xb8);
    } else if (in(0x90, 0x97)) {
      write(register_in_opcode());
      write(kRax);
    } else if (opcode_ == 0xc9) {
      write(kRsp);
      write(kRbp);
    } else if (reg_ == kNone || opcode_ == 0xdf || (is_unary && variant_ >= 4)) {
      write(kRax);
      write(kRdx);
      if (in(0xa4, 0xaf)) result_.written |= 1 << kRcx | 1 << kRsi | 1 << kRdi;
    } else {
      write_sized(rm_, is_byte);
      if (in(0x86, 0x87)) write_sized(reg_, is_byte);
    }
  }

  void compute(Register target, const Address& value) {
    result_.effect = Effect::compute;
    result_.reg = target;
    result_.operand = value;
  }

  void describe_pointer_move() {
    if (result_.operand) {
      if (opcode_ == 0x89) result_.effect = Effect::store;
      if (opcode_ == 0x8b) result_.effect = Effect::load;
      if (opcode_ == 0x8d) result_.effect = Effect::compute;
      result_.reg = reg_;
    } else if (opcode_ == 0x05) {
      compute(kRax, {.base = kRax, .displacement = immediate_});
    } else if (opcode_ == 0x85 && rm_ == reg_) {
      result_.effect = Effect::test;
      result_.reg = reg_;
    } else if (rm_ != kNone) {
      if (opcode_ == 0x89) compute(rm_, {.base = reg_});
      if (opcode_ == 0x8b) compute(reg_, {.base = rm_});
      if (opcode_ == 0x01) compute(rm_, {.base = rm_, .index = reg_});
      if (opcode_ == 0x03) compute(reg_, {.base = reg_, .index = rm_});
      if (in(0x81, 0x83) && (variant_ == 0 || variant_ == 5)) {
        compute(rm_, {.base = rm_, .displacement = variant_ == 0 ? immediate_ : -immediate_});
      }
    }
  }

  void describe_escaped() {
    if (map_ > 1) {
      if (opcode_ >= 0xf0) write(reg_);
      if (opcode_ >= 0xf0) write(third_);
      if (map_ == 3 && in(0x14, 0x17)) write(rm_);
      if (map_ == 3 && in(0x60, 0x63)) write(kRcx);
    } else if (in(0x80, 0x8f)) {
      branch();
    } else if (opcode_ == 0x0b || opcode_ == 0x1f) {
      result_.effect = opcode_ == 0x0b ? Effect::stop : Effect::padding;
    } else if (in(0x2c, 0x2d) || in(0x40, 0x50) || opcode_ == 0xaf || in(0xb6, 0xb8) ||
               in(0xbc, 0xbf) || opcode_ == 0xc5 || opcode_ == 0xd7) {
      write(reg_);
    } else if (in(0x90, 0x9f) || (opcode_ == 0x7e && !has_f3_)) {
      write_sized(rm_, opcode_ != 0x7e);
    } else if (in(0xc8, 0xcf)) {
      write(register_in_opcode());
    } else if (!in(0x0d, 0x2f) && !in(0x51, 0x7f) && !in(0xc2, 0xc6) && opcode_ < 0xd0) {
      // Not a vector operation or a hint, and too rare to tell apart.
      result_.written = reg_ == kNone ? kCallerSaved | 1 << 3 : 1 << kRax | 1 << kRdx;
      write(reg_);
      write(rm_);
    }
  }

  std::string_view code_;
  size_t size_ = 0;
  Operation result_;
  int rex_ = 0;
  int map_ = 0;
  int opcode_ = 0;
  int variant_ = 0;
  Register reg_ = kNone;
  Register rm_ = kNone;
  Register third_ = kNone;
  int64_t immediate_ = 0;
  bool is_short_ = false;
  bool has_f3_ = false;
  bool is_pc_relative_ = false;
  bool hides_address_ = false;
};

}  // namespace

std::optional<Operation> decode(std::string_view code, uint64_t address) {
  constexpr size_t kLongestInstruction = 15;
  return Decoder(code.substr(0, kLongestInstruction), address).run();
}

}  // namespace refprof::x86
