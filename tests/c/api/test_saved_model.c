/* Loading, running and deleting the example's model, from a copy that is then damaged in many ways. */
#include <sys/stat.h>

#include "digits.h"

enum { CLASSES = 10, LARGEST_FILE = 1 << 16, DAMAGED_PLACES = 200 };

typedef struct {
  const char *name;
  size_t size;
  char bytes[LARGEST_FILE];
} ModelFile;

static ModelFile files[3];
static float expected[CLASSES];

static void write_file(const ModelFile *file, size_t size) {
  FILE *stream = fopen(file->name, "wb");
  CHECK(stream && fwrite(file->bytes, 1, size, stream) == size && fclose(stream) == 0);
}

static void copy_from_example(ModelFile *file, const char *name) {
  FILE *stream = fopen(example_file(name), "rb");
  CHECK(stream, "%s", name);
  file->name = name;
  file->size = fread(file->bytes, 1, LARGEST_FILE, stream);
  CHECK(feof(stream) && fclose(stream) == 0);
  write_file(file, file->size);
}

static void test_intact_model_gives_probabilities(void) {
  TF_Tensor *probabilities;
  float sum = 0;
  CHECK(classify(".", &probabilities) == TF_OK && TF_TensorByteSize(probabilities) == sizeof expected);
  memcpy(expected, TF_TensorData(probabilities), sizeof expected);
  TF_DeleteTensor(probabilities);
  for (int i = 0; i < CLASSES; i++) sum += expected[i];
  CHECK(fabsf(sum - 1) < 1e-5f);
}

/* Without checksums, a damaged file may describe another valid model. */
static void test_flipped_bits(ModelFile *file, bool has_checksums) {
  int failures = 0;
  for (int i = 0; i < DAMAGED_PLACES; i++) {
    char *byte = &file->bytes[random_between(0, file->size - 1)], bit = (char)(1 << i % 8);
    TF_Tensor *probabilities;
    *byte ^= bit;
    write_file(file, file->size);
    *byte ^= bit;
    TF_Code code = classify(".", &probabilities);
    failures += code != TF_OK;
    if (has_checksums) {
      CHECK(code == TF_OK ? memcmp(TF_TensorData(probabilities), expected, sizeof expected) == 0
                          : code == TF_DATA_LOSS);
    }
    TF_DeleteTensor(probabilities);
  }
  CHECK(failures > 0, "%s", file->name);
  write_file(file, file->size);
}

static uint32_t masked_crc32c(const char *bytes, size_t size) {
  uint32_t crc = ~0u;
  for (size_t bit = 0; bit < 8 * size; bit++) {
    crc = crc >> 1 ^ ((crc ^ (uint8_t)bytes[bit / 8] >> bit % 8) & 1 ? 0x82f63b78u : 0);
  }
  return (~crc >> 15 | ~crc << 17) + 0xa282ead8u;
}

/* The checksum would otherwise keep all damage from the code that reads the index's rows. */
static void test_flipped_bits_under_a_valid_checksum(const ModelFile *index) {
  static ModelFile copy;
  size_t covered = 0;
  for (uint32_t stored = 0; stored != masked_crc32c(index->bytes, covered);) {
    CHECK(++covered < index->size);
    memcpy(&stored, index->bytes + covered, sizeof stored);
  }
  for (size_t position = 0; position < covered; position += 2) {
    TF_Tensor *probabilities;
    copy = *index;
    copy.bytes[position] ^= (char)(1 << random_between(0, 7));
    memcpy(copy.bytes + covered, &(uint32_t){masked_crc32c(copy.bytes, covered)}, sizeof(uint32_t));
    write_file(&copy, copy.size);
    classify(".", &probabilities);
    TF_DeleteTensor(probabilities);
  }
  write_file(index, index->size);
}

static void test_cut_short_or_missing(const ModelFile *file) {
  TF_Tensor *probabilities;
  for (size_t size = 0; size < file->size / 2; size = 2 * size + 1) {
    write_file(file, size);
    TF_Code code = classify(".", &probabilities);
    CHECK(code == TF_OUT_OF_RANGE || code == TF_DATA_LOSS, "%s of %zu bytes: %d", file->name, size, code);
  }
  CHECK(remove(file->name) == 0 && classify(".", &probabilities) != TF_OK);
  write_file(file, file->size);
}

int main(void) {
  CHECK(mkdir("variables", 0700) == 0);
  copy_from_example(&files[0], "saved_model.pb");
  copy_from_example(&files[1], "variables/variables.index");
  copy_from_example(&files[2], "variables/variables.data-00000-of-00001");
  test_intact_model_gives_probabilities();
  test_flipped_bits_under_a_valid_checksum(&files[1]);
  for (size_t i = 0; i < COUNT(files); i++) {
    test_flipped_bits(&files[i], i > 0);
    test_cut_short_or_missing(&files[i]);
  }
}
