using System;
using System.Globalization;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;

namespace Lipwright
{
    /// <summary>The lists of lipwright.h that describe a face.</summary>
    public enum NameList
    {
        Controls = 0, Roles = 1, Shapes = 3, ShapeMeshes = 4, ShapeKinds = 5, Bones = 6, Expressions = 8, Visemes = 9,
        VrmNames = 11, ShapeNumbers = 13,
    }

    public sealed class LipwrightException : Exception
    {
        public LipwrightException(string message) : base(message) { }
    }

    /// <summary>
    /// One stream of sound that moves one face: the calls of lipwright.h, with no Unity types. Use it from one thread.
    /// Only numbers, pointers and arrays of numbers cross, and nothing calls back, so IL2CPP needs no help.
    /// </summary>
    public sealed class Voice : IDisposable
    {
        public const double Now = -1;
        public const int BoneSize = 7;
#if (UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS || UNITY_WEBGL) && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "lipwright";
#endif
        const CallingConvention C = CallingConvention.Cdecl;
        const string Field = "\"(\\w+)\"\\s*:\\s*(?:\"([^\"]*)\"|(true|false|[-+.0-9eE]+))";

        IntPtr face, voice;

        /// <summary>Of the latest update: for each control, for each shape, and seven numbers for each bone.</summary>
        public readonly float[] Weights, Shapes, Bones;
        /// <summary>Each bone's rotation and position at rest, in glTF's axes.</summary>
        public readonly float[] Rests;

        /// <param name="capacity">Seconds of sound that can be pushed before they are heard.</param>
        public Voice(byte[] file, double fps = 60, double lookahead = 0.05, double capacity = 2)
        {
            int error;
            face = lipwright_face_create(file, (UIntPtr)file.Length, out error);
            if (face != IntPtr.Zero) voice = lipwright_voice_create(face, fps, lookahead, capacity, out error);
            if (voice == IntPtr.Zero)
            {
                Dispose();
                Check(error, "The face");
            }
            Weights = new float[lipwright_face_count(face, NameList.Controls)];
            Shapes = new float[lipwright_face_count(face, NameList.Shapes)];
            Bones = new float[BoneSize * lipwright_face_count(face, NameList.Bones)];
            Rests = new float[Bones.Length];
            Copy(lipwright_face_bones(face), Rests);
        }

        ~Voice() { Dispose(); }

        /// <summary>Seconds of sound since the start or the last reset.</summary>
        public double Pushed { get { return lipwright_voice_pushed(Handle); } }
        /// <summary>An index into the list of visemes.</summary>
        public int Viseme { get { return lipwright_voice_viseme(Handle); } }

        IntPtr Handle
        {
            get
            {
                if (voice == IntPtr.Zero) throw new ObjectDisposedException("Voice");
                return voice;
            }
        }

        public string[] Names(NameList list)
        {
            if (face == IntPtr.Zero) throw new ObjectDisposedException("Voice");
            var names = new string[lipwright_face_count(face, list)];
            for (var i = 0; i < names.Length; i++) names[i] = Text(lipwright_face_name(face, list, i));
            return names;
        }

        public void Set(string name, double value) { Check(lipwright_voice_set(Handle, Bytes(name), value), name); }

        /// <summary>Sets each field of a JSON object, such as {"jaw": 1.2, "blinks": false}.</summary>
        public void SetStyle(string json)
        {
            if (Regex.Replace(json, Field + "|[{},\\s]", "") != "")
                throw new LipwrightException("The style " + json + " is not a JSON object such as {\"jaw\": 1.2}.");
            string expression = null;
            double intensity = 1, number;
            foreach (Match field in Regex.Matches(json, Field))
            {
                string name = field.Groups[1].Value, word = field.Groups[2].Value, value = field.Groups[3].Value;
                if (!double.TryParse(value, NumberStyles.Float, CultureInfo.InvariantCulture, out number))
                    number = value == "true" ? 1 : value == "false" ? 0 : double.NaN;
                if (name == "expression") expression = word;
                else if (name == "intensity") intensity = number;
                else if (value == "") Check(lipwright_voice_choose(Handle, Bytes(name), Bytes(word)), name);
                else Set(name, number);
            }
            if (expression != null) Express(expression, intensity);
        }

        /// <summary>Adds the first frames of interleaved samples, and gives how many there was room for.</summary>
        public int Push(float[] samples, int frames, int channels, int rate)
        {
            if ((long)frames * channels > samples.Length) throw new ArgumentOutOfRangeException("frames");
            return Check(lipwright_voice_push(Handle, samples, frames, channels, rate), "The sound");
        }

        public void Flush() { lipwright_voice_flush(Handle); }

        public void Reset() { lipwright_voice_reset(Handle); }

        public void Express(string name, double intensity = 1, double at = Now)
        {
            Check(lipwright_voice_express(Handle, Bytes(name), intensity, at), name);
        }

        /// <param name="position">The second of the pushed sound that is being heard, or Now for the newest.</param>
        public void Update(double elapsed, double position)
        {
            lipwright_voice_update(Handle, elapsed, position);
            Copy(lipwright_voice_weights(voice), Weights);
            Copy(lipwright_voice_shapes(voice), Shapes);
            Copy(lipwright_voice_bones(voice), Bones);
        }

        public void Dispose()
        {
            if (voice != IntPtr.Zero) lipwright_voice_destroy(voice);
            if (face != IntPtr.Zero) lipwright_face_destroy(face);
            voice = face = IntPtr.Zero;
            GC.SuppressFinalize(this);
        }

        static void Copy(IntPtr from, float[] to) { if (to.Length > 0) Marshal.Copy(from, to, 0, to.Length); }

        static byte[] Bytes(string text) { return Encoding.UTF8.GetBytes(text + "\0"); }

        static string Text(IntPtr text)
        {
            var length = 0;
            while (Marshal.ReadByte(text, length) != 0) length++;
            var bytes = new byte[length];
            Marshal.Copy(text, bytes, 0, length);
            return Encoding.UTF8.GetString(bytes);
        }

        static int Check(int result, string subject)
        {
            if (result < 0) throw new LipwrightException(subject + ": " + Text(lipwright_error_text(result)));
            return result;
        }

        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_error_text(int error);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_face_create(byte[] bytes, UIntPtr size, out int error);
        [DllImport(Library, CallingConvention = C)] static extern void lipwright_face_destroy(IntPtr face);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_face_count(IntPtr face, NameList list);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_face_name(IntPtr face, NameList list, int index);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_face_bones(IntPtr face);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_voice_create(IntPtr face, double fps, double lookahead, double capacity, out int error);
        [DllImport(Library, CallingConvention = C)] static extern void lipwright_voice_destroy(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_voice_set(IntPtr voice, byte[] name, double value);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_voice_choose(IntPtr voice, byte[] name, byte[] choice);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_voice_push(IntPtr voice, float[] samples, int frames, int channels, int rate);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_voice_flush(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern void lipwright_voice_reset(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern double lipwright_voice_pushed(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_voice_express(IntPtr voice, byte[] name, double intensity, double at);
        [DllImport(Library, CallingConvention = C)] static extern void lipwright_voice_update(IntPtr voice, double elapsed, double position);
        [DllImport(Library, CallingConvention = C)] static extern int lipwright_voice_viseme(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_voice_weights(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_voice_shapes(IntPtr voice);
        [DllImport(Library, CallingConvention = C)] static extern IntPtr lipwright_voice_bones(IntPtr voice);
    }
}
