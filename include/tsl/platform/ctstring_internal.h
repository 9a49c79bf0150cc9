/* TF_TString, the 24-byte element of a string tensor.
 *
 * These functions are compiled into clients, and strings pass between their copies and the library's. So the layout is
 * frozen, and a large string's block always comes from malloc.
 *
 * A function that cannot get memory leaves the string as it was, and returns NULL if it returns a pointer. */
#ifndef TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_
#define TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tfc supports only little-endian machines"
#endif
#define TF_TSTRING_LITTLE_ENDIAN 1
#define TF_le32toh(x) (x)

/* Every form begins with a size field that holds the length times four plus one of these. */
typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,  /* Owns bytes inside the struct. */
  TF_TSTR_LARGE = 1,  /* Owns bytes on the heap. */
  TF_TSTR_OFFSET = 2, /* Reads bytes that lie a fixed distance after the struct. */
  TF_TSTR_VIEW = 3,   /* Reads bytes anywhere. */
  TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

/* Keeps the bytes of views alive: each view calls ref when it is made and unref when it ends. */
struct TStringOwnerCApi;
typedef void (*tstring_owner_ref_t)(struct TStringOwnerCApi *self);
typedef bool (*tstring_owner_unref_t)(struct TStringOwnerCApi *self);
typedef struct TStringOwnerCApi {
  tstring_owner_ref_t ref;
  tstring_owner_unref_t unref;
  void *obj; /* For the owner's own use. */
} TStringOwnerCApi;

typedef struct TF_TString_Large {
  size_t size;
  size_t cap; /* The block has one byte more, for a NUL. */
  char *ptr;
} TF_TString_Large;

typedef struct TF_TString_Offset {
  uint32_t size;
  uint32_t offset; /* In bytes, from the start of the struct. */
  uint32_t count;
} TF_TString_Offset;

typedef struct TF_TString_View {
  size_t size;
  const char *ptr;
  TStringOwnerCApi *owner_ref; /* May be NULL. */
} TF_TString_View;

typedef struct TF_TString_Raw {
  uint8_t raw[24];
} TF_TString_Raw;

typedef union TF_TString_Union {
  TF_TString_Large large;
  TF_TString_Offset offset;
  TF_TString_View view;
  TF_TString_Raw raw;
} TF_TString_Union;

/* The size byte and the NUL take the other two. */
enum { TF_TString_SmallCapacity = sizeof(TF_TString_Union) - 2 };

typedef struct TF_TString_Small {
  uint8_t size;
  char str[TF_TString_SmallCapacity + 1];
} TF_TString_Small;

typedef struct TF_TString {
  union {
    TF_TString_Small smll;
    TF_TString_Large large;
    TF_TString_Offset offset;
    TF_TString_View view;
    TF_TString_Raw raw;
  } u;
} TF_TString;

static inline size_t TF_min(size_t a, size_t b) { return b < a ? b : a; }
static inline size_t TF_max(size_t a, size_t b) { return b > a ? b : a; }
static inline size_t TF_align16(size_t size) { return (size + 15) / 16 * 16; }
static inline uint32_t TF_swap32(uint32_t word) { return __builtin_bswap32(word); }

/* From a size field to a length, and back. */
static inline size_t TF_TString_ToActualSizeT(size_t field) { return field / 4; }
static inline size_t TF_TString_ToInternalSizeT(size_t size, TF_TString_Type type) { return size * 4 + (size_t)type; }

/* Makes raw memory an empty string. The other functions need an initialised one. */
static inline void TF_TString_Init(TF_TString *str) { memset(str, 0, sizeof *str); }

static inline TF_TString_Type TF_TString_GetType(const TF_TString *str) {
  return (TF_TString_Type)(str->u.raw.raw[0] & TF_TSTR_TYPE_MASK);
}

static inline size_t TF_TString_GetSize(const TF_TString *str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return TF_TString_ToActualSizeT(str->u.smll.size);
  if (type == TF_TSTR_OFFSET) return TF_TString_ToActualSizeT(str->u.offset.size);
  return TF_TString_ToActualSizeT(type == TF_TSTR_LARGE ? str->u.large.size : str->u.view.size);
}

/* The size that the string can reach without allocating; 0 if it does not own its bytes. */
static inline size_t TF_TString_GetCapacity(const TF_TString *str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return TF_TString_SmallCapacity;
  return type == TF_TSTR_LARGE ? str->u.large.cap : 0;
}

/* The bytes, valid until the string changes or moves. A NUL follows them only if the string owns them. */
static inline const char *TF_TString_GetDataPointer(const TF_TString *str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.str;
  if (type == TF_TSTR_OFFSET) return (const char *)str + str->u.offset.offset;
  return type == TF_TSTR_LARGE ? str->u.large.ptr : str->u.view.ptr;
}

/* Frees the string's block or releases its owner, and leaves it empty. A string with neither is not touched. */
static inline void TF_TString_Dealloc(TF_TString *str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_LARGE) {
    free(str->u.large.ptr);
  } else if (type == TF_TSTR_VIEW && str->u.view.owner_ref) {
    str->u.view.owner_ref->unref(str->u.view.owner_ref);
  } else {
    return;
  }
  TF_TString_Init(str);
}

/* Not part of the API. Makes str large, with its first `kept` bytes and room for at least `capacity` >= kept. */
static inline bool tfc_internal_tstring_reallocate(TF_TString *str, size_t kept, size_t capacity) {
  const bool was_large = TF_TString_GetType(str) == TF_TSTR_LARGE;
  size_t block_size;
  char *block;
  if (capacity > TF_TString_ToActualSizeT(SIZE_MAX)) return false;
  block_size = TF_align16(capacity + 1);
  block = (char *)(was_large ? realloc(str->u.large.ptr, block_size) : malloc(block_size));
  if (!block) return false;
  if (!was_large) {
    if (kept) memcpy(block, TF_TString_GetDataPointer(str), kept);
    TF_TString_Dealloc(str);
  }
  block[kept] = '\0';
  str->u.large.size = TF_TString_ToInternalSizeT(kept, TF_TSTR_LARGE);
  str->u.large.cap = block_size - 1;
  str->u.large.ptr = block;
  return true;
}

/* Makes the string own new_size bytes, small if they fit, and returns them. Added bytes are the caller's to fill. */
static inline char *TF_TString_ResizeUninitialized(TF_TString *str, size_t new_size) {
  const size_t size = TF_TString_GetSize(str);
  const size_t capacity = TF_TString_GetCapacity(str);
  const size_t kept = TF_min(size, new_size);

  if (new_size <= TF_TString_SmallCapacity) {
    if (TF_TString_GetType(str) != TF_TSTR_SMALL) {
      TF_TString inlined;
      TF_TString_Init(&inlined);
      if (kept) memcpy(inlined.u.smll.str, TF_TString_GetDataPointer(str), kept);
      TF_TString_Dealloc(str);
      *str = inlined;
    }
    str->u.smll.size = (uint8_t)TF_TString_ToInternalSizeT(new_size, TF_TSTR_SMALL);
    str->u.smll.str[new_size] = '\0';
    return str->u.smll.str;
  }

  if (new_size > capacity) {
    if (!tfc_internal_tstring_reallocate(str, kept, new_size)) return NULL;
  } else if (new_size < size && new_size < capacity / 2) {
    /* If the block cannot be halved, it still has room. */
    (void)tfc_internal_tstring_reallocate(str, kept, capacity / 2);
  }
  str->u.large.size = TF_TString_ToInternalSizeT(new_size, TF_TSTR_LARGE);
  str->u.large.ptr[new_size] = '\0';
  return str->u.large.ptr;
}

/* Like TF_TString_ResizeUninitialized, with added bytes set to fill. */
static inline char *TF_TString_Resize(TF_TString *str, size_t new_size, char fill) {
  const size_t size = TF_TString_GetSize(str);
  char *bytes = TF_TString_ResizeUninitialized(str, new_size);
  if (bytes && new_size > size) memset(bytes + size, fill, new_size - size);
  return bytes;
}

/* The bytes for writing. A string that does not own them takes a copy first. */
static inline char *TF_TString_GetMutableDataPointer(TF_TString *str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.str;
  if (type == TF_TSTR_LARGE) return str->u.large.ptr;
  return TF_TString_ResizeUninitialized(str, TF_TString_GetSize(str));
}

/* Makes room for capacity bytes and keeps the contents. A request that a small string could meet does nothing. */
static inline void TF_TString_Reserve(TF_TString *str, size_t capacity) {
  const size_t size = TF_TString_GetSize(str);
  if (capacity > TF_max(TF_TString_GetCapacity(str), TF_TString_SmallCapacity)) {
    (void)tfc_internal_tstring_reallocate(str, size, TF_max(capacity, size));
  }
}

/* Like TF_TString_Reserve, but growth at least doubles the capacity, so that repeated appends take linear time. */
static inline void TF_TString_ReserveAmortized(TF_TString *str, size_t capacity) {
  const size_t available = TF_TString_GetCapacity(str);
  if (capacity > available) TF_TString_Reserve(str, TF_max(capacity, 2 * available));
}

/* Makes dst a view of size bytes, holding a reference to their owner unless that is NULL. */
static inline void TF_TString_AssignViewWithOwner(TF_TString *dst, const char *src, size_t size,
                                                  TStringOwnerCApi *owner) {
  if (owner) owner->ref(owner); /* First, since dst may hold the only other reference. */
  TF_TString_Dealloc(dst);
  dst->u.view.size = TF_TString_ToInternalSizeT(size, TF_TSTR_VIEW);
  dst->u.view.ptr = src;
  dst->u.view.owner_ref = owner;
}

/* Makes dst a view of size bytes that stay the caller's and must outlive it. */
static inline void TF_TString_AssignView(TF_TString *dst, const char *src, size_t size) {
  TF_TString_AssignViewWithOwner(dst, src, size, NULL);
}

/* Makes dst own a copy of size bytes, which must lie outside it. */
static inline void TF_TString_Copy(TF_TString *dst, const char *src, size_t size) {
  char *bytes = TF_TString_ResizeUninitialized(dst, size);
  if (bytes && size) memcpy(bytes, src, size);
}

/* Adds size bytes, which must lie outside dst, to its end. */
static inline void TF_TString_AppendN(TF_TString *dst, const char *src, size_t size) {
  const size_t start = TF_TString_GetSize(dst);
  char *bytes;
  if (size == 0 || size > TF_TString_ToActualSizeT(SIZE_MAX) - start) return;
  TF_TString_ReserveAmortized(dst, start + size);
  bytes = TF_TString_ResizeUninitialized(dst, start + size);
  if (bytes) memcpy(bytes + start, src, size);
}

/* Adds the bytes of another string to the end of dst. */
static inline void TF_TString_Append(TF_TString *dst, const TF_TString *src) {
  TF_TString_AppendN(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
}

/* Gives dst the value of src without allocating. A large string or a view is left empty; an offset string, which is
 * tied to its address, becomes a view in dst. */
static inline void TF_TString_Move(TF_TString *dst, TF_TString *src) {
  const TF_TString_Type type = TF_TString_GetType(src);
  if (dst == src) return;
  if (type == TF_TSTR_OFFSET) {
    TF_TString_AssignView(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
    return;
  }
  TF_TString_Dealloc(dst);
  *dst = *src;
  if (type != TF_TSTR_SMALL) TF_TString_Init(src);
}

/* Gives dst the value of src: a copy of bytes that src owns, otherwise a view of them. */
static inline void TF_TString_Assign(TF_TString *dst, const TF_TString *src) {
  const TF_TString_Type type = TF_TString_GetType(src);
  const char *bytes = TF_TString_GetDataPointer(src);
  const size_t size = TF_TString_GetSize(src);
  TF_TString copy;
  if (dst == src) return;
  if (type == TF_TSTR_VIEW || type == TF_TSTR_OFFSET) {
    TF_TString_AssignViewWithOwner(dst, bytes, size, type == TF_TSTR_VIEW ? src->u.view.owner_ref : NULL);
    return;
  }
  TF_TString_Init(&copy);
  TF_TString_Copy(&copy, bytes, size);
  if (TF_TString_GetSize(&copy) == size) TF_TString_Move(dst, &copy);
}

#endif /* TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_ */
