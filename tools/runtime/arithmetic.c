/* ---- What the generated code is made of: NumPy's functions of single values. ---- */

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define FOR(index, count) for (int index = 0; index < (count); index++)
#define LW_ROUNDED(bytes) (((bytes) + 15) / 16 * 16)
#define LW_ARRAYS \
    const lw_voice_arrays *voice, const lw_face_arrays *face, const lw_sizes *sizes, lw_product *product, char *restrict work

#ifdef __clang__
#define LW_SELDOM static __attribute__((cold, minsize, noinline))
#define LW_OFTEN static __attribute__((noinline))
#define LW_ANY_ORDER _Pragma("clang fp reassociate(on)") /* so that a sum can be split over a vector's lanes */
#define LW_EACH(index, count) _Pragma("clang loop unroll(full)") FOR(index, count)
#else
#define LW_EACH FOR
#define LW_SELDOM static
#define LW_OFTEN static
#define LW_ANY_ORDER
#endif

#define LW_FUNCTIONS(T, lowest, highest)                                                                             \
    static inline T lw_where_##T(int chosen, T a, T b) { return chosen ? a : b; }                                    \
    static inline T lw_minimum_##T(T a, T b) { return b < a ? b : a; }                                               \
    static inline T lw_maximum_##T(T a, T b) { return b > a ? b : a; }                                               \
    static inline T lw_add_##T(T a, T b) { LW_ANY_ORDER return a + b; }                                              \
    static inline T lw_multiply_##T(T a, T b) { return a * b; }                                                      \
    static inline T lw_absolute_##T(T a) { return a < 0 ? -a : a; }                                                  \
    static inline T lw_square_##T(T a) { return a * a; }                                                             \
    static inline T lw_sign_##T(T a) { return (a > 0) - (a < 0); }                                                   \
    static const T lw_minimum_##T##_START = highest, lw_maximum_##T##_START = lowest, lw_add_##T##_START = 0,        \
                   lw_multiply_##T##_START = 1;

LW_FUNCTIONS(uint8_t, 0, UINT8_MAX)
LW_FUNCTIONS(int32_t, INT32_MIN, INT32_MAX)
LW_FUNCTIONS(int64_t, INT64_MIN, INT64_MAX)
LW_FUNCTIONS(float, -FLT_MAX, FLT_MAX)
LW_FUNCTIONS(double, -DBL_MAX, DBL_MAX)

/* Python rounds a quotient down, where C rounds it towards 0. The divisor is above 0. */
static inline int64_t lw_floor_divide_int64_t(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t lw_remainder_int64_t(int64_t a, int64_t b) { return a % b + (a % b < 0) * b; }
static inline double lw_floor_divide_double(double a, double b) { return floor(a / b); }
static inline double lw_remainder_double(double a, double b) { return a - floor(a / b) * b; }

static inline double lw_rint_double(double a) {
    double up = floor(a + 0.5);
    return up - a == 0.5 ? 2 * floor(up / 2) : up;
}
static inline float lw_rint_float(float a) { return (float)lw_rint_double(a); }

static inline int lw_inside(int64_t place, int count) { return (uint64_t)place < (uint64_t)count ? (int)place : 0; }

/* The nearest whole number, for values under 2^22. Unlike a call, this is vectorised on every processor. */
static inline float lw_nearest(float value) {
#if defined(__FAST_MATH__) || FLT_EVAL_METHOD != 0
    return floorf(value + 0.5f);
#else
    return value + 12582912.0f - 12582912.0f;
#endif
}

/* By its bits, since the compiler is told that arithmetic meets no NaN, and may then drop a comparison. */
static int lw_is_finite(double value) {
    volatile union { double value; uint64_t bits; } number = {value};
    return (number.bits >> 52 & 0x7ff) != 0x7ff;
}

static int lw_is_within(double value, double low, double high) {
    return lw_is_finite(value) && value >= low && value <= high;
}

/* The next array in a stretch of memory. With no memory, it only counts. */
static void *lw_place(char *memory, int64_t *used, int64_t bytes) {
    void *place = memory ? memory + *used : NULL;
    *used += LW_ROUNDED(bytes);
    return place;
}

/* A setting. The last two fields say where its pointer is among a face's arrays (or -1), and among a voice's. */
typedef struct {
    const char *name, *choices;
    double low, high;
    int is_whole, can_change;
    int in_face, in_voice;
} lw_dial;
