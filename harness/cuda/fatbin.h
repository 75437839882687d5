/* Fatbins: the containers that hold a binary's device images. Everything here points into the caller's
 * bytes, which may be damaged or hostile and need no alignment. */
#pragma once

#include "cuda/span.h"
#include "cuda/target.h"

#define FATBIN_SECTION ".nv_fatbin"
#define FATBIN_RELOCATABLE_SECTION "__nv_relfatbin"

typedef enum { IMAGE_CUBIN, IMAGE_PTX, IMAGE_LTO, IMAGE_CONCAT, IMAGE_OTHER } ImageKind;
typedef enum { PACKING_NONE, PACKING_LZ4, PACKING_ZSTD } Packing;

typedef struct {
    ImageKind kind;
    Target target; /* that of LTO IR is in the PTX form */
    int isa;       /* of PTX: 87 for 8.7 */
    Span entry;    /* header and payload: what the image costs */
    Span payload;
    Packing packing;
    guint64 unpacked_size; /* as the header claims it */
    /* For a part of an IMAGE_CONCAT, whose payload it shares: where it lies in how many unpacked bytes. */
    guint64 concat_offset, concat_size;
} Image;

typedef struct {
    Span whole;
    Span entries;
} Fatbin;

gboolean fatbin_has_magic(Span bytes);

/* The fatbins of a section or file, as an array of Fatbin, with every entry checked. Damage is STATUS_INPUT.
 */
GArray *fatbin_list(Span section, GError **error);

/* Takes all up to the end of the first fatbin off `bytes`, wherever in them it lies. Empty if there is none.
 */
Span fatbin_find_next(Span *bytes);

/* Takes the first image off a copy of a listed fatbin's `entries`. FALSE when none is left. */
gboolean fatbin_next_image(Span *entries, Image *image);

/* The images that `nvcc --concat` packed as one IMAGE_CONCAT, as an array of Image, each with an equal share
 * of the entry. NULL if it is damaged. */
GArray *image_parts(const Image *concat);

/* The options for ptxas that a fatbin's entry holds; with no data if it has none. */
Span image_options(const Image *image);

gboolean fatbin_holds(const Fatbin *fatbin, Target target);

/* A fatbin with the images for `target` and nothing else. It is never longer than the original. */
GBytes *fatbin_slice(const Fatbin *fatbin, Target target);

/* The payload, unpacked. NULL if it is damaged or claims over 1 GiB. */
GBytes *image_unpack(const Image *image);
