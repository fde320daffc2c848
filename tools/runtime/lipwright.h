/* Lipwright's runtime: a voice goes in, and the weights of a face's controls come out. MIT licence.
 *
 * A face is one character's .lipface file, which `lipwright embed` writes. A voice is one stream of sound that moves a
 * face. Any number of voices, on any threads, can share one face. Only the two create functions allocate memory.
 *
 * Threads. The calls on a voice fall in three groups:
 *   - push, push_s16 and flush: from one thread at a time, such as the audio thread. They never wait.
 *   - reset: from any thread at any time.
 *   - all others: from one thread at a time, such as the game's.
 *
 * Times are seconds. Text is UTF-8 and ends with a zero byte. No struct crosses this interface.
 */
#ifndef LIPWRIGHT_H
#define LIPWRIGHT_H

#include <stddef.h>
#include <stdint.h>

#ifndef LIPWRIGHT_API
#define LIPWRIGHT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lipwright_face lipwright_face;
typedef struct lipwright_voice lipwright_voice;

/* Errors are negative. */
enum {
    LIPWRIGHT_OK = 0,
    LIPWRIGHT_NOT_A_FACE = -1,
    LIPWRIGHT_DAMAGED = -2,
    LIPWRIGHT_NEWER = -3,
    LIPWRIGHT_OTHER_RELEASE = -4,
    LIPWRIGHT_NO_MEMORY = -5,
    LIPWRIGHT_OUT_OF_RANGE = -6,
    LIPWRIGHT_UNKNOWN_NAME = -7,
    LIPWRIGHT_BAD_SAMPLES = -8,
    LIPWRIGHT_FULL = -9
};

/* A sentence that says what went wrong, and what to do. */
LIPWRIGHT_API const char *lipwright_error_text(int error);

/* ---- Faces ---- */

/* Copies what it needs, so the bytes can be freed at once. On failure it returns NULL. `error` may be NULL. */
LIPWRIGHT_API lipwright_face *lipwright_face_create(const void *bytes, size_t size, int *error);
/* Destroy a face after its voices. */
LIPWRIGHT_API void lipwright_face_destroy(lipwright_face *face);

/* The lists that describe a face. Lists under one heading have the same length and order. */
enum {
    /* Controls: the order of lipwright_voice_weights. */
    LIPWRIGHT_CONTROLS = 0,
    LIPWRIGHT_CONTROL_ROLES = 1, /* the standard name, such as "jawOpen" or "headYaw", or "" */
    LIPWRIGHT_CONTROL_KINDS = 2, /* "shape", "expression" (a VRM's), "bones" or "drawing" */
    /* Blend shapes that can move: the order of lipwright_voice_shapes. */
    LIPWRIGHT_SHAPES = 3,
    LIPWRIGHT_SHAPE_MESHES = 4, /* the name of the mesh's node, or "" for any mesh that has the shape */
    LIPWRIGHT_SHAPE_KINDS = 5,  /* "expression" if only VRM expressions drive it, "gaze" if only those that look, or "shape" */
    /* Bones that can move: the order of lipwright_voice_bones and lipwright_face_bones. */
    LIPWRIGHT_BONES = 6,
    LIPWRIGHT_BONE_KINDS = 7, /* "additive" if the body's animation moves it too (head, neck), and otherwise "face" */
    /* The first is "neutral". */
    LIPWRIGHT_EXPRESSIONS = 8,
    /* What lipwright_voice_viseme counts in. The first is "sil". */
    LIPWRIGHT_VISEMES = 9,
    /* One item: the name of the rig. */
    LIPWRIGHT_RIG = 10,
    /* For each control, the name under which players of VRM 1 know it, or "" if it is no expression. */
    LIPWRIGHT_CONTROL_VRM_NAMES = 11,
    /* What lipwright_voice_express takes: the expressions that the face can show, and words such as "angry". */
    LIPWRIGHT_EXPRESSION_WORDS = 12,
    /* For each blend shape, its place among those of its mesh, in decimal digits, or "" if that is not known. */
    LIPWRIGHT_SHAPE_NUMBERS = 13
};
LIPWRIGHT_API int lipwright_face_count(const lipwright_face *face, int list);
/* NULL past the end of the list. The text lasts as long as the face. */
LIPWRIGHT_API const char *lipwright_face_name(const lipwright_face *face, int list, int index);
/* Seven numbers for each bone: its local rotation (x, y, z, w) and translation (x, y, z) in its file, in glTF's axes. */
LIPWRIGHT_API const float *lipwright_face_bones(const lipwright_face *face);

/* ---- Voices ---- */

/* `fps` runs from 1 to 240, and `lookahead` from 0.01 to 0.5 (0.05 is usual). The voice can hold `capacity` seconds of
 * sound that has been pushed but not yet shown, from 0.1 to 600, at 64 kB a second. */
LIPWRIGHT_API lipwright_voice *lipwright_voice_create(const lipwright_face *face, double fps, double lookahead,
                                                      double capacity, int *error);
LIPWRIGHT_API void lipwright_voice_destroy(lipwright_voice *voice);

/* Changes a number or a switch (0 or 1) of the style that the face was written with, such as "jaw", "blinks" or "seed".
 * Give each character a seed of its own. "gate" is a level in decibels of full scale, from -120 (off) to 0: quieter
 * sound does not move the mouth. -50 suits a microphone. */
LIPWRIGHT_API int lipwright_voice_set(lipwright_voice *voice, const char *name, double value);
/* The same for the settings that are words: "driver" and "blend". */
LIPWRIGHT_API int lipwright_voice_choose(lipwright_voice *voice, const char *name, const char *choice);

/* Adds `frames` samples for each channel, interleaved. Channels are averaged. The rate runs from 4,000 to 768,000 Hz
 * and may differ from call to call. Returns how many frames it took, which is fewer than `frames` only if the voice is
 * full, or an error. */
LIPWRIGHT_API int lipwright_voice_push(lipwright_voice *voice, const float *samples, int frames, int channels, int rate);
LIPWRIGHT_API int lipwright_voice_push_s16(lipwright_voice *voice, const int16_t *samples, int frames, int channels,
                                           int rate);
/* Marks the end of a reply, so that the mouth finishes it and comes to rest. Time goes on if more is pushed. */
LIPWRIGHT_API int lipwright_voice_flush(lipwright_voice *voice);
/* Drops all sound pushed so far. The mouth is at rest at once, and the sound's time starts again from 0. The expression
 * that shows stays, and those that were set for a time to come are dropped. */
LIPWRIGHT_API void lipwright_voice_reset(lipwright_voice *voice);
/* Seconds of sound pushed since the voice was created or reset. */
LIPWRIGHT_API double lipwright_voice_pushed(const lipwright_voice *voice);

#define LIPWRIGHT_NOW (-1.0)

/* Fades to an expression at second `at` of the sound, or LIPWRIGHT_NOW, and holds it until the next one. */
LIPWRIGHT_API int lipwright_voice_express(lipwright_voice *voice, const char *name, double intensity, double at);

/* There are two ways to get frames. Use one of them between one reset and the next.
 *
 * 1. Every frame, as Python's Live gives them: after a push or a flush, call this until it returns 0. Each time that
 *    it returns 1 there is a new frame. Frame n is at n / fps. */
LIPWRIGHT_API int lipwright_voice_next(lipwright_voice *voice);

/* 2. The face for now, on your clock: call this once for each picture that you draw. `elapsed` is the time since the
 *    last call. `position` is the second of the pushed sound that is being heard, which may move in steps of some tens
 *    of milliseconds. For a microphone, give LIPWRIGHT_NOW, and the face follows the newest sound.
 *
 *    While the position stands still or is past the pushed sound, the mouth comes to rest and the face stays alive.
 *    Sound is worked on when it is about to be heard, so pushing far ahead costs nothing. */
LIPWRIGHT_API void lipwright_voice_update(lipwright_voice *voice, double elapsed, double position);

/* The latest frame. Each pointer stays the same for the life of the voice. */
LIPWRIGHT_API double lipwright_voice_time(const lipwright_voice *voice);
LIPWRIGHT_API int lipwright_voice_viseme(const lipwright_voice *voice);
/* A weight for each control. A 2D mouth has 1 for the drawing that shows. */
LIPWRIGHT_API const float *lipwright_voice_weights(const lipwright_voice *voice);
/* Works out the weight to add to each blend shape, with a VRM's expressions turned into their shapes. */
LIPWRIGHT_API const float *lipwright_voice_shapes(lipwright_voice *voice);
/* Works out seven numbers for each bone: a quaternion (x, y, z, w) by which to multiply its local rotation on the right,
 * and a vector (x, y, z) to add to its local translation. */
LIPWRIGHT_API const float *lipwright_voice_bones(lipwright_voice *voice);

#ifdef __cplusplus
}
#endif
#endif
