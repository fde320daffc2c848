using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Lipwright
{
    /// <summary>Adds a voice's face to whatever else animates a character's shapes, bones and VRM expressions.</summary>
    sealed class Character
    {
        const float Ceiling = 0.9999f;  // a whole weight that the game sets must not look like one that was written here

        /// <summary>A shape or an expression. It shows what the game last did with it, plus our part.</summary>
        sealed class Weight
        {
            public int Index;
            public float Whole = 1;
            public Func<float> Read;
            public Action<float> Write;
            float beneath, written = float.NaN, last;

            public void Add(float part)
            {
                if (part == 0 && last == 0) return;
                var found = Read();
                if (found != written) beneath = found;
                Write(part == 0 ? beneath : Math.Min(beneath + part * Whole, Math.Max(Ceiling * Whole, beneath)));
                written = Read();
                last = part;
            }
        }

        sealed class Bone
        {
            public Transform Transform;
            public int First;
            Quaternion rotation, writtenRotation;
            Vector3 position, writtenPosition = new Vector3(float.PositiveInfinity, 0, 0);

            // Equals is exact, where == would miss a small step of the body's animation.
            public void Add(Quaternion turn, Vector3 move)
            {
                if (!Transform) return;
                if (!Transform.localRotation.Equals(writtenRotation)) rotation = Transform.localRotation;
                if (!Transform.localPosition.Equals(writtenPosition)) position = Transform.localPosition;
                Transform.localRotation = rotation * turn;
                Transform.localPosition = position + move;
                writtenRotation = Transform.localRotation;
                writtenPosition = Transform.localPosition;
            }
        }

        readonly Voice voice;
        readonly List<Weight> expressions = new List<Weight>(), shapes = new List<Weight>();
        readonly List<Bone> bones = new List<Bone>();
        readonly Bone jaw;
        readonly int jawControl;
        float mirror;  // 1 where the importer turned X round to reach Unity's left-handed axes, and -1 for Z
        float scale;  // the scene's unit of length against the face's, which may be centimetres

        public Character(Voice voice, Component root, IList<SkinnedMeshRenderer> renderers, Transform jawBone)
        {
            this.voice = voice;
            var isVrm = BindExpressions(root);
            BindShapes(renderers, isVrm);
            BindBones(root, jawBone);
            jawControl = Array.IndexOf(voice.Names(NameList.Roles), "jawOpen");
            if (jawBone && jawControl < 0) throw new LipwrightException("Jaw Bone needs a face that has jawOpen, as arkit has.");
            if (jawBone) jaw = new Bone { Transform = jawBone };
            // A face of shapes whose head turns, but whose shapes are not found, does not speak.
            if (expressions.Count + (voice.Shapes.Length > 0 ? shapes.Count : bones.Count) == 0 && !jawBone)
                throw new LipwrightException("The face would not move this mouth. Embed it again with this character as the rig.");
        }

        /// <summary>Before UniVRM's LateUpdate, which turns expressions into shapes. An amount of 0 takes the face off.</summary>
        public void ShowExpressions(float amount)
        {
            foreach (var expression in expressions) expression.Add(amount * voice.Weights[expression.Index]);
        }

        /// <summary>After the Animator and UniVRM, which overwrite shapes and bones.</summary>
        public void Show(float amount, Vector3 jawOpening)
        {
            foreach (var shape in shapes) shape.Add(amount * voice.Shapes[shape.Index]);
            foreach (var bone in bones)
            {
                var at = bone.First;
                var b = voice.Bones;
                if (amount == 0) bone.Add(Quaternion.identity, Vector3.zero);
                else bone.Add(new Quaternion(mirror * b[at], -b[at + 1], -mirror * b[at + 2], b[at + 3]),
                              new Vector3(-mirror * b[at + 4], b[at + 5], mirror * b[at + 6]) * scale);
            }
            if (jaw != null) jaw.Add(Quaternion.Euler(jawOpening * (amount * voice.Weights[jawControl])), Vector3.zero);
        }

        bool BindExpressions(Component root)
        {
#if LIPWRIGHT_VRM10
            var avatar = root.GetComponentInChildren<UniVRM10.Vrm10Instance>();
            if (!avatar) return false;
            var runtime = avatar.Runtime.Expression;
            var names = voice.Names(NameList.VrmNames);
            foreach (var key in runtime.ExpressionKeys)
            {
                var index = Array.IndexOf(names, key.Name);
                // UniVRM overwrites the expressions for gaze with its own look-at, so their shapes are moved instead.
                if (index < 0 || key.IsLookAt) continue;
                expressions.Add(new Weight { Index = index, Read = () => runtime.GetWeight(key), Write = it => runtime.SetWeight(key, it) });
            }
            return true;
#else
            return false;
#endif
        }

        void BindShapes(IList<SkinnedMeshRenderer> renderers, bool isVrm)
        {
            string[] names = voice.Names(NameList.Shapes), meshes = voice.Names(NameList.ShapeMeshes);
            string[] kinds = voice.Names(NameList.ShapeKinds), numbers = voice.Names(NameList.ShapeNumbers);
            var bound = new HashSet<KeyValuePair<SkinnedMeshRenderer, int>>();
            for (var index = 0; index < names.Length; index++)
            {
                if (isVrm && kinds[index] == "expression") continue;
                Func<SkinnedMeshRenderer, int> find = it => Find(it.sharedMesh, names[index], it.name == meshes[index] ? numbers[index] : "");
                var holders = renderers.Where(it => it && it.sharedMesh && find(it) >= 0).ToList();
                foreach (var renderer in holders.Any(it => it.name == meshes[index]) ? holders.Where(it => it.name == meshes[index]) : holders)
                {
                    var mesh = renderer.sharedMesh;
                    var shape = find(renderer);
                    if (!bound.Add(new KeyValuePair<SkinnedMeshRenderer, int>(renderer, shape))) continue;
                    shapes.Add(new Weight
                    {
                        Index = index,
                        // Importers differ in whether a whole shape is 1 or 100.
                        Whole = mesh.GetBlendShapeFrameWeight(shape, mesh.GetBlendShapeFrameCount(shape) - 1),
                        Read = () => renderer ? renderer.GetBlendShapeWeight(shape) : 0,
                        Write = it => { if (renderer) renderer.SetBlendShapeWeight(shape, it); },
                    });
                }
            }
        }

        // The FBX importer may put a deformer's name before a shape's, as in blendShape1.jawOpen, or leave it out.
        // The importers of glTF call a shape by its number if they find no name for it.
        static int Find(Mesh mesh, string name, string number)
        {
            var shape = mesh.GetBlendShapeIndex(name);
            for (var i = 0; shape < 0 && i < mesh.blendShapeCount; i++)
            {
                var own = mesh.GetBlendShapeName(i);
                if (own.EndsWith("." + name, StringComparison.Ordinal) || name.EndsWith("." + own, StringComparison.Ordinal)) shape = i;
                if (number != "" && (own == number || own == "Morphtarget" + number)) shape = i;
            }
            return shape;
        }

        void BindBones(Component root, Transform jawBone)
        {
            var names = voice.Names(NameList.Bones);
            // A mesh may have the name of a bone, as "Head" often does.
            var all = root.GetComponentsInChildren<Transform>(true).OrderBy(it => it.GetComponent<Renderer>() ? 1 : 0).ToList();
            float likeness = 0, ownLength = 0, restLength = 0;
            for (var index = 0; index < names.Length; index++)
            {
                var found = all.FirstOrDefault(it => it.name == names[index]);
                if (!found || found == jawBone) continue;
                var first = Voice.BoneSize * index;
                Vector3 own = found.localPosition, rest = new Vector3(voice.Rests[first + 4], voice.Rests[first + 5], voice.Rests[first + 6]);
                likeness += own.z * rest.z - own.x * rest.x;  // negative if Z was turned round
                ownLength += own.magnitude;
                restLength += rest.magnitude;
                bones.Add(new Bone { Transform = found, First = first });
            }
            mirror = likeness >= 0 ? 1 : -1;
            scale = restLength > 0 ? ownLength / restLength : 1;
        }
    }
}
