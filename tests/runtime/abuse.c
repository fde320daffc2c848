/* Uses the runtime as a careless game would, for the sanitizers to watch: abuse faces|calls|threads FACE ROUNDS.
 * It includes the runtime's source, to count its allocations and to mend the checksum of a file that it has damaged. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic int allocations;
static void *counted(size_t count, size_t size) { return allocations++, calloc(count, size); }
#define calloc counted
#include "lipwright.c"

#define CHECK(truth) ((truth) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #truth), exit(1)))
#define ANY(array) (array)[draw() % (sizeof(array) / sizeof *(array))]

static uint8_t file[1 << 21];
static size_t size;
static float sound[4096];
static const double odd[] = {0, 1, -1, 0.5, 0.016, 2, -2, 30, 1e-320, 1e9, 1e18, -1e300, NAN, INFINITY, -INFINITY};

static uint32_t draw(void) {
    static _Thread_local uint64_t state = 1;
    return (state = state * 6364136223846793005u + 1442695040888963407u) >> 33;
}

static float look(lipwright_face *face, lipwright_voice *voice) {
    const float *weights = lipwright_voice_weights(voice), *shapes = lipwright_voice_shapes(voice);
    const float *bones = lipwright_voice_bones(voice), *rests = lipwright_face_bones(face);
    float sum = 0;
    FOR(k, lipwright_face_count(face, LIPWRIGHT_CONTROLS)) sum += weights[k];
    FOR(k, lipwright_face_count(face, LIPWRIGHT_SHAPES)) sum += shapes[k];
    FOR(k, 7 * lipwright_face_count(face, LIPWRIGHT_BONES)) sum += bones[k] + rests[k];
    CHECK(lipwright_face_name(face, LIPWRIGHT_VISEMES, lipwright_voice_viseme(voice)));
    return sum;
}

/* Files that are cut short or changed. Most get a right checksum, since a wrong one stops the reader at once. */
static void damage_faces(int rounds) {
    static const int32_t words[] = {0, 1, -1, 2, 17, 2048, 1 << 20, INT32_MAX, INT32_MIN, 0x7f800000, 0x7fc00000};
    int accepted = 0;
    FOR(round, rounds) {
        size_t length = draw() % 8 ? size : draw() % (draw() % 2 ? size : 64);
        uint8_t *copy = memcpy(malloc(length), file, length);
        for (int changes = draw() % 2 ? 1 : draw() % 300; changes-- && length >= 4;) {
            size_t at = draw() % (draw() % 200 && (changes || draw() % 2) ? length / 4 : lw_minimum_int32_t(length / 4, 40));
            int32_t word = draw() % 2 ? ANY(words) : (int32_t)(draw() << 1);
            memcpy(copy + 4 * at, &word, 4);
        }
        int is_mended = length >= 16 && draw() % 8, error = 1;
        if (is_mended) memcpy(copy + 12, &(uint32_t){lw_checksum(copy + 16, length - 16)}, 4);
        lipwright_face *face = lipwright_face_create(copy, length, &error);
        CHECK(face ? !error && (is_mended || (length == size && !memcmp(copy, file, size))) : error < 0);
        free(copy);
        if (!face) continue;
        accepted++;
        FOR(list, 14) FOR(k, lipwright_face_count(face, list)) CHECK(strlen(lipwright_face_name(face, list, k)) < size);
        lipwright_voice *voice = lipwright_voice_create(face, 60, 0.01, 0.1, NULL);
        lipwright_voice_express(voice, "smile", 1, LIPWRIGHT_NOW);
        lipwright_voice_push(voice, sound, round % 16 ? 0 : 640, 1, 16000);
        FOR(picture, 2) lipwright_voice_update(voice, 0.02, LIPWRIGHT_NOW), look(face, voice);
        lipwright_voice_destroy(voice), lipwright_face_destroy(face);
    }
    CHECK(accepted > rounds / 10 && accepted < rounds * 9 / 10);
}

static void push_anything(lipwright_voice *voice) {
    static const int rates[] = {4000, 8000, 16000, 16000, 44100, 44101, 48000, 767999, 768000, 0, -1, INT32_MAX};
    static const int16_t zeros[4096];
    static int rate = 16000;
    if (draw() % 4 == 0) rate = ANY(rates);
    int channels = draw() % 4 ? 1 : (int)(draw() % 70) - 2, frames = (int)(draw() % (4096 / (abs(channels) + 1))) - 1;
    int taken = draw() % 3 ? lipwright_voice_push(voice, sound, frames, channels, rate)
                           : lipwright_voice_push_s16(voice, zeros, frames, channels, rate);
    CHECK(taken <= frames && taken >= LIPWRIGHT_OUT_OF_RANGE);
    if (draw() % 8 == 0) lipwright_voice_flush(voice);
}

static void call_anything(lipwright_face *face, lipwright_voice *voice, int is_on_clock) {
    static const char *names[] = {"jaw", "offset", "seed", "gate", "blinks", "fps", "driver", "ladder", "phones",
                                  "smile", "Angry", "", NULL};
    switch (draw() % 16) {
    case 0: lipwright_voice_set(voice, ANY(names), ANY(odd)); break;
    case 1: lipwright_voice_choose(voice, draw() % 2 ? "driver" : ANY(names), ANY(names)); break;
    case 2: lipwright_voice_express(voice, ANY(names), ANY(odd), ANY(odd)); break;
    default:
        if (!is_on_clock) FOR(frame, 8) lipwright_voice_next(voice);
        else lipwright_voice_update(voice, ANY(odd), draw() % 2 ? ANY(odd) : lipwright_voice_pushed(voice) - 0.1);
    }
    CHECK(isfinite(look(face, voice)) && isfinite(lipwright_voice_time(voice)));
}

static void call_in_any_order(lipwright_face *face, lipwright_voice *voice, int rounds) {
    FOR(round, rounds) {
        if (draw() % 2) push_anything(voice);
        if (draw() % 64 == 0) lipwright_voice_reset(voice);
        call_anything(face, voice, round / 50 % 2);
    }
}

static _Atomic int is_over, turn;

/* The count is relaxed, so that it hides no race from the sanitizer. */
static int next_turn(int last) {
    while (!is_over && atomic_load_explicit(&turn, memory_order_relaxed) == last) sched_yield();
    return atomic_load_explicit(&turn, memory_order_relaxed);
}

static void *keep_pushing(void *voice) {
    for (int last = 0; !is_over; last = next_turn(last)) push_anything(voice);
    return NULL;
}

static void *keep_resetting(void *voice) {
    for (int last = 0; !is_over; last = next_turn(last))
        if (draw() % 8 == 0) lipwright_voice_reset(voice);
    return NULL;
}

static void call_from_three_threads(lipwright_face *face, lipwright_voice *voice, int rounds) {
    pthread_t pusher, resetter;
    pthread_create(&pusher, NULL, keep_pushing, voice), pthread_create(&resetter, NULL, keep_resetting, voice);
    FOR(round, rounds) {
        atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed), sched_yield();
        call_anything(face, voice, round / 50 % 2);
    }
    is_over = 1;
    pthread_join(pusher, NULL), pthread_join(resetter, NULL);
    lipwright_voice_reset(voice);
    lipwright_voice_set(voice, "offset", 0);
    CHECK(lipwright_voice_pushed(voice) == 0 && !lipwright_voice_next(voice));
    CHECK(lipwright_voice_push(voice, sound, 1600, 1, 16000) == 1600 && lipwright_voice_next(voice));
    CHECK(lipwright_voice_time(voice) == 0);
}

int main(int count, char **arguments) {
    size = fread(file, 1, sizeof file, fopen(arguments[2], "rb"));
    FOR(k, 4096) sound[k] = (k % 107 / 107.0f - 0.5f) * (k % 1000) / 2000;
    int rounds = atoi(arguments[3]);
    lipwright_face *face = lipwright_face_create(file, size, NULL);
    lipwright_voice *voice = lipwright_voice_create(face, 60, 0.05, 0.1, NULL);
    CHECK(voice && allocations == 2);
    if (!strcmp(arguments[1], "faces")) damage_faces(rounds);
    else (strcmp(arguments[1], "calls") ? call_from_three_threads : call_in_any_order)(face, voice, rounds), CHECK(allocations == 2);
    lipwright_voice_destroy(voice), lipwright_face_destroy(face);
    puts("survived");
    return 0;
}
