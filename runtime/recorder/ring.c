// SPDX-License-Identifier: GPL-2.0-or-later
// Fills the ring's chunks, and hands each full one to the reader.
#include "ring.h"

#include "handshake.h"
#include "options.h"

enum { kBlockBytes = kMaxAccessesPerBlock * kRingAccessBytes };

struct Ring* ring;
Addr ring_limit;

/// The socket, or -1 when nobody listens.
static Int reader = -1;
static struct RingChunk* chunk;
static UInt free_chunks;
static Bool muted;
/// The records of `ring_define`: each is its kind, its length and its words.
static XArray* definitions;
static char discarded[kBlockBytes + 4096];

/// The process may be killed between any two stores, so their order matters.
static void keep_store_order(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

static Bool is_discarding(void) { return muted || reader < 0; }

static void save_cursor(void) {
  if (!is_discarding()) chunk->access_bytes = (UInt)(ring->cursor - (Addr)chunk->accesses);
  keep_store_order();
}

static void place_cursor(void) {
  keep_store_order();
  if (is_discarding()) {
    ring->cursor = (Addr)discarded;
    ring_limit = (Addr)discarded + sizeof discarded - kBlockBytes;
  } else {
    ring->cursor = (Addr)chunk->accesses + chunk->access_bytes;
    ring_limit = (Addr)chunk->accesses + sizeof chunk->accesses - kBlockBytes;
  }
}

static void hang_up(void) {
  if (reader >= 0) VG_(close)(reader);
  reader = -1;
}

static Bool take_free_chunk(void) {
  while (free_chunks == 0) {
    char answers[kRingChunkCount];
    const Int count = VG_(read)(reader, answers, sizeof answers);
    if (count == -VKI_EINTR) continue;
    if (count <= 0) return False;
    free_chunks = count;
  }
  --free_chunks;
  return True;
}

static void send_chunk(void) {
  // The next chunk is emptied first: the reader takes it as the open one once this one is sent.
  struct RingChunk* next = ring->chunks + (chunk - ring->chunks + 1) % kRingChunkCount;
  if (take_free_chunk()) {
    next->access_bytes = 0;
    next->control_bytes = 0;
    chunk = next;
    if (VG_(write_socket)(reader, "", 1) != 1) hang_up();
  } else {
    hang_up();
  }
  place_cursor();
}

void ring_reset(void) {
  hang_up();
  const ULong flags = ring != NULL ? ring->flags : 0;
  if (ring == NULL) {
    const SysRes mapping = VG_(am_mmap_anon_float_valgrind)(VG_PGROUNDUP(sizeof *ring));
    tl_assert(!sr_isError(mapping));
    ring = (struct Ring*)sr_Res(mapping);
    definitions = VG_(newXA)(VG_(malloc), "refprof.definitions", VG_(free), sizeof(ULong));
  } else {
    // Translations hold the cursor's address, so the ring never moves.
    const SysRes mapping =
        VG_(do_syscall)(__NR_mmap, (UWord)ring, sizeof *ring, VKI_PROT_READ | VKI_PROT_WRITE,
                        VKI_MAP_FIXED | VKI_MAP_PRIVATE | VKI_MAP_ANONYMOUS, (UWord)-1, 0, 0, 0);
    tl_assert(!sr_isError(mapping));
  }
  ring->flags = flags;
  place_cursor();
}

Bool ring_connect(Int meeting_socket) {
  const ULong flags = ring->flags;
  reader = handshake(meeting_socket, ring);
  ring->flags = flags;
  ring->address = (Addr)ring;
  chunk = ring->chunks;
  free_chunks = kRingChunkCount - 1;
  place_cursor();
  for (Word at = 0; at < VG_(sizeXA)(definitions);) {
    const ULong* record = VG_(indexXA)(definitions, at);
    ring_write((enum ControlKind)record[0], record + 2, (UInt)record[1]);
    at += 2 + (Word)record[1];
  }
  return reader >= 0;
}

void ring_make_room(void) {
  if (is_discarding()) {
    place_cursor();
  } else {
    save_cursor();
    send_chunk();
  }
}

void ring_mute(Bool mute) {
  save_cursor();
  muted = mute;
  place_cursor();
}

void ring_write(enum ControlKind kind, const ULong* words, UInt word_count) {
  if (reader < 0) return;
  const UInt size_bytes = (UInt)(sizeof(struct ControlHeader) + word_count * sizeof *words);
  save_cursor();
  if (chunk->control_bytes + size_bytes > sizeof chunk->controls) send_chunk();
  if (reader < 0) return;
  struct ControlHeader* header = (struct ControlHeader*)(chunk->controls + chunk->control_bytes);
  *header = (struct ControlHeader){.kind = (uint16_t)kind,
                                   .payload_words = (uint16_t)word_count,
                                   .position = chunk->access_bytes / kRingAccessBytes};
  ULong* payload = (ULong*)(header + 1);
  for (UInt i = 0; i < word_count; ++i) payload[i] = words[i];
  keep_store_order();
  chunk->control_bytes += size_bytes;
}

void ring_define(enum ControlKind kind, const ULong* words, UInt word_count) {
  ring_write(kind, words, word_count);
  if (!follow_children) return;
  const ULong header[] = {kind, word_count};
  for (UInt i = 0; i < COUNT_OF(header); ++i) VG_(addToXA)(definitions, &header[i]);
  for (UInt i = 0; i < word_count; ++i) VG_(addToXA)(definitions, &words[i]);
}
