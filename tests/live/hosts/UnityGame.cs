// Plays a line in each way that a game can, at 50 frames a second, and reports what the characters' faces did.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using Lipwright;
using UnityEditor.AssetImporters;
using UnityEngine;

static class UnityGame
{
    const int Frames = 165, Step = 320;  // samples in a frame at 16 kHz
    static readonly List<string> Report = new List<string>();
    static string folder;
    static float[] speech;

    static void Main(string[] arguments)
    {
        CultureInfo.DefaultThreadCurrentCulture = new CultureInfo("de-DE");  // where a half is 0,5
        Time.unscaledDeltaTime = 0.02f;
        folder = arguments[0];
        speech = Floats("mono.f32");

        var hero = Character("hero", "blendShape1.jawOpen", "browDownLeft", "Hat \"顔\"");
        var skin = hero.GetComponentInChildren<SkinnedMeshRenderer>();
        skin.weights[2] = 40;
        var jaw = hero.gameObject.AddComponent<Transform>();
        jaw.name = "Jaw";
        jaw.localRotation = Quaternion.Euler(new Vector3(5, 0, 0));
        AudioSource first = Source(hero, speech, 16000, 1), second = Source(hero, Floats("stereo.f32"), 48000, 2);
        hero.style = "{\"lips\": 1.0, \"blinks\": false, \"driver\": \"phones\"}";
        Func<double[]> look = () => new[] { skin.weights[0] / 100, Angle(jaw), jaw.localPosition.x, skin.weights[1], skin.weights[2] };

        Take("first", hero, frame => Play(first, frame), look);
        Take("second", hero, frame => Play(second, frame), look);
        Take("again", hero, frame => Play(second, frame), look);
        first.clip.loadType = AudioClipLoadType.Streaming;
        Take("streamed", hero, frame =>
        {
            Play(first, frame);
            foreach (var tap in hero.GetComponentsInChildren<LipwrightTap>()) Call(tap, "OnAudioFilterRead", Slice(frame), 1);
        }, look);

        var ring = new AudioClip { data = new float[16000], frequency = 16000, channels = 1 };
        var written = 0;
        hero.FollowMicrophone(ring, () => written % 16000);
        Take("microphone", hero, frame => { foreach (var sample in Slice(frame)) ring.data[written++ % 16000] = sample; }, look);
        Take("whisper", hero, frame => { foreach (var sample in Slice(frame)) ring.data[written++ % 16000] = sample / 1000; }, look);
        hero.FollowMicrophone(null, null);

        hero.Express("scowl", 0.5f);
        var stopped = false;
        Take("interrupted", hero, frame =>
        {
            if (frame > 30 && skin.weights[0] > 15) { hero.Interrupt(); stopped = true; }
            if (!stopped) Play(second, frame);
        }, () => look().Concat(new[] { stopped ? 1.0 : 0 }).ToArray());
        Call(hero, "OnDisable");
        Report.Add("\"disabled\":" + Json(look()));

        var avatar = Character("avatar", "Fcl_MTH_A");
        avatar.gameObject.AddComponent<UniVRM10.Vrm10Instance>();
        var voice = Source(avatar, speech, 16000, 1);
        Take("avatar", avatar, frame => Play(voice, frame), () => new double[] { avatar.GetComponentInChildren<SkinnedMeshRenderer>().weights[0] / 100 });

        var looker = Character("strict", "Fcl_MTH_A", "Eye_Left", "Eye_Right", "Eye_Up", "Eye_Down");
        looker.gameObject.AddComponent<UniVRM10.Vrm10Instance>();
        looker.voices = new[] { voice };
        looker.style = "{\"seed\": 0}";
        Take("gaze", looker, frame => Play(voice, frame), () => new double[] { looker.GetComponentInChildren<SkinnedMeshRenderer>().weights.Skip(1).Sum() });

        var puppet = Character("arkit");
        puppet.jawBone = new Transform();
        puppet.voices = new[] { voice };
        Take("jawBone", puppet, frame => Play(voice, frame), () => new[] { Angle(puppet.jawBone) * 180 / Math.PI / 20 });

        LipwrightLiveFace faceless = Character("arkit", "Hat"), damaged = Character("arkit", "jawOpen"), styled = Character("arkit", "jawOpen");
        damaged.face.bytes = damaged.face.bytes.Take(200).ToArray();
        styled.style = "{\"jaws\": 1}";
        foreach (var wrong in new[] { faceless, damaged, styled })
            for (var frame = 0; frame < 2 && wrong.enabled; frame++) Call(wrong, "Update");
        Console.WriteLine("REPORT {" + string.Join(",", Report) + "}");
    }

    static void Take(string title, LipwrightLiveFace face, Action<int> before, Func<double[]> look)
    {
        var rows = new List<string>();
        for (var frame = 1; frame <= Frames; frame++)
        {
            before(frame);
            var scripts = face.GetComponentsInChildren<MonoBehaviour>().OrderBy(it => it.GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0).ToList();
            foreach (var message in new[] { "Update", "LateUpdate" })
                foreach (var script in scripts) Call(script, message);
            rows.Add(Json(look()));
        }
        Report.Add("\"" + title + "\":[" + string.Join(",", rows) + "]");
    }

    static LipwrightLiveFace Character(string face, params string[] shapes)
    {
        var context = new AssetImportContext { assetPath = Path.Combine(folder, face + ".lipface") };
        new LipwrightFaceImporter().OnImportAsset(context);
        var character = new GameObject();
        var skin = character.AddComponent<SkinnedMeshRenderer>();
        skin.sharedMesh = new Mesh { names = shapes };
        skin.weights = new float[shapes.Length];
        var made = character.AddComponent<LipwrightLiveFace>();
        made.face = (LipwrightFace)context.mainObject;
        return made;
    }

    static AudioSource Source(Component on, float[] data, int rate, int channels)
    {
        var source = on.gameObject.AddComponent<AudioSource>();
        source.clip = new AudioClip { data = data, frequency = rate, channels = channels };
        return source;
    }

    static void Play(AudioSource source, int frame)
    {
        source.timeSamples = frame * source.clip.frequency / 50;
        source.isPlaying = true;
        if (source.timeSamples >= source.clip.samples) source.Stop();
    }

    static float[] Slice(int frame) { return speech.Concat(new float[Frames * Step]).Skip((frame - 1) * Step).Take(Step).ToArray(); }

    static double Angle(Transform bone) { return 2 * Math.Asin(bone.localRotation.x); }

    static string Json(double[] row) { return "[" + string.Join(",", row.Select(it => it.ToString("R", CultureInfo.InvariantCulture))) + "]"; }

    static void Call(object receiver, string message, params object[] arguments)
    {
        receiver.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(receiver, arguments);
    }

    static float[] Floats(string file)
    {
        var bytes = File.ReadAllBytes(Path.Combine(folder, file));
        var data = new float[bytes.Length / 4];
        Buffer.BlockCopy(bytes, 0, data, 0, bytes.Length);
        return data;
    }
}
