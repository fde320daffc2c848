using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;

namespace Lipwright
{
    /// <summary>A clip that is playing. Lengths and positions count samples of one channel.</summary>
    public struct Playing
    {
        public object Clip;
        public int SampleRate, Channels, Length, Position;
        /// <summary>Fills an array with the interleaved samples from a position on.</summary>
        public Action<float[], int> Read;
    }

    /// <summary>
    /// Keeps a face in step with a voice. Sound is sent ahead of where it plays, so the frames are back in time.
    /// </summary>
    public sealed class Follower : IDisposable
    {
        const double Ahead = 0.3, Lookahead = 0.12;  // seconds
        const double Jitter = 0.03, Pull = 0.25;  // an audio position moves a buffer at a time, so time only leans on it
        const double Patience = 0.25;  // for which the face holds still without frames, before it rests
        const double Retry = 0.5;
        const int IdleExit = 10;  // a server that was started here stops by itself once the game is gone

        static readonly Dictionary<int, Process> Servers = new Dictionary<int, Process>();

        readonly int port;
        readonly string command, style;
        readonly string[] shapes;
        readonly List<Frame> frames = new List<Frame>();
        Connection connection;
        float[] weights = new float[0];
        Playing last, silence;
        int starts, interruptions;  // sent and not yet answered
        int origin, sent;
        double time, quiet, starved, wait;
        string expression = "neutral";
        float intensity = 1;
        bool complained;

        /// <param name="command">Started with `serve` if no server answers; empty for none.</param>
        /// <param name="style">Fields of Lipwright's Style, as a JSON object.</param>
        public Follower(string[] shapes, int port, string command, string style)
        {
            this.shapes = shapes;
            this.port = port;
            this.command = command;
            // Each face gets its own seed, so that a crowd does not blink together.
            var fields = (style ?? "").Trim().TrimStart('{').TrimEnd('}').Trim();
            this.style = "{\"seed\":" + (uint)GetHashCode() + (fields == "" ? "" : ",") + fields + "}";
            silence = new Playing { Clip = new object(), SampleRate = 16000, Channels = 1, Length = int.MaxValue };
        }

        public event Action<string> Failed = delegate { };

        /// <summary>The shapes that the server moves, and the standard name of each, such as "jawOpen".</summary>
        public string[] Controls { get; private set; } = new string[0];
        public string[] Roles { get; private set; } = new string[0];
        /// <summary>From 0 to 1, for each of the controls.</summary>
        public float[] Weights { get { return weights; } }
        public bool IsReady { get { return connection != null && starts == 0; } }

        public void Express(string name, float strength)
        {
            expression = name;
            intensity = strength;
            if (IsReady) connection.Express(name, strength);
        }

        /// <summary>Call once a frame, with what is playing. Null, as after a stop, closes the mouth.</summary>
        public void Update(Playing? playing, double seconds)
        {
            starved += seconds;
            if (Connect(seconds))
            {
                Receive();
                Feed(playing ?? Silence(seconds), seconds);
                Pose();
            }
            if (starved > Patience) Array.Clear(Weights, 0, Weights.Length);
        }

        public void Dispose()
        {
            if (connection != null) connection.Dispose();
            connection = null;
        }

        bool Connect(double seconds)
        {
            if (connection != null && connection.IsLost)
            {
                Dispose();
                StartServer();
                wait = Retry;
            }
            if (connection == null && (wait -= seconds) <= 0)
            {
                connection = new Connection(port);
                last = new Playing();
                starts = interruptions = 0;
                frames.Clear();
            }
            return connection != null;
        }

        void StartServer()
        {
            if (string.IsNullOrEmpty(command) || complained) return;
            var arguments = "serve --port " + port + " --idle-exit " + IdleExit;
            if (!Servers.ContainsKey(port))
            {
                var start = new ProcessStartInfo(command, arguments) { UseShellExecute = false, CreateNoWindow = true };
                try { Servers[port] = Process.Start(start); }
                catch (Win32Exception) { Servers[port] = null; }
            }
            complained = Servers[port] == null || Servers[port].HasExited;
            if (!complained) return;
            Servers.Remove(port);
            Failed("\"" + command + " " + arguments + "\" does not run. Install Lipwright, or set Command.");
        }

        void Receive()
        {
            Reply reply;
            while (connection.TryReceive(out reply))
            {
                if (reply.Type == "error") Failed(reply.Message);
                if (reply.Type == "interrupted") interruptions--;
                if (reply.Type == "ready" && --starts == 0)
                {
                    Servers.Remove(port);
                    Controls = reply.Controls;
                    Roles = reply.Roles;
                    Array.Resize(ref weights, Controls.Length);
                    connection.Express(expression, intensity);
                }
                if (starts == 0 && interruptions == 0) frames.AddRange(reply.Frames);
            }
        }

        /// <summary>Between clips the server hears silence, so that blinks and expressions go on.</summary>
        Playing Silence(double seconds)
        {
            quiet = (quiet + seconds) % 3600;
            silence.Position = (int)(quiet * silence.SampleRate);
            return silence;
        }

        void Feed(Playing now, double seconds)
        {
            if (now.SampleRate != last.SampleRate || now.Channels != last.Channels)
            {
                connection.Start(now.SampleRate, now.Channels, Lookahead, shapes, style);
                starts++;
                frames.Clear();
                last = new Playing { SampleRate = now.SampleRate, Channels = now.Channels };
                silence.SampleRate = now.SampleRate;
                silence.Channels = now.Channels;
            }
            if (starts > 0) return;
            if (now.Clip != last.Clip || now.Position < last.Position || now.Position > sent)
            {
                connection.Interrupt();
                interruptions++;
                frames.Clear();
                // A clip is first seen a moment after it began, and its first sound may be a closure.
                origin = sent = now.Position < Ahead * now.SampleRate ? 0 : now.Position;
                time = (double)(now.Position - origin) / now.SampleRate - seconds;
            }
            last = now;
            var played = (double)(now.Position - origin) / now.SampleRate;
            var off = Math.Max(-Jitter, Math.Min(time + seconds - played, Jitter));
            time = played + off * Math.Exp(-seconds / Pull);

            var until = (int)Math.Min(now.Position + Ahead * now.SampleRate, now.Length);
            if (until <= sent) return;
            var samples = new float[(until - sent) * now.Channels];
            if (now.Read != null) now.Read(samples, sent);
            connection.Hear(samples);
            if ((sent = until) == now.Length) connection.Flush();
        }

        void Pose()
        {
            while (frames.Count > 1 && frames[1].Time <= time) frames.RemoveAt(0);
            if (frames.Count == 0 || time > frames[0].Time + Patience) return;
            Frame before = frames[0], after = frames[Math.Min(1, frames.Count - 1)];
            var part = after.Time > before.Time ? Math.Max((time - before.Time) / (after.Time - before.Time), 0) : 0;
            for (var i = 0; i < Weights.Length; i++)
                Weights[i] = before.Weights[i] + (float)part * (after.Weights[i] - before.Weights[i]);
            starved = 0;
        }
    }
}
