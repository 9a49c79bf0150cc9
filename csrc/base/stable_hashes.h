/* The hashes whose values models depend on. Each gives exactly what TensorFlow's does. */
#pragma once
#include <stdint.h>

#include "base/slice.h"

/* FarmHash's Fingerprint64. */
uint64_t farm_hash(Slice bytes);

/* One hash from two, as TensorFlow's FingerprintCat64. */
uint64_t hash_concatenate(uint64_t first, uint64_t second);

/* MurmurHash64A with TensorFlow's seed. */
uint64_t murmur_hash(Slice bytes);

/* SipHash-2-4. */
uint64_t sip_hash(uint64_t key_low, uint64_t key_high, Slice bytes);
