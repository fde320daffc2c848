using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Lipwright
{
    /// <summary>Moves a character's face to whichever of its AudioSources is playing, through `lipwright serve`.</summary>
    public sealed class LipwrightLiveFace : MonoBehaviour
    {
        const string JawOpen = "jawOpen";

        [Tooltip("One source, or several that take turns. By default, all on this object and its children.")]
        public AudioSource[] voices = new AudioSource[0];
        [Tooltip("The head, teeth and tongue. By default, all on this object and its children.")]
        public SkinnedMeshRenderer[] meshes = new SkinnedMeshRenderer[0];
        [Tooltip("For a head whose jaw is a bone. The pose that it starts in is the closed one.")]
        public Transform jawBone;
        [Tooltip("Degrees about the bone's own axes, from closed to wide open.")]
        public Vector3 jawOpening = new Vector3(20, 0, 0);
        [Tooltip("Fields of Lipwright's Style in JSON, such as {\"jaw\": 1.2, \"blinks\": false}.")]
        public string style = "{}";
        public int port = 8715;
        [Tooltip("Started with `serve` if no server answers. Leave it empty to start none.")]
        public string command = "lipwright";

        sealed class Shape
        {
            public SkinnedMeshRenderer Renderer;
            public int Index;
            public float Whole, Beneath, Written = float.NaN;
        }

        Follower follower;
        ILookup<string, Shape> shapes;
        Quaternion closed;
        AudioSource speaking;
        AudioClip refused;
        string expression = "neutral";
        float strength = 1;

        /// <summary>Fades to an expression such as "smile", and holds it. "neutral" ends it.</summary>
        public void Express(string name, float intensity = 1)
        {
            expression = name;
            strength = intensity;
            if (follower != null) follower.Express(name, intensity);
        }

        /// <summary>Stops the voices, which closes the mouth.</summary>
        public void Interrupt()
        {
            foreach (var voice in Voices()) voice.Stop();
        }

        void OnEnable()
        {
            var renderers = meshes.Length > 0 ? meshes : GetComponentsInChildren<SkinnedMeshRenderer>();
            shapes = renderers.Where(renderer => renderer && renderer.sharedMesh).SelectMany(ShapesOf)
                .ToLookup(shape => shape.Renderer.sharedMesh.GetBlendShapeName(shape.Index));
            if (jawBone) closed = jawBone.localRotation;
            var names = shapes.Select(group => group.Key).Concat(jawBone ? new[] { JawOpen } : new string[0]);
            follower = new Follower(names.ToArray(), port, command, style);
            follower.Failed += message => Debug.LogError("Lipwright: " + message, this);
            follower.Express(expression, strength);
        }

        void OnDisable()
        {
            follower.Dispose();
            Show(new float[follower.Controls.Length]);
        }

        // After the Animator, to whose work the face is added.
        void LateUpdate()
        {
            follower.Update(NowPlaying(), Time.unscaledDeltaTime);
            Show(follower.Weights);
        }

        // Importers differ in whether a whole shape is 1 or 100.
        static IEnumerable<Shape> ShapesOf(SkinnedMeshRenderer renderer)
        {
            var mesh = renderer.sharedMesh;
            return Enumerable.Range(0, mesh.blendShapeCount).Select(index => new Shape
            {
                Renderer = renderer,
                Index = index,
                Whole = mesh.GetBlendShapeFrameWeight(index, mesh.GetBlendShapeFrameCount(index) - 1),
            });
        }

        // Looked up each time, since a speech plug-in may add its sources when it first speaks.
        IEnumerable<AudioSource> Voices()
        {
            return (voices.Length > 0 ? voices : GetComponentsInChildren<AudioSource>()).Where(voice => voice);
        }

        // A source that is scheduled to play next counts as playing too, but its position has not left 0.
        static bool IsSounding(AudioSource voice) { return voice && voice.isPlaying && voice.clip && voice.timeSamples > 0; }

        Playing? NowPlaying()
        {
            if (!IsSounding(speaking)) speaking = Voices().FirstOrDefault(IsSounding);
            if (!speaking || speaking.clip == refused) return null;
            var clip = speaking.clip;
            return new Playing
            {
                Clip = clip,
                SampleRate = clip.frequency,
                Channels = clip.channels,
                Length = clip.samples,
                Position = speaking.timeSamples,
                Read = (samples, position) => Read(clip, samples, position),
            };
        }

        void Read(AudioClip clip, float[] samples, int position)
        {
            if (clip.loadType == AudioClipLoadType.DecompressOnLoad && clip.GetData(samples, position)) return;
            refused = clip;
            Debug.LogError("Lipwright: cannot read " + clip.name + ". Set its Load Type to Decompress On Load.", this);
        }

        void Show(float[] weights)
        {
            for (var i = 0; i < weights.Length; i++)
                foreach (var shape in shapes[follower.Controls[i]])
                {
                    if (!shape.Renderer) continue;
                    var found = shape.Renderer.GetBlendShapeWeight(shape.Index);
                    if (found != shape.Written) shape.Beneath = found;
                    shape.Written = Math.Min(shape.Beneath + weights[i] * shape.Whole, Math.Max(shape.Whole, shape.Beneath));
                    shape.Renderer.SetBlendShapeWeight(shape.Index, shape.Written);
                }
            var jaw = Array.IndexOf(follower.Roles, JawOpen);
            if (jawBone && jaw >= 0) jawBone.localRotation = closed * Quaternion.Euler(jawOpening * weights[jaw]);
        }
    }
}
