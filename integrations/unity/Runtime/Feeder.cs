using System;
using System.Collections.Generic;
using UnityEngine;

namespace Lipwright
{
    /// <summary>Gives a voice the sound of a microphone, or of whichever AudioSource is playing.</summary>
    sealed class Feeder
    {
        const double Ahead = 0.2;  // seconds by which a clip is read before it is heard
        const double Start = 0.05;  // seconds in which the position of a clip that was played leaves 0
        const int Block = 256;  // frames that are read at a time

        readonly Voice voice;
        readonly Dictionary<AudioSource, LipwrightTap> taps = new Dictionary<AudioSource, LipwrightTap>();
        float[] block = new float[0];
        object following;  // a clip that plays, a tap, a microphone's clip, or null
        AudioSource speaking;
        AudioClip unreadable;  // a stream that a script makes looks like any other clip, until it is read
        double waited;  // seconds for which a source has played with no clip to read
        int origin, sent, last;  // frames of the clip: where the voice's time began, what it has, and what was heard

        public Feeder(Voice voice) { this.voice = voice; }

        /// <summary>Gives the position for the voice's update.</summary>
        public double Feed(IList<AudioSource> sources, double elapsed)
        {
            if (!IsReadable(speaking))
            {
                speaking = null;
                for (var i = 0; i < sources.Count && !speaking; i++)
                    if (IsReadable(sources[i])) speaking = sources[i];
            }
            AudioSource other = null;
            for (var i = 0; i < sources.Count && !speaking && !other; i++)
                if (sources[i] && sources[i].isPlaying) other = sources[i];
            waited = other ? waited + elapsed : 0;
            if (speaking) return FeedClip(speaking.clip, speaking.timeSamples);
            if (other && (waited > Start + elapsed || !HasReadableClip(other))) return FeedTap(other);
            Follow(null);
            return Voice.Now;
        }

        /// <summary>A microphone's clip is a ring, which has been written up to `position`.</summary>
        public double FeedMicrophone(AudioClip ring, int position)
        {
            if (Follow(ring)) sent = position;
            while ((position - sent + ring.samples) % ring.samples >= Block && Send(ring, Block)) sent %= ring.samples;
            return Voice.Now;
        }

        public void RemoveTaps()
        {
            foreach (var tap in taps.Values)
                if (tap) UnityEngine.Object.Destroy(tap);
        }

        // A source that is scheduled, or plays a one-shot, counts as playing too, but its position has not left 0.
        bool IsReadable(AudioSource source)
        {
            return source && source.isPlaying && HasReadableClip(source) && source.timeSamples > 0;
        }

        // A clip that loops may be a ring that a speech plug-in is still writing.
        bool HasReadableClip(AudioSource source)
        {
            return source.clip && source.clip != unreadable && !source.loop && source.clip.loadType == AudioClipLoadType.DecompressOnLoad;
        }

        double FeedClip(AudioClip clip, int position)
        {
            if (position < last || position > sent) following = null;  // it was played again, or jumped
            // A clip is first seen a moment after it began, and its first sound may be a closure.
            if (Follow(clip)) origin = sent = position < Ahead * clip.frequency ? 0 : position;
            last = position;
            while (sent < Math.Min(position + Ahead * clip.frequency, clip.samples))
            {
                if (!Send(clip, Math.Min(Block, clip.samples - sent))) break;
                if (sent == clip.samples) voice.Flush();
            }
            return (double)(position - origin) / clip.frequency;
        }

        double FeedTap(AudioSource source)
        {
            LipwrightTap tap;
            if (!taps.TryGetValue(source, out tap) || !tap) taps[source] = tap = source.gameObject.AddComponent<LipwrightTap>();
            tap.PourInto(Follow(tap) ? null : voice);  // what it holds at first is old
            return Voice.Now;
        }

        /// <summary>Whether this is another sound than before. The old one is then dropped.</summary>
        bool Follow(object sound)
        {
            if (ReferenceEquals(sound, following)) return false;
            following = sound;
            voice.Reset();
            return true;
        }

        // GetData fills the whole array, and goes on from the clip's start when it reaches the end.
        bool Send(AudioClip clip, int frames)
        {
            if (block.Length != Block * clip.channels) block = new float[Block * clip.channels];
            if (!clip.GetData(block, sent))
            {
                unreadable = clip;
                return false;
            }
            var taken = voice.Push(block, frames, clip.channels, clip.frequency);
            sent += taken;
            return taken == frames;
        }
    }
}
