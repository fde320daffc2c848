/* ---- Faces: the reader of what live/lipface.py writes. Every platform that we build for is little-endian. ---- */

enum { LW_LISTS = LIPWRIGHT_SHAPE_NUMBERS + 1 };

typedef struct {
    char magic[8];
    uint32_t version, checksum; /* the checksum is of all that follows it */
    uint32_t layout;
    lw_sizes sizes;
    uint32_t unused;
} lw_header;

struct lipwright_face {
    lw_sizes sizes;
    lw_face_arrays arrays;
    lw_product *product;
    const char **names;
    int firsts[LW_LISTS + 1]; /* where each list begins among the names */
};

const char *lipwright_error_text(int error) {
    switch (error) {
    case LIPWRIGHT_OK: return "There is no error.";
    case LIPWRIGHT_NOT_A_FACE: return "This is not a .lipface file. Write one with `lipwright embed`.";
    case LIPWRIGHT_DAMAGED: return "This .lipface file is damaged or cut short. Write it again with `lipwright embed`.";
    case LIPWRIGHT_NEWER: return "This .lipface file is from a newer Lipwright. Use the runtime that was written with it.";
    case LIPWRIGHT_OTHER_RELEASE:
        return "This .lipface file and this runtime are from different releases. Write both again with `lipwright embed`.";
    case LIPWRIGHT_NO_MEMORY: return "There is not enough memory. Give the voice a smaller capacity.";
    case LIPWRIGHT_OUT_OF_RANGE: return "A number is outside its range. lipwright.h gives the ranges.";
    case LIPWRIGHT_UNKNOWN_NAME: return "The face has no expression, setting or choice of that name. Check its spelling.";
    case LIPWRIGHT_BAD_SAMPLES: return "The samples are NaN or infinite in places. Check their encoding and their source.";
    case LIPWRIGHT_FULL: return "Too many expressions are waiting for their time. Set more once some have begun.";
    default: return "This is not one of Lipwright's errors.";
    }
}

static void *lw_fail(int *error, int cause) {
    if (error) *error = cause;
    return NULL;
}

/* The CRC-32 of zlib. */
static uint32_t lw_checksum(const uint8_t *bytes, size_t size) {
    uint32_t table[256], sum = UINT32_MAX;
    FOR(byte, 256) {
        table[byte] = byte;
        FOR(bit, 8) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0xedb88320u;
    }
    for (size_t at = 0; at < size; at++) sum = sum >> 8 ^ table[(sum ^ bytes[at]) & 255];
    return ~sum;
}

static int lw_read_header(const uint8_t *bytes, size_t size, lw_header *header) {
    if (!bytes || size < sizeof header->magic || memcmp(bytes, "LIPFACE", sizeof header->magic)) return LIPWRIGHT_NOT_A_FACE;
    if (size < sizeof *header || size > INT32_MAX / 2) return LIPWRIGHT_DAMAGED;
    memcpy(header, bytes, sizeof *header);
    if (header->version > LW_VERSION) return LIPWRIGHT_NEWER;
    size_t skipped = offsetof(lw_header, layout);
    if (!header->version || header->checksum != lw_checksum(bytes + skipped, size - skipped)) return LIPWRIGHT_DAMAGED;
    if (header->layout != LW_LAYOUT) return LIPWRIGHT_OTHER_RELEASE;
    return lw_sizes_fit(&header->sizes) ? LIPWRIGHT_OK : LIPWRIGHT_DAMAGED;
}

static double *lw_dial_in(const void *arrays, int offset) { return *(double *const *)((const char *)arrays + offset); }

static int lw_suits(const lw_dial *dial, double value) {
    return lw_is_within(value, dial->low, dial->high) && !(dial->is_whole && value != floor(value));
}

#define LW_EACH_DIAL(dial) for (const lw_dial *dial = lw_dials; dial < lw_dials + sizeof lw_dials / sizeof *dial; dial++)

/* The names must fill the rest of the file exactly, and the settings must be in their ranges. */
static int lw_read_rest(lipwright_face *face, const char *text, const char *end) {
    FOR(name, face->firsts[LW_LISTS]) {
        face->names[name] = text;
        while (text < end && *text) text++;
        if (text++ == end) return 0;
    }
    LW_EACH_DIAL(dial) if (dial->in_face >= 0 && !lw_suits(dial, *lw_dial_in(&face->arrays, dial->in_face))) return 0;
    return text == end;
}

lipwright_face *lipwright_face_create(const void *bytes, size_t size, int *error) {
    lw_header header;
    int cause = lw_read_header(bytes, size, &header);
    if (cause) return lw_fail(error, cause);

    lw_sizes has = header.sizes;
    lipwright_face draft = {.sizes = has, .product = lw_best_product()};
    int counts[LW_LISTS] = {has.controls, has.controls, has.controls,    has.shapes, has.shapes, has.shapes,
                            has.bones,    has.bones,    has.expressions, LW_VISEMES, 1,          has.controls,
                            has.words,    has.shapes};
    FOR(list, LW_LISTS) draft.firsts[list + 1] = draft.firsts[list] + counts[list];
    size_t content = size - sizeof header, pointers = LW_ROUNDED(draft.firsts[LW_LISTS] * sizeof(char *));
    int64_t tables = lw_place_face(&draft.arrays, &has, NULL);
    if (tables > (int64_t)content) return lw_fail(error, LIPWRIGHT_DAMAGED);

    lipwright_face *face = calloc(1, LW_ROUNDED(sizeof draft) + pointers + content);
    if (!face) return lw_fail(error, LIPWRIGHT_NO_MEMORY);
    *face = draft;
    face->names = (const char **)((char *)face + LW_ROUNDED(sizeof draft));
    char *copy = memcpy((char *)face->names + pointers, (const char *)bytes + sizeof header, content);
    lw_place_face(&face->arrays, &has, copy);
    if (!lw_read_rest(face, copy + tables, copy + content)) {
        free(face);
        return lw_fail(error, LIPWRIGHT_DAMAGED);
    }
    if (error) *error = LIPWRIGHT_OK;
    return face;
}

void lipwright_face_destroy(lipwright_face *face) { free(face); }

int lipwright_face_count(const lipwright_face *face, int list) {
    return face && list >= 0 && list < LW_LISTS ? face->firsts[list + 1] - face->firsts[list] : 0;
}

const char *lipwright_face_name(const lipwright_face *face, int list, int index) {
    return index >= 0 && index < lipwright_face_count(face, list) ? face->names[face->firsts[list] + index] : NULL;
}

const float *lipwright_face_bones(const lipwright_face *face) { return face->arrays.scene_rests; }
