/* Reads a face's size, the face, and then sound (float32 at 22,050 Hz) from stdin. Writes every frame's weights.
 * It calls nothing of the C library but read and write, so that it can be linked for any system. */
#include "lipwright.h"

int read(int file, void *bytes, unsigned count), write(int file, const void *bytes, unsigned count);

static int read_all(void *bytes, int count) {
    int done = 0;
    for (int got; done < count && (got = read(0, (char *)bytes + done, count - done)) > 0;) done += got;
    return done;
}

int main(void) {
    static char bytes[1 << 20];
    static float samples[441];
    int size, error, count;
    read_all(&size, sizeof size);
    lipwright_face *face = lipwright_face_create(bytes, read_all(bytes, size), &error);
    lipwright_voice *voice = face ? lipwright_voice_create(face, 60, 0.05, 1, &error) : 0;
    if (!voice) return -error;
    do {
        count = read_all(samples, sizeof samples) / sizeof(float);
        if (count) lipwright_voice_push(voice, samples, count, 1, 22050);
        else lipwright_voice_flush(voice);
        while (lipwright_voice_next(voice))
            write(1, lipwright_voice_weights(voice), lipwright_face_count(face, LIPWRIGHT_CONTROLS) * sizeof(float));
    } while (count);
    return 0;
}
