// Plays two clips on sources that take turns, and reports a mesh's jaw and a bone's at each of 50 frames a second.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using Lipwright;
using UnityEngine;

static class UnityGame
{
    const BindingFlags Private = BindingFlags.Instance | BindingFlags.NonPublic;
    static LipwrightLiveFace[] faces;

    static void Main(string[] arguments)
    {
        CultureInfo.DefaultThreadCurrentCulture = new CultureInfo("de-DE");  // where a half is 0,5
        var first = Source(arguments[2], 16000, 1);
        var second = Source(arguments[3], 48000, 2);
        var names = new[] { "blendShape1.jawOpen", "blendShape1.browDown_L", "Hat \"顔\"\\" };
        var skin = new SkinnedMeshRenderer { sharedMesh = new Mesh { names = names }, weights = new float[] { 0, 0, 40 } };
        var bone = new Transform { localRotation = new Quaternion { degrees = 5 } };
        faces = new[]
        {
            new LipwrightLiveFace { children = new UnityEngine.Object[] { first, second, skin } },
            new LipwrightLiveFace { children = new UnityEngine.Object[0], voices = new[] { first, second }, jawBone = bone },
        };
        foreach (var face in faces) { face.port = int.Parse(arguments[0]); face.command = arguments[1]; }
        faces[1].style = "{\"blinks\": false}";
        faces[0].Express("scowl", 0.5f);
        Call("OnEnable", faces);

        var takes = new List<string>();
        foreach (var source in new[] { first, second, second, null })
        {
            var rows = new List<string>();
            if (source != null) source.isPlaying = true;
            else faces[0].Interrupt();
            for (var frame = 1; frame <= 60; frame++)
            {
                if (source != null) source.timeSamples = frame * source.clip.frequency / 50;
                Step();
                rows.Add(FormattableString.Invariant($"[{skin.weights[0]},{skin.weights[1]},{skin.weights[2]},{bone.localRotation.degrees}]"));
            }
            first.Stop();
            takes.Add("[" + string.Join(",", rows) + "]");
        }
        Call("OnDisable", faces);
        Console.WriteLine("REPORT [" + string.Join(",", takes) + "]");
    }

    // The game's clock waits for the server, so that a busy machine gives the same result.
    static void Step()
    {
        Time.unscaledDeltaTime = 0.02f;
        Call("LateUpdate", faces);
        while (!faces.All(HasCaughtUp))
        {
            Thread.Sleep(10);
            foreach (var face in faces)
            {
                Time.unscaledDeltaTime = Field<object>(Field<Follower>(face, "follower"), "connection") == null ? 0.01f : 0;
                Call("LateUpdate", face);
            }
        }
    }

    static bool HasCaughtUp(LipwrightLiveFace face)
    {
        var follower = Field<Follower>(face, "follower");
        return Field<List<Frame>>(follower, "frames").Any(frame => frame.Time > Field<double>(follower, "time"));
    }

    static T Field<T>(object of, string name) { return (T)of.GetType().GetField(name, Private).GetValue(of); }

    static void Call(string message, params LipwrightLiveFace[] receivers)
    {
        foreach (var face in receivers) typeof(LipwrightLiveFace).GetMethod(message, Private).Invoke(face, null);
    }

    static AudioSource Source(string path, int rate, int channels)
    {
        var bytes = File.ReadAllBytes(path);
        var data = new float[bytes.Length / 4];
        Buffer.BlockCopy(bytes, 0, data, 0, bytes.Length);
        return new AudioSource { clip = new AudioClip { data = data, frequency = rate, channels = channels } };
    }
}
