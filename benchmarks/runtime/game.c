/* What one voice costs a game that draws 60 pictures a second: game FACE SOUND, where SOUND is float32 at 48 kHz. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "lipwright.h"

enum { RATE = 48000, FPS = 60, CHUNK = RATE / FPS, AHEAD = 6 };

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    fseek(file, 0, SEEK_END), *size = ftell(file), rewind(file);
    void *bytes = malloc(*size);
    return fread(bytes, 1, *size, file) == *size ? bytes : NULL;
}

/* The percentage of a core. Sound is pushed 0.1 s before it is heard. */
static double play(lipwright_voice *voice, const float *sound, int step, int pictures) {
    clock_t began = clock();
    for (int picture = 0; picture < pictures; picture++) {
        if (sound) lipwright_voice_push(voice, sound + picture * step, CHUNK, 1, RATE);
        lipwright_voice_update(voice, 1.0 / FPS, picture < AHEAD ? 0 : (picture - AHEAD) / (double)FPS);
        lipwright_voice_shapes(voice), lipwright_voice_bones(voice);
    }
    lipwright_voice_reset(voice);
    return 100.0 * (clock() - began) / CLOCKS_PER_SEC * FPS / pictures;
}

int main(int count, char **arguments) {
    static const float zeros[CHUNK];
    size_t face_size, sound_size;
    void *bytes = read_file(arguments[1], &face_size), *sound = read_file(arguments[2], &sound_size);
    lipwright_voice *voice = lipwright_voice_create(lipwright_face_create(bytes, face_size, NULL), FPS, 0.05, 1, NULL);
    int pictures = sound_size / sizeof(float) / CHUNK;
    double speech = play(voice, sound, CHUNK, pictures), silence = play(voice, zeros, 0, pictures);
    printf("{\"speech\": %.4f, \"silence\": %.4f, \"no_sound\": %.4f}\n", speech, silence, play(voice, NULL, 0, pictures));
    return 0;
}
