using System;
using UnityEngine;

namespace Lipwright
{
    /// <summary>Copies what an AudioSource plays, for sound that cannot be read ahead. It is added when it is needed.</summary>
    [AddComponentMenu("")]
    public sealed class LipwrightTap : MonoBehaviour
    {
        readonly float[] held = new float[1 << 17];
        int count, channels = 1;

        /// <summary>Gives a voice the sound since the last call, or drops it for null.</summary>
        internal void PourInto(Voice voice)
        {
            lock (held)
            {
                var frames = count / channels;
                count = 0;
                if (voice != null) voice.Push(held, frames, channels, AudioSettings.outputSampleRate);
            }
        }

        // On the audio thread.
        void OnAudioFilterRead(float[] data, int channelCount)
        {
            lock (held)
            {
                if (channelCount != channels || count + data.Length > held.Length) count = 0;
                channels = channelCount;
                Array.Copy(data, 0, held, count, data.Length);
                count += data.Length;
            }
        }
    }
}
