/* ---- A row of bytes times a matrix of 7-bit weights, which is most of the runtime's work. ----
 *
 * The matrix is stored in tiles of 16 outputs by 4 inputs, each output's four weights together. Both counts are
 * multiples of 16, and `totals` holds the sum of each output's weights. Every version gives exactly the same sums.
 * Define LIPWRIGHT_BASELINE to use only what the oldest processors have.
 */

typedef void lw_product(int32_t *sums, const uint8_t *row, const int8_t *tiles, const int32_t *totals, int inputs,
                        int outputs);
#define LW_PRODUCT(name) \
    static void name(int32_t *sums, const uint8_t *row, const int8_t *tiles, const int32_t *totals, int inputs, int outputs)

static inline int32_t lw_four_bytes(const uint8_t *bytes) {
    int32_t four;
    memcpy(&four, bytes, sizeof four);
    return four;
}

LW_PRODUCT(lw_product_plain) {
    for (int first = 0; first < outputs; first += 16) {
        int32_t lanes[64] = {0};
        for (int input = 0; input < inputs; input += 4, tiles += 64) FOR(j, 16) LW_EACH(k, 4)
            lanes[4 * j + k] += row[input + k] * tiles[4 * j + k];
        FOR(j, 16) sums[first + j] = lanes[4 * j] + lanes[4 * j + 1] + lanes[4 * j + 2] + lanes[4 * j + 3];
    }
}

#if defined(__ARM_NEON)
#include <arm_neon.h>

/* Arm multiplies signed bytes, so 128 is taken from each input, and its part is added to the sums at the end. */
static inline int8x16_t lw_signed_four(const uint8_t *bytes) {
    return vreinterpretq_s8_s32(vdupq_n_s32(lw_four_bytes(bytes) ^ (int32_t)0x80808080));
}

LW_PRODUCT(lw_product_neon) {
    for (int first = 0; first < outputs; first += 16) {
        int32x4_t wide[8];
        LW_EACH(j, 8) wide[j] = vdupq_n_s32(0);
        for (int input = 0; input < inputs; input += 16, tiles += 256) {
            int8x16_t fours[4];
            LW_EACH(k, 4) fours[k] = lw_signed_four(row + input + 4 * k);
            LW_EACH(j, 4) {
                int16x8_t low = vdupq_n_s16(0), high = low;
                LW_EACH(k, 4) {
                    int8x16_t weights = vld1q_s8(tiles + 64 * k + 16 * j);
                    low = vmlal_s8(low, vget_low_s8(weights), vget_low_s8(fours[k]));
                    high = vmlal_s8(high, vget_high_s8(weights), vget_high_s8(fours[k]));
                }
                wide[2 * j] = vpadalq_s16(wide[2 * j], low);
                wide[2 * j + 1] = vpadalq_s16(wide[2 * j + 1], high);
            }
        }
        LW_EACH(j, 8) {
            int32x2_t pair = vpadd_s32(vget_low_s32(wide[j]), vget_high_s32(wide[j]));
            vst1_s32(sums + first + 2 * j, vmla_n_s32(pair, vld1_s32(totals + first + 2 * j), 128));
        }
    }
}

#if defined(__aarch64__) && !defined(LIPWRIGHT_BASELINE) && \
    (defined(__ARM_FEATURE_DOTPROD) || (__clang_major__ >= 17 && (defined(__linux__) || defined(_WIN32))))
#ifndef __ARM_FEATURE_DOTPROD
__attribute__((target("dotprod")))
#endif
LW_PRODUCT(lw_product_dot) {
    for (int first = 0; first < outputs; first += 16) {
        int32x4_t even[4], odd[4];
        LW_EACH(j, 4) even[j] = vshlq_n_s32(vld1q_s32(totals + first + 4 * j), 7), odd[j] = vdupq_n_s32(0);
        for (int input = 0; input < inputs; input += 16, tiles += 256) {
            int8x16_t values = vreinterpretq_s8_u8(veorq_u8(vld1q_u8(row + input), vdupq_n_u8(128)));
            LW_EACH(j, 4) even[j] = vdotq_laneq_s32(even[j], vld1q_s8(tiles + 16 * j), values, 0);
            LW_EACH(j, 4) odd[j] = vdotq_laneq_s32(odd[j], vld1q_s8(tiles + 64 + 16 * j), values, 1);
            LW_EACH(j, 4) even[j] = vdotq_laneq_s32(even[j], vld1q_s8(tiles + 128 + 16 * j), values, 2);
            LW_EACH(j, 4) odd[j] = vdotq_laneq_s32(odd[j], vld1q_s8(tiles + 192 + 16 * j), values, 3);
        }
        LW_EACH(j, 4) vst1q_s32(sums + first + 4 * j, vaddq_s32(even[j], odd[j]));
    }
}

#if defined(__ARM_FEATURE_DOTPROD)
#define LW_HAS_DOT 1
#elif defined(_WIN32)
__declspec(dllimport) int IsProcessorFeaturePresent(unsigned long feature);
#define LW_HAS_DOT IsProcessorFeaturePresent(43) /* PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE */
#else
unsigned long getauxval(unsigned long type);
#define LW_HAS_DOT (getauxval(16) >> 20 & 1) /* AT_HWCAP, HWCAP_ASIMDDP */
#endif
static lw_product *lw_best_product(void) { return LW_HAS_DOT ? lw_product_dot : lw_product_neon; }
#else
static lw_product *lw_best_product(void) { return lw_product_neon; }
#endif

#elif defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>
#include <immintrin.h>

__attribute__((target("ssse3"))) LW_PRODUCT(lw_product_ssse3) {
    for (int first = 0; first < outputs; first += 16) {
        __m128i wide[4];
        LW_EACH(j, 4) wide[j] = _mm_setzero_si128();
        for (int input = 0; input < inputs; input += 4, tiles += 64) {
            __m128i four = _mm_set1_epi32(lw_four_bytes(row + input));
            LW_EACH(j, 4) {
                __m128i pairs = _mm_maddubs_epi16(four, _mm_load_si128((const __m128i *)tiles + j));
                wide[j] = _mm_add_epi32(wide[j], _mm_madd_epi16(pairs, _mm_set1_epi16(1)));
            }
        }
        LW_EACH(j, 4) _mm_storeu_si128((__m128i *)(sums + first) + j, wide[j]);
    }
}

__attribute__((target("avx2"))) LW_PRODUCT(lw_product_avx2) {
    for (int first = 0; first < outputs; first += 16) {
        __m256i wide[2];
        LW_EACH(j, 2) wide[j] = _mm256_setzero_si256();
        for (int input = 0; input < inputs; input += 4, tiles += 64) {
            __m256i four = _mm256_set1_epi32(lw_four_bytes(row + input));
            LW_EACH(j, 2) {
                __m256i pairs = _mm256_maddubs_epi16(four, _mm256_load_si256((const __m256i *)tiles + j));
                wide[j] = _mm256_add_epi32(wide[j], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
        }
        LW_EACH(j, 2) _mm256_storeu_si256((__m256i *)(sums + first) + j, wide[j]);
    }
}

static lw_product *lw_best_product(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_SSSE3)) return lw_product_plain;
#ifndef LIPWRIGHT_BASELINE
    if (c & bit_OSXSAVE) {
        __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
        int saves_wide_registers = (a & 6) == 6;
        if (saves_wide_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2)) return lw_product_avx2;
    }
#endif
    return lw_product_ssse3;
}

#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>

LW_PRODUCT(lw_product_wasm) {
    for (int first = 0; first < outputs; first += 16) {
        v128_t wide[8];
        LW_EACH(j, 8) wide[j] = wasm_i32x4_splat(0);
        for (int input = 0; input < inputs; input += 16, tiles += 256) {
            v128_t fours[4]; /* signed, so less 128, which the totals make up for */
            LW_EACH(k, 4) fours[k] = wasm_v128_xor(wasm_v128_load32_splat(row + input + 4 * k), wasm_i8x16_splat(-128));
            LW_EACH(j, 4) {
                v128_t low = wasm_i16x8_splat(0), high = low;
                LW_EACH(k, 4) {
                    v128_t weights = wasm_v128_load(tiles + 64 * k + 16 * j);
                    low = wasm_i16x8_add(low, wasm_i16x8_extmul_low_i8x16(weights, fours[k]));
                    high = wasm_i16x8_add(high, wasm_i16x8_extmul_high_i8x16(weights, fours[k]));
                }
                wide[2 * j] = wasm_i32x4_add(wide[2 * j], wasm_i32x4_extadd_pairwise_i16x8(low));
                wide[2 * j + 1] = wasm_i32x4_add(wide[2 * j + 1], wasm_i32x4_extadd_pairwise_i16x8(high));
            }
        }
        LW_EACH(j, 4) {
            v128_t a = wide[2 * j], b = wide[2 * j + 1];
            v128_t four = wasm_i32x4_add(wasm_i32x4_shuffle(a, b, 0, 2, 4, 6), wasm_i32x4_shuffle(a, b, 1, 3, 5, 7));
            v128_t shift = wasm_i32x4_shl(wasm_v128_load(totals + first + 4 * j), 7);
            wasm_v128_store(sums + first + 4 * j, wasm_i32x4_add(four, shift));
        }
    }
}

static lw_product *lw_best_product(void) { return lw_product_wasm; }

#else
static lw_product *lw_best_product(void) { return lw_product_plain; }
#endif
