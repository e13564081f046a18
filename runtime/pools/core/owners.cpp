// The hash table of a thread's owners.
#include "pools/core/owners.h"

#include <span>
#include <utility>

#include "pools/core/pages.h"

namespace refprof::pools {

void OwnerTable::add(Owner& owner) {
  if (++count_ > bucket_count() / 2) grow();
  link(owner);
}

void OwnerTable::link(Owner& owner) {
  owner.next_in_bucket = std::exchange(bucket(owner.pool, owner.key), &owner);
}

void OwnerTable::remove(const Owner& owner) {
  Owner** place = &bucket(owner.pool, owner.key);
  while (*place != &owner) place = &(*place)->next_in_bucket;
  *place = owner.next_in_bucket;
  --count_;
}

void OwnerTable::grow() {
  const std::span<Owner*> old(buckets(), bucket_count());
  auto* larger = static_cast<Owner**>(map_pages(2 * old.size_bytes()));
  if (larger == nullptr) return;
  grown_ = larger;
  ++doublings_;
  for (Owner* owner : old) {
    while (owner != nullptr) link(*std::exchange(owner, owner->next_in_bucket));
  }
  if (old.data() != first_.data()) unmap_pages(old.data(), old.size_bytes());
}

void OwnerTable::release_memory() {
  if (grown_ != nullptr) unmap_pages(grown_, std::span(grown_, bucket_count()).size_bytes());
}

}  // namespace refprof::pools
