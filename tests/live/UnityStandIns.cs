// Just enough of Unity's types, written from its scripting reference, for the component to compile and run under mono.
using System;
using System.Linq;

namespace UnityEngine
{
    public class Object { public string name; public static implicit operator bool(Object it) { return it != null; } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string text) { } }
    public class Transform : Object { public Quaternion localRotation; }
    public enum AudioClipLoadType { DecompressOnLoad, CompressedInMemory }
    public static class Time { public static float unscaledDeltaTime; }
    public static class Debug { public static void LogError(object text, Object where) { Console.WriteLine("ERROR " + text); } }

    public class MonoBehaviour : Object
    {
        public Object[] children;
        public T[] GetComponentsInChildren<T>() { return children.OfType<T>().ToArray(); }
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 operator *(Vector3 v, float by) { return new Vector3(v.x * by, v.y * by, v.z * by); }
    }

    public struct Quaternion  // about X alone
    {
        public float degrees;
        public static Quaternion Euler(Vector3 angles) { return new Quaternion { degrees = angles.x }; }
        public static Quaternion operator *(Quaternion a, Quaternion b) { return new Quaternion { degrees = a.degrees + b.degrees }; }
    }

    public class AudioClip : Object
    {
        public float[] data;
        public int frequency, channels;
        public AudioClipLoadType loadType;
        public int samples { get { return data.Length / channels; } }
        public bool GetData(float[] into, int offset) { Array.Copy(data, offset * channels, into, 0, into.Length); return true; }
    }

    public class AudioSource : Object
    {
        public AudioClip clip;
        public bool isPlaying;
        public int timeSamples;
        public void Stop() { isPlaying = false; }
    }

    public class Mesh : Object
    {
        public string[] names;
        public int blendShapeCount { get { return names.Length; } }
        public string GetBlendShapeName(int shape) { return names[shape]; }
        public int GetBlendShapeFrameCount(int shape) { return 1; }
        public float GetBlendShapeFrameWeight(int shape, int frame) { return 100; }
    }

    public class SkinnedMeshRenderer : Object
    {
        public Mesh sharedMesh;
        public float[] weights;
        public float GetBlendShapeWeight(int shape) { return weights[shape]; }
        public void SetBlendShapeWeight(int shape, float weight) { weights[shape] = weight; }
    }
}
