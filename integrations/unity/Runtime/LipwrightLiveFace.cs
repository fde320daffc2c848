using System;
using System.Collections.Generic;
using UnityEngine;

namespace Lipwright
{
    /// <summary>Moves a character's face to whichever of its AudioSources is playing, or to a microphone.</summary>
    [DefaultExecutionOrder(12000)]  // after UniVRM, at 11000
    public sealed class LipwrightLiveFace : MonoBehaviour
    {
        const double MicrophoneGate = -50, NoGate = -120;  // decibels of full scale

        [Tooltip("The character's .lipface file, which `lipwright embed unity --rig CHARACTER` writes.")]
        public LipwrightFace face;
        [Tooltip("One source, or several that take turns. By default, all on this object and its children.")]
        public AudioSource[] voices = new AudioSource[0];
        [Tooltip("The head, teeth and tongue. By default, all on this object and its children.")]
        public SkinnedMeshRenderer[] meshes = new SkinnedMeshRenderer[0];
        [Tooltip("A jaw bone to turn, for a face that was not embedded from this character's own file.")]
        public Transform jawBone;
        [Tooltip("Degrees about the bone's own axes, from closed to wide open.")]
        public Vector3 jawOpening = new Vector3(20, 0, 0);
        [Tooltip("Changes to the style that the face was written with, in JSON, such as {\"jaw\": 1.2, \"blinks\": false}.")]
        public string style = "{}";

        readonly List<AudioSource> found = new List<AudioSource>();
        Voice voice;
        Feeder feeder;
        Character character;
        AudioClip microphone;
        Func<int> microphonePosition;
        string expression;
        float strength;

        /// <summary>Fades to an expression such as "smile", and holds it. "neutral" ends it.</summary>
        public void Express(string name, float intensity = 1)
        {
            expression = name;
            strength = intensity;
            try { if (voice != null) voice.Express(name, intensity); }
            catch (LipwrightException problem) { Complain(problem); }
        }

        /// <summary>Stops the voices, which closes the mouth.</summary>
        public void Interrupt()
        {
            foreach (var source in Voices())
                if (source) source.Stop();
        }

        /// <summary>
        /// Follows the looping clip of Microphone.Start, or the AudioSources again for null. The caller gives the position,
        /// because Unity makes every game whose code names its Microphone class ask for the right to record.
        /// </summary>
        public void FollowMicrophone(AudioClip clip, Func<int> position)
        {
            microphone = clip;
            microphonePosition = position;
            if (voice != null && !style.Contains("\"gate\"")) voice.Set("gate", clip ? MicrophoneGate : NoGate);
        }

        // Not in OnEnable, which AddComponent calls before a script can set the face.
        void Open()
        {
            if (!face) throw new LipwrightException("Set Face to the character's .lipface file.");
            voice = new Voice(face.bytes);
            // Each face gets its own seed, so that a crowd does not blink together.
            voice.Set("seed", (uint)Guid.NewGuid().GetHashCode() >> 8);
            voice.SetStyle(style);
            feeder = new Feeder(voice);
            character = new Character(voice, this, meshes.Length > 0 ? meshes : GetComponentsInChildren<SkinnedMeshRenderer>(), jawBone);
            FollowMicrophone(microphone, microphonePosition);
            if (expression != null) Express(expression, strength);
        }

        void Update()
        {
            try
            {
                if (voice == null) Open();
                var position = microphone ? feeder.FeedMicrophone(microphone, microphonePosition()) : feeder.Feed(Voices(), Time.unscaledDeltaTime);
                voice.Update(Time.unscaledDeltaTime, position);
                character.ShowExpressions(1);
            }
            catch (Exception problem) when (problem is LipwrightException || problem is DllNotFoundException)
            {
                Complain(problem);
                if (character == null) enabled = false;
            }
        }

        void LateUpdate()
        {
            if (character != null) character.Show(1, jawOpening);
        }

        void OnDisable()
        {
            if (character != null)
            {
                character.ShowExpressions(0);
                character.Show(0, jawOpening);
                feeder.RemoveTaps();
            }
            if (voice != null) voice.Dispose();
            character = null;
            voice = null;
        }

        // Looked up each time, since a speech plug-in may add its sources when it first speaks.
        IList<AudioSource> Voices()
        {
            if (voices.Length > 0) return voices;
            GetComponentsInChildren(found);
            return found;
        }

        void Complain(Exception problem) { Debug.LogError("Lipwright: " + problem.Message, this); }
    }
}
