/* What the functions of every exported model share. */
#ifndef HARCORE_STATUS_H
#define HARCORE_STATUS_H

#include <stdint.h>

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C */

/* A class by its number. */
typedef uint16_t harcore_label;

/* For samples whose activity is not known. */
#define HARCORE_NO_LABEL ((harcore_label)0xFFFF)

/* A call that does not return HARCORE_OK has changed nothing. */
typedef enum harcore_status {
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
  HARCORE_BAD_LABEL = 8
} harcore_status;

/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
