/* What the functions of every exported model share. */
#ifndef HARCORE_STATUS_H
#define HARCORE_STATUS_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C */

/* A class by its number. */
typedef uint16_t harcore_label;

/* For samples whose activity is not known. */
#define HARCORE_NO_LABEL ((harcore_label)0xFFFF)

/* A call that does not return HARCORE_OK has changed nothing. It is an int and not the enum,
   whose size differs from one compiler to the next. */
typedef int harcore_status;

enum {
  HARCORE_OK = 0,
  /* No model has been loaded into this memory, or it has had no window or row to score. */
  HARCORE_NOT_READY = 1,
  /* The bytes are not a whole, valid image, or not aligned to 8. */
  HARCORE_CORRUPT = 2,
  /* They come from a newer harcore. */
  HARCORE_TOO_NEW = 3,
  /* The state was saved by another model. */
  HARCORE_OTHER_MODEL = 4,
  /* The model needs code that this export left out, or lacks what the call needs: features to
     take samples, a unit_per_count to take counts, or a kNN to learn. */
  HARCORE_UNSUPPORTED = 5,
  /* The memory or the output buffer is too small. */
  HARCORE_NO_ROOM = 6,
  /* A value is NaN, infinite or too large. */
  HARCORE_BAD_INPUT = 7,
  /* The label is past the last class that there is room for. */
  HARCORE_BAD_LABEL = 8,
  /* The image's channels, units, rate, count scale or features are not the built-in model's. */
  HARCORE_OTHER_INPUT = 9,
  /* It gives one of the built-in model's class numbers to another class. */
  HARCORE_OTHER_CLASSES = 10,
  /* The application's harcore_write did not return 0. */
  HARCORE_WRITE_FAILED = 11
};

/* What a model takes. One that takes only rows of features has no channels. */
typedef struct harcore_info {
  uint32_t classes; /* Those that it was trained on. */
  uint32_t features;
  uint32_t channels;
  uint32_t window; /* This and the step are in samples. */
  uint32_t step;
  float rate_hz;               /* 0 if it is not known. */
  const float* unit_per_count; /* One for each channel, or NULL if it takes no counts. */
} harcore_info;

/* Stores one block of a saved state, `offset` bytes from its start, and returns 0. Blocks come in
   order, are aligned to 8, and all have HARCORE_BLOCK_BYTES. */
typedef int (*harcore_write)(void* context, size_t offset, const void* bytes, size_t size);
#define HARCORE_BLOCK_BYTES 32

/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
