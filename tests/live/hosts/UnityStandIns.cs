// Just enough of Unity's and UniVRM's types for the package to compile and run under mono. Each member has the
// signature that it has in their sources.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public class Object
    {
        public string name;
        bool destroyed;
        public static implicit operator bool(Object it) { return it != null && !it.destroyed; }
        public static void Destroy(Object it) { it.destroyed = true; }
    }

    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public class AddComponentMenu : Attribute { public AddComponentMenu(string menuName) { } }
    public class DefaultExecutionOrder : Attribute { public int order; public DefaultExecutionOrder(int it) { order = it; } }
    public class HideInInspector : Attribute { }
    public class PreferBinarySerialization : Attribute { }
    public enum AudioClipLoadType { DecompressOnLoad, CompressedInMemory, Streaming }
    public static class Time { public static float unscaledDeltaTime; }
    public static class AudioSettings { public static int outputSampleRate = 16000; }
    public static class Debug { public static void LogError(object text, Object context) { Console.WriteLine("ERROR " + text); } }
    public class ScriptableObject : Object { public static T CreateInstance<T>() where T : ScriptableObject { return Activator.CreateInstance<T>(); } }

    // One object stands for a character and all that is under it.
    public class GameObject : Object
    {
        public readonly List<Component> all = new List<Component>();
        public T AddComponent<T>() where T : Component
        {
            var made = Activator.CreateInstance<T>();
            made.gameObject = this;
            all.Add(made);
            return made;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject;
        public T GetComponent<T>() { return gameObject.all.Where(it => it.name == name).OfType<T>().FirstOrDefault(); }
        public T GetComponentInChildren<T>() { return gameObject.all.OfType<T>().FirstOrDefault(); }
        public T[] GetComponentsInChildren<T>(bool includeInactive = false) { return gameObject.all.OfType<T>().ToArray(); }
        public void GetComponentsInChildren<T>(List<T> results) { results.Clear(); results.AddRange(gameObject.all.OfType<T>()); }
    }

    public class MonoBehaviour : Component { public bool enabled = true; }
    public class Renderer : Component { }
    public class Transform : Component { public Quaternion localRotation = Quaternion.identity; public Vector3 localPosition; }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 zero { get { return new Vector3(); } }
        public float magnitude { get { return (float)Math.Sqrt(x * x + y * y + z * z); } }
        public static Vector3 operator *(Vector3 v, float by) { return new Vector3(v.x * by, v.y * by, v.z * by); }
        public static Vector3 operator +(Vector3 a, Vector3 b) { return new Vector3(a.x + b.x, a.y + b.y, a.z + b.z); }
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; }
        public static Quaternion identity { get { return new Quaternion(0, 0, 0, 1); } }
        public static Quaternion Euler(Vector3 euler)  // about X alone
        {
            return new Quaternion((float)Math.Sin(euler.x * Math.PI / 360), 0, 0, (float)Math.Cos(euler.x * Math.PI / 360));
        }
        public static Quaternion operator *(Quaternion a, Quaternion b)
        {
            return new Quaternion(a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                                  a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z);
        }
    }

    public class AudioClip : Object
    {
        public float[] data;
        public int frequency, channels;
        public AudioClipLoadType loadType;
        public int samples { get { return data.Length / channels; } }
        public bool GetData(float[] into, int offsetSamples)
        {
            if (loadType != AudioClipLoadType.DecompressOnLoad || offsetSamples >= samples) throw new InvalidOperationException();
            for (var i = 0; i < into.Length; i++) into[i] = data[(offsetSamples * channels + i) % data.Length];
            return true;
        }
    }

    public class AudioSource : Component
    {
        public AudioClip clip;
        public bool isPlaying, loop;
        public int timeSamples;
        public void Stop() { isPlaying = false; timeSamples = 0; }
    }

    public class Mesh : Object
    {
        public string[] names;
        public int blendShapeCount { get { return names.Length; } }
        public string GetBlendShapeName(int shapeIndex) { return names[shapeIndex]; }
        public int GetBlendShapeIndex(string blendShapeName) { return Array.IndexOf(names, blendShapeName); }
        public int GetBlendShapeFrameCount(int shapeIndex) { return 1; }
        public float GetBlendShapeFrameWeight(int shapeIndex, int frameIndex) { return 100; }
    }

    public class SkinnedMeshRenderer : Renderer
    {
        public Mesh sharedMesh;
        public float[] weights;
        public float GetBlendShapeWeight(int index) { return weights[index]; }
        public void SetBlendShapeWeight(int index, float value) { weights[index] = value; }
    }
}

namespace UnityEditor.AssetImporters
{
    public class ScriptedImporterAttribute : Attribute { public ScriptedImporterAttribute(int version, string ext) { } }
    public abstract class ScriptedImporter { public abstract void OnImportAsset(AssetImportContext ctx); }

    public class AssetImportContext
    {
        public string assetPath;
        public UnityEngine.Object mainObject;
        public void AddObjectToAsset(string identifier, UnityEngine.Object obj) { }
        public void SetMainObject(UnityEngine.Object obj) { mainObject = obj; }
    }
}

namespace UniVRM10
{
    public struct ExpressionKey { public string Name; public bool IsLookAt { get { return Name.StartsWith("look"); } } }
    public class Vrm10Runtime { public Vrm10RuntimeExpression Expression = new Vrm10RuntimeExpression(); }

    public class Vrm10RuntimeExpression
    {
        float aa;
        public IReadOnlyList<ExpressionKey> ExpressionKeys = "aa lookLeft lookRight lookUp lookDown".Split().Select(it => new ExpressionKey { Name = it }).ToList();
        public float GetWeight(ExpressionKey expressionKey) { return aa; }
        public void SetWeight(ExpressionKey expressionKey, float weight) { if (!expressionKey.IsLookAt) aa = weight; }
    }

    [UnityEngine.DefaultExecutionOrder(11000)]
    public class Vrm10Instance : UnityEngine.MonoBehaviour
    {
        public Vrm10Runtime Runtime = new Vrm10Runtime();
        // As the real one does, it overwrites its expressions' shapes on every frame, and those for gaze from its look-at.
        void LateUpdate()
        {
            var weights = GetComponentInChildren<UnityEngine.SkinnedMeshRenderer>().weights;
            Array.Clear(weights, 0, weights.Length);
            weights[0] = 100 * Runtime.Expression.GetWeight(new ExpressionKey());
        }
    }
}
