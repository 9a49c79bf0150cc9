#include "base/stable_hashes.h"

static const uint64_t FARM_0 = 0xc3a5c85c97cb3127u, FARM_1 = 0xb492b66fbe98f273u, FARM_2 = 0x9ae16a3b2f90404fu;
static const uint64_t MURMUR = 0xc6a4a7935bd1e995u;

/* Up to eight bytes, little-endian. */
static inline uint64_t load(const char *data, size_t size) {
  uint64_t value = 0;
  copy_bytes(&value, data, size);
  return value;
}

static inline uint64_t word(const char *data, int index) { return load(data + 8 * index, 8); }
static inline uint64_t turn_right(uint64_t bits, int count) { return bits >> count | bits << (64 - count); }
static inline uint64_t turn_left(uint64_t bits, int count) { return turn_right(bits, 64 - count); }
static inline uint64_t fold(uint64_t bits) { return bits ^ bits >> 47; }

typedef struct {
  uint64_t first, second;
} Pair;

static uint64_t farm_merge(Pair pair, uint64_t factor) {
  return fold((pair.second ^ fold((pair.first ^ pair.second) * factor)) * factor) * factor;
}

static Pair farm_mix(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t offset) {
  return (Pair){turn_right(a + b, 43) + turn_right(c, 30) + d, a + turn_right(b + offset, 18) + c};
}

static uint64_t farm_hash_up_to_64(const char *start, size_t size) {
  if (size == 0) return FARM_2;
  const char *end = start + size;
  uint64_t factor = FARM_2 + 2 * size;
  if (size < 4) {
    uint64_t front = load(start, 1) + (load(start + size / 2, 1) << 8), back = size + (load(end - 1, 1) << 2);
    return fold(front * FARM_2 ^ back * FARM_0) * FARM_2;
  }
  if (size < 8) return farm_merge((Pair){size + (load(start, 4) << 3), load(end - 4, 4)}, factor);
  if (size <= 16) {
    uint64_t front = word(start, 0) + FARM_2, back = word(end, -1);
    return farm_merge((Pair){turn_right(back, 37) * factor + front, (turn_right(front, 25) + back) * factor}, factor);
  }
  uint64_t front = word(start, 0) * (size <= 32 ? FARM_1 : FARM_2);
  Pair outer = farm_mix(front, word(start, 1), word(end, -1) * factor, word(end, -2) * FARM_2, FARM_2);
  uint64_t hash = farm_merge(outer, factor);
  if (size <= 32) return hash;
  Pair inner = farm_mix(word(start, 2) * factor, word(start, 3), (outer.first + word(end, -4)) * factor,
                        (hash + word(end, -3)) * factor, front);
  return farm_merge(inner, factor);
}

static Pair farm_absorb_32(const char *data, uint64_t first_seed, uint64_t second_seed) {
  uint64_t one_word = first_seed + word(data, 0), three_words = one_word + word(data, 1) + word(data, 2);
  return (Pair){three_words + word(data, 3),
                turn_right(second_seed + one_word + word(data, 3), 21) + turn_right(three_words, 44) + one_word};
}

typedef struct {
  uint64_t x, y, z;
  Pair front, back;
} FarmState;

static inline FarmState farm_absorb_64(FarmState old, const char *block, uint64_t factor, uint64_t weight) {
  uint64_t x = turn_right(old.x + old.y + old.front.first + word(block, 1), 37) * factor ^ old.back.second * weight;
  uint64_t y = turn_right(old.y + old.front.second + word(block, 6), 42) * factor;
  uint64_t z = turn_right(old.z + old.back.first, 33) * factor;
  y += old.front.first * weight + word(block, 5);
  return (FarmState){z, y, x, farm_absorb_32(block, old.front.second * factor, x + old.back.first),
                     farm_absorb_32(block + 32, z + old.back.second, y + word(block, 2))};
}

uint64_t farm_hash(Slice bytes) {
  if (bytes.size <= 64) return farm_hash_up_to_64(bytes.data, bytes.size);
  const uint64_t seed = 81;
  FarmState state = {.x = seed * FARM_2 + word(bytes.data, 0), .y = seed * FARM_1 + 113};
  state.z = fold(state.y * FARM_2 + 113) * FARM_2;
  for (size_t done = 0; done + 64 < bytes.size; done += 64) state = farm_absorb_64(state, bytes.data + done, FARM_1, 1);

  uint64_t factor = FARM_1 + 2 * (state.z & 0xff);
  state.back.first += (bytes.size - 1) % 64;
  state.front.first += state.back.first;
  state.back.first += state.front.first;
  state = farm_absorb_64(state, bytes.data + bytes.size - 64, factor, 9);
  uint64_t firsts = farm_merge((Pair){state.front.first, state.back.first}, factor);
  uint64_t seconds = farm_merge((Pair){state.front.second, state.back.second}, factor);
  return farm_merge((Pair){firsts + fold(state.y) * FARM_0 + state.z, seconds + state.x}, factor);
}

static uint64_t murmur_absorb(uint64_t hash, uint64_t value) { return (hash ^ fold(value * MURMUR) * MURMUR) * MURMUR; }
static uint64_t murmur_finish(uint64_t hash) { return fold(fold(hash) * MURMUR); }

uint64_t hash_concatenate(uint64_t first, uint64_t second) {
  return murmur_finish(murmur_absorb(first ^ MURMUR, second));
}

uint64_t murmur_hash(Slice bytes) {
  uint64_t hash = 0xdecafcaffeu ^ bytes.size * MURMUR;
  size_t done = 0;
  for (; done + 8 <= bytes.size; done += 8) hash = murmur_absorb(hash, load(bytes.data + done, 8));
  if (done < bytes.size) hash = (hash ^ load(bytes.data + done, bytes.size - done)) * MURMUR;
  return murmur_finish(hash);
}

static inline void sip_rounds(uint64_t state[4], int count) {
  while (count--) {
    state[0] += state[1];
    state[2] += state[3];
    state[1] = turn_left(state[1], 13) ^ state[0];
    state[3] = turn_left(state[3], 16) ^ state[2];
    state[0] = turn_left(state[0], 32) + state[3];
    state[2] += state[1];
    state[1] = turn_left(state[1], 17) ^ state[2];
    state[3] = turn_left(state[3], 21) ^ state[0];
    state[2] = turn_left(state[2], 32);
  }
}

static void sip_absorb(uint64_t state[4], uint64_t value) {
  state[3] ^= value;
  sip_rounds(state, 2);
  state[0] ^= value;
}

uint64_t sip_hash(uint64_t key_low, uint64_t key_high, Slice bytes) {
  uint64_t state[4] = {key_low ^ 0x736f6d6570736575u, key_high ^ 0x646f72616e646f6du, key_low ^ 0x6c7967656e657261u,
                       key_high ^ 0x7465646279746573u};
  size_t done = 0;
  for (; done + 8 <= bytes.size; done += 8) sip_absorb(state, load(bytes.data + done, 8));
  sip_absorb(state, load(bytes.data + done, bytes.size - done) | (uint64_t)bytes.size << 56);
  state[2] ^= 0xff;
  sip_rounds(state, 4);
  return state[0] ^ state[1] ^ state[2] ^ state[3];
}
