// SPDX-License-Identifier: GPL-2.0-or-later
// Emits VEX code that appends accesses to the ring, and watches calls, returns and stack switches.
#include "instrument.h"

#include <libvex_guest_amd64.h>

#include "allocator.h"
#include "mappings.h"
#include "options.h"
#include "regions.h"
#include "ring.h"
#include "stacks.h"
#include "x87.h"

#define REGISTER(name) ((Int)offsetof(VexGuestAMD64State, guest_##name))

enum { kCacheLineBits = 6 };
/// Offsets far beyond the real registers, each with room for the widest value.
enum { kFirstSinkOffset = 0x4000, kSinkBytes = 32, kSinkLimit = 0xffff - kSinkBytes };

typedef enum RingAccessKind Direction;

/// A superblock under construction.
typedef struct {
  IRSB* out;
  Addr start;
  /// For each original temporary: it is the stack pointer plus a constant.
  Bool* is_on_stack;
  IRExpr* cursor;
  UInt access_count;
  // Of the current instruction:
  Addr pc;
  Bool is_repeated;
  UInt operand_count;
} Block;

static UInt point_count;
/// The line that each operand of a `rep` instruction touched last.
static Addr repeated_lines[2];

static IRExpr* word(ULong value) { return IRExpr_Const(IRConst_U64(value)); }

/// Instrumented code must be flat: each operand is a constant or a temporary.
static IRExpr* bind(Block* block, IRExpr* value) {
  const IRTemp temporary = newIRTemp(block->out->tyenv, typeOfIRExpr(block->out->tyenv, value));
  addStmtToIRSB(block->out, IRStmt_WrTmp(temporary, value));
  return IRExpr_RdTmp(temporary);
}

static IRExpr* compute(Block* block, IROp operation, IRExpr* left, IRExpr* right) {
  return bind(block, IRExpr_Binop(operation, left, right));
}

static IRExpr* read_register(Block* block, Int offset) {
  return bind(block, IRExpr_Get(offset, Ity_I64));
}

static IRExpr* read_variable(Block* block, const void* variable) {
  return bind(block, IRExpr_Load(Iend_LE, Ity_I64, word((Addr)variable)));
}

static void store(Block* block, IRExpr* address, IRExpr* value) {
  addStmtToIRSB(block->out, IRStmt_Store(Iend_LE, address, value));
}

static IRDirty* call(Block* block, const HChar* name, void* function, IRExpr** arguments) {
  IRDirty* helper = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(function), arguments);
  addStmtToIRSB(block->out, IRStmt_Dirty(helper));
  return helper;
}

static Bool is_stack_relative(const Block* block, const IRExpr* value) {
  switch (value->tag) {
    case Iex_Get:
      return value->Iex.Get.offset == REGISTER(RSP);
    case Iex_RdTmp:
      return block->is_on_stack[value->Iex.RdTmp.tmp];
    case Iex_Binop:
      return (value->Iex.Binop.op == Iop_Add64 || value->Iex.Binop.op == Iop_Sub64) &&
             value->Iex.Binop.arg2->tag == Iex_Const &&
             is_stack_relative(block, value->Iex.Binop.arg1);
    default:
      return False;
  }
}

/// Whether it is movs, cmps, stos, lods or scas with a repeat prefix.
static Bool is_repeated_string_instruction(const UChar* code, UInt length) {
  Bool repeats = False;
  for (UInt i = 0; i + 1 < length; ++i) {
    const Bool is_repeat = code[i] == 0xf2 || code[i] == 0xf3;
    const Bool is_size_prefix = code[i] == 0x66 || code[i] == 0x67 || (code[i] & 0xf0) == 0x40;
    if (!is_repeat && !is_size_prefix) return False;
    repeats |= is_repeat;
  }
  return repeats && code[length - 1] >= 0xa4 && code[length - 1] <= 0xaf;
}

/// The condition under which a round of a `rep` instruction is recorded; NULL for always.
static IRExpr* enters_new_line(Block* block, IRExpr* address) {
  const Addr* last_line = &repeated_lines[block->operand_count % COUNT_OF(repeated_lines)];
  IRExpr* line = compute(block, Iop_Shr64, address, IRExpr_Const(IRConst_U8(kCacheLineBits)));
  // Each round after the first jumps back to the instruction, and so begins a superblock.
  IRExpr* is_new = block->pc == block->start
                       ? compute(block, Iop_CmpNE64, line, read_variable(block, last_line))
                       : NULL;
  store(block, word((Addr)last_line), line);
  return is_new;
}

/// `guard` is NULL for a record that is always made.
static void append(Block* block, IRExpr* address, IRExpr* guard) {
  ++block->access_count;
  store(block, block->cursor, IRExpr_Const(IRConst_U32(point_count++)));
  store(block, compute(block, Iop_Add64, block->cursor, word(sizeof(UInt))), address);
  IRExpr* step = word(kRingAccessBytes);
  if (guard != NULL) step = bind(block, IRExpr_ITE(guard, step, word(0)));
  block->cursor = compute(block, Iop_Add64, block->cursor, step);
  // The cursor is stored at once, because the next instruction may fault.
  store(block, word((Addr)&ring->cursor), block->cursor);
}

static void record(Block* block, Direction direction, IRExpr* address, Int size_bytes,
                   IRExpr* guard) {
  const Bool stack_relative = is_stack_relative(block, address);
  if (stack_relative && !keep_stack) return;
  if (block->is_repeated && !keep_stack) guard = enters_new_line(block, address);
  ++block->operand_count;
  RING_DEFINE(kControlAccessPoint, block->pc, size_bytes, direction, stack_relative);
  append(block, address, guard);
}

static IRExpr* shift(Block* block, IROp direction, IRExpr* value, UChar bits) {
  return compute(block, direction, value, IRExpr_Const(IRConst_U8(bits)));
}

/// Emits the test that `mappings_hold` makes.
static IRExpr* is_mapped(Block* block, IRExpr* value) {
  IRExpr* is_low = compute(block, Iop_CmpLT64U, value, word(1UL << kMappingAddressBits));
  IRExpr* address = bind(block, IRExpr_ITE(is_low, value, word(0)));
  IRExpr* span = shift(block, Iop_Shr64, address, kMappingSpanBits);
  IRExpr* row_place =
      compute(block, Iop_Add64, word((Addr)mappings_rows), shift(block, Iop_Shl64, span, 3));
  IRExpr* row = bind(block, IRExpr_Load(Iend_LE, Ity_I64, row_place));
  IRExpr* page = compute(block, Iop_And64, shift(block, Iop_Shr64, address, kMappingPageBits),
                         word(kMappingSpanPages - 1));
  IRExpr* mark_place = compute(block, Iop_Add64, compute(block, Iop_Add64, row, page),
                               word((Addr)mappings_empty_row));
  IRExpr* mark = bind(block, IRExpr_Load(Iend_LE, Ity_I8, mark_place));
  return compute(block, Iop_CmpNE64, bind(block, IRExpr_Unop(Iop_8Uto64, mark)), word(0));
}

static void record_value(Block* block, IRExpr* address, IRTemp loaded) {
  if (!keep_values || typeOfIRTemp(block->out->tyenv, loaded) != Ity_I64) return;
  if (block->is_repeated || is_stack_relative(block, address)) return;
  IRExpr* value = IRExpr_RdTmp(loaded);
  RING_DEFINE(kControlAccessPoint, block->pc, sizeof(Addr), kRingValue, False);
  append(block, value, is_mapped(block, value));
}

static Int size_of(const Block* block, const IRExpr* value) {
  return sizeofIRType(typeOfIRExpr(block->out->tyenv, value));
}

static void record_compare_and_swap(Block* block, const IRCAS* swap) {
  const Int size_bytes = size_of(block, swap->dataLo) * (swap->dataHi != NULL ? 2 : 1);
  // Valgrind makes `lock add` and its like a load, then a swap that loads again.
  if (keep_stack || block->operand_count == 0)
    record(block, kRingLoad, swap->addr, size_bytes, NULL);
  record(block, kRingStore, swap->addr, size_bytes, NULL);
}

static void record_helper(Block* block, const IRDirty* helper) {
  if (helper->mFx == Ifx_Read || helper->mFx == Ifx_Modify) {
    record(block, kRingLoad, helper->mAddr, helper->mSize, helper->guard);
  }
  if (helper->mFx == Ifx_Write || helper->mFx == Ifx_Modify) {
    record(block, kRingStore, helper->mAddr, helper->mSize, helper->guard);
  }
}

static void record_guarded_load(Block* block, const IRLoadG* load) {
  IRType widened;
  IRType loaded;
  typeOfIRLoadGOp(load->cvt, &widened, &loaded);
  record(block, kRingLoad, load->addr, sizeofIRType(loaded), load->guard);
}

static void modifies_cursor(IRDirty* helper) {
  helper->mFx = Ifx_Modify;
  helper->mAddr = word((Addr)&ring->cursor);
  helper->mSize = sizeof ring->cursor;
}

static void observe_stack_pointer(Block* block, IRExpr* value) {
  if (is_stack_relative(block, value) || size_of(block, value) != sizeof(Addr)) return;
  if (value->tag == Iex_RdTmp) block->is_on_stack[value->Iex.RdTmp.tmp] = True;
  IRExpr* depth = compute(block, Iop_Sub64, value, read_variable(block, &stacks_lowest_pointer));
  IRExpr* has_left =
      compute(block, Iop_CmpLE64U, read_variable(block, &stacks_pointer_count), depth);
  IRDirty* helper = call(block, "stacks_on_move", stacks_on_move, mkIRExprVec_1(value));
  helper->guard = has_left;
  modifies_cursor(helper);
  block->cursor = read_variable(block, &ring->cursor);
}

/// `guard` is NULL for an instruction that always computes differently.
static void flag_different_results(Block* block, IRExpr* guard) {
  IRExpr* flag = word(kRingComputedDifferently);
  if (guard != NULL) flag = bind(block, IRExpr_ITE(guard, flag, word(0)));
  store(block, word((Addr)&ring->flags),
        compute(block, Iop_Or64, read_variable(block, &ring->flags), flag));
}

/// SSE arithmetic under Valgrind rounds to nearest, keeps denormals and never traps. The modes of
/// the x87 unit matter only to its own arithmetic, which is flagged anyway.
static void observe_sse_mode(Block* block, Int offset, IRExpr* value) {
  if (offset == REGISTER(SSEROUND)) {
    flag_different_results(block, compute(block, Iop_CmpNE64, value, word(Irrm_NEAREST)));
  } else if (offset == REGISTER(EMNOTE)) {
    const VexEmNote ignored_modes[] = {EmWarn_X86_sseExns, EmWarn_X86_fz, EmWarn_X86_daz};
    for (UInt i = 0; i < COUNT_OF(ignored_modes); ++i) {
      IRExpr* mode = IRExpr_Const(IRConst_U32(ignored_modes[i]));
      flag_different_results(block, compute(block, Iop_CmpEQ32, value, mode));
    }
  }
}

static void observe_x87_load(Block* block, const IRDirty* helper) {
  if (helper->mFx != Ifx_Read || helper->mSize != kX87NumberBytes) return;
  call(block, "x87_on_load", x87_on_load, mkIRExprVec_1(helper->mAddr));
}

static void observe(Block* block, const IRStmt* statement) {
  switch (statement->tag) {
    case Ist_IMark:
      block->pc = statement->Ist.IMark.addr;
      block->is_repeated =
          is_repeated_string_instruction((const UChar*)block->pc, statement->Ist.IMark.len);
      block->operand_count = 0;
      if (x87_needs_80_bits((const UChar*)block->pc, statement->Ist.IMark.len)) {
        flag_different_results(block, NULL);
      }
      break;
    case Ist_WrTmp: {
      const IRExpr* value = statement->Ist.WrTmp.data;
      block->is_on_stack[statement->Ist.WrTmp.tmp] = is_stack_relative(block, value);
      if (value->tag == Iex_Load) {
        record(block, kRingLoad, value->Iex.Load.addr, size_of(block, value), NULL);
        record_value(block, value->Iex.Load.addr, statement->Ist.WrTmp.tmp);
      }
      break;
    }
    case Ist_Put:
      if (statement->Ist.Put.offset == REGISTER(RSP)) {
        observe_stack_pointer(block, statement->Ist.Put.data);
      }
      observe_sse_mode(block, statement->Ist.Put.offset, statement->Ist.Put.data);
      break;
    case Ist_Store:
      record(block, kRingStore, statement->Ist.Store.addr,
             size_of(block, statement->Ist.Store.data), NULL);
      break;
    case Ist_StoreG: {
      const IRStoreG* guarded = statement->Ist.StoreG.details;
      record(block, kRingStore, guarded->addr, size_of(block, guarded->data), guarded->guard);
      break;
    }
    case Ist_LoadG:
      record_guarded_load(block, statement->Ist.LoadG.details);
      break;
    case Ist_CAS:
      record_compare_and_swap(block, statement->Ist.CAS.details);
      break;
    case Ist_Dirty:
      record_helper(block, statement->Ist.Dirty.details);
      observe_x87_load(block, statement->Ist.Dirty.details);
      break;
    default:
      break;
  }
}

/// Calls are not chased, so a function begins a superblock, where all registers are up to date.
static void add_allocator_entry(Block* block) {
  const AllocatorFunction* function = allocator_function_at(block->start);
  if (function == NULL) return;
  addStmtToIRSB(block->out, IRStmt_Put(REGISTER(RIP), word(block->start)));
  call(block, "allocator_on_entry", allocator_on_entry,
       mkIRExprVec_6(word((Addr)function), read_register(block, REGISTER(RSP)),
                     read_register(block, REGISTER(RDI)), read_register(block, REGISTER(RSI)),
                     read_register(block, REGISTER(RDX)), read_register(block, REGISTER(RCX))));
}

static void add_region_entry(Block* block) {
  const UWord roles = regions_roles_at(block->start);
  if (roles == 0) return;
  call(block, "regions_on_entry", regions_on_entry,
       mkIRExprVec_2(word(roles), read_register(block, REGISTER(RSP))));
}

static void add_return_checks(Block* block) {
  IRExpr* stack_pointer = read_register(block, REGISTER(RSP));
  IRExpr* leaves_call = compute(
      block, Iop_CmpLT64U, read_variable(block, &allocator_watched_stack_pointer), stack_pointer);
  IRExpr** arguments =
      mkIRExprVec_3(stack_pointer, block->out->next, read_register(block, REGISTER(RAX)));
  call(block, "allocator_on_return", allocator_on_return, arguments)->guard = leaves_call;
  if (region_functions[kInside] == NULL) return;
  IRExpr* leaves_region = compute(
      block, Iop_CmpLT64U, read_variable(block, &regions_watched_stack_pointer), stack_pointer);
  call(block, "regions_on_return", regions_on_return, mkIRExprVec_0())->guard = leaves_region;
}

/// Returns the index of the statement that calls for room.
static Int add_room_check(Block* block) {
  IRExpr* limit = read_variable(block, &ring_limit);
  IRExpr* is_full = compute(block, Iop_CmpLT64U, limit, read_variable(block, &ring->cursor));
  IRDirty* helper = call(block, "ring_make_room", ring_make_room, mkIRExprVec_0());
  helper->guard = is_full;
  modifies_cursor(helper);
  return block->out->stmts_used - 1;
}

IRSB* __real_do_iropt_BB(IRSB* block, UWord, UWord, UWord, UWord, UWord);

/// Valgrind's optimiser runs before the tool, and removes a load whose result is unused. So each
/// result goes to a register of its own, a sink, until `instrument_block` has seen the load.
IRSB* __wrap_do_iropt_BB(IRSB* block, UWord a, UWord b, UWord c, UWord d, UWord e) {
  Int offset = kFirstSinkOffset;
  for (Int i = 0, count = block->stmts_used; i < count && offset < kSinkLimit; ++i) {
    const IRStmt* statement = block->stmts[i];
    if (statement->tag != Ist_WrTmp || statement->Ist.WrTmp.data->tag != Iex_Load) continue;
    addStmtToIRSB(block, IRStmt_Put(offset, IRExpr_RdTmp(statement->Ist.WrTmp.tmp)));
    offset += kSinkBytes;
  }
  return __real_do_iropt_BB(block, a, b, c, d, e);
}

static Bool is_sink(const IRStmt* statement) {
  return statement->tag == Ist_Put && statement->Ist.Put.offset >= kFirstSinkOffset;
}

IRSB* instrument_block(const IRSB* original, Addr start) {
  Block block = {
      .out = deepCopyIRSBExceptStmts(original),
      .start = start,
      .is_on_stack = VG_(calloc)("refprof.block", original->tyenv->types_used + 1, sizeof(Bool))};
  // The statements before the first instruction are Valgrind's check for self-modifying code.
  Int i = 0;
  for (; i < original->stmts_used && original->stmts[i]->tag != Ist_IMark; ++i) {
    addStmtToIRSB(block.out, original->stmts[i]);
  }
  add_region_entry(&block);
  add_allocator_entry(&block);
  const Int room_check = add_room_check(&block);
  block.cursor = read_variable(&block, &ring->cursor);
  for (; i < original->stmts_used; ++i) {
    if (is_sink(original->stmts[i])) continue;
    // The record follows the access, so that one that faults and is retried counts once.
    addStmtToIRSB(block.out, original->stmts[i]);
    observe(&block, original->stmts[i]);
  }
  tl_assert(block.access_count <= kMaxAccessesPerBlock);
  if (block.access_count == 0) block.out->stmts[room_check] = IRStmt_NoOp();
  if (original->jumpkind == Ijk_Ret) add_return_checks(&block);
  VG_(free)(block.is_on_stack);
  return block.out;
}
