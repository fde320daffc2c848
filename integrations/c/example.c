/* Follows a voice as a game would, and prints the mouth's shape and the strongest control for each picture.
 *
 *   cc -O2 example.c lipwright.c -lm -o example
 *   ./example NAME.lipface 24000 < voice.pcm        (16-bit samples of one channel, at that rate)
 */
#include <stdio.h>
#include <stdlib.h>

#include "lipwright.h"

enum { FPS = 60, FACE_BYTES = 1 << 24, MOST_SAMPLES = 768000 / FPS };
static const double DELAY = 0.1; /* seconds by which the game plays the sound after it has pushed it */

static int fail(int error) {
    fprintf(stderr, "%s\n", lipwright_error_text(error));
    return 1;
}

int main(int count, char **arguments) {
    static char bytes[FACE_BYTES];
    static int16_t samples[MOST_SAMPLES];
    FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
    int error, rate = file ? atoi(arguments[2]) : 0;
    if (rate < 4000 || rate > 768000) {
        fputs("Usage: example NAME.lipface SAMPLE_RATE < voice.pcm\n", stderr);
        return 2;
    }
    lipwright_face *face = lipwright_face_create(bytes, fread(bytes, 1, sizeof bytes, file), &error);
    fclose(file);
    if (!face) return fail(error);
    lipwright_voice *voice = lipwright_voice_create(face, FPS, 0.05, 1.0, &error);
    if (!voice) return fail(error);

    for (double now = 0; now - DELAY < lipwright_voice_pushed(voice); now += 1.0 / FPS) {
        size_t wanted = (size_t)((now + 1.0 / FPS - lipwright_voice_pushed(voice)) * rate);
        if (!feof(stdin)) {
            int read = (int)fread(samples, sizeof *samples, wanted < MOST_SAMPLES ? wanted : MOST_SAMPLES, stdin);
            if ((error = lipwright_voice_push_s16(voice, samples, read, 1, rate)) < 0) return fail(error);
            if (feof(stdin)) lipwright_voice_flush(voice);
        }
        lipwright_voice_update(voice, 1.0 / FPS, now > DELAY ? now - DELAY : 0);

        const float *weights = lipwright_voice_weights(voice);
        int strongest = 0;
        for (int control = 1; control < lipwright_face_count(face, LIPWRIGHT_CONTROLS); control++)
            if (weights[control] > weights[strongest]) strongest = control;
        printf("%.3f %s %s %.2f\n", now - DELAY, lipwright_face_name(face, LIPWRIGHT_VISEMES, lipwright_voice_viseme(voice)),
               lipwright_face_name(face, LIPWRIGHT_CONTROLS, strongest), weights[strongest]);
    }
    lipwright_voice_destroy(voice);
    lipwright_face_destroy(face);
    return 0;
}
