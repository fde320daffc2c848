using System;
using System.Collections.Concurrent;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net.WebSockets;
using System.Runtime.Serialization.Json;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using System.Xml;
using System.Xml.Linq;

namespace Lipwright
{
    public struct Frame
    {
        public double Time;
        public float[] Weights;
    }

    /// <summary>A message from the server. The fields that its type lacks are empty.</summary>
    public sealed class Reply
    {
        public string Type, Message;
        public string[] Controls, Roles;
        public Frame[] Frames;

        public static Reply Parse(byte[] json)
        {
            // This reader needs no reflection, so code stripping cannot break it.
            var root = XElement.Load(JsonReaderWriterFactory.CreateJsonReader(json, XmlDictionaryReaderQuotas.Max));
            return new Reply
            {
                Type = (string)root.Element("type"),
                Message = (string)root.Element("message"),
                Controls = root.Elements("controls").Elements().Select(name => name.Value).ToArray(),
                Roles = root.Elements("roles").Elements().Select(name => name.Value).ToArray(),
                Frames = root.Elements("frames").Elements().Select(frame => new Frame
                {
                    Time = (double)frame.Element("time"),
                    Weights = frame.Element("weights").Elements().Select(weight => (float)weight).ToArray(),
                }).ToArray(),
            };
        }
    }

    /// <summary>One WebSocket to `lipwright serve`. No call blocks: the socket is served by other threads.</summary>
    public sealed class Connection : IDisposable
    {
        readonly ConcurrentQueue<object> outgoing = new ConcurrentQueue<object>();
        readonly ConcurrentQueue<Reply> replies = new ConcurrentQueue<Reply>();
        readonly SemaphoreSlim waiting = new SemaphoreSlim(0);
        readonly CancellationTokenSource ending = new CancellationTokenSource();
        readonly Task running;

        public Connection(int port) { running = Task.Run(() => Run(new Uri("ws://127.0.0.1:" + port + "/stream"))); }

        public bool IsLost { get { return running.IsCompleted; } }

        public bool TryReceive(out Reply reply) { return replies.TryDequeue(out reply); }

        public void Start(int sampleRate, int channels, double lookahead, string[] shapes, string style)
        {
            Send(FormattableString.Invariant(
                $"{{\"type\":\"start\",\"version\":1,\"encoding\":\"f32le\",\"sample_rate\":{sampleRate},\"channels\":{channels},\"lookahead\":{lookahead},")
                + "\"shapes\":[" + string.Join(",", shapes.Select(Quote)) + "],\"style\":" + style + "}");
        }

        public void Express(string name, float intensity)
        {
            Send("{\"type\":\"expression\",\"name\":" + Quote(name)
                + ",\"intensity\":" + intensity.ToString(CultureInfo.InvariantCulture) + "}");
        }

        public void Hear(float[] samples)
        {
            var bytes = new byte[samples.Length * sizeof(float)];
            Buffer.BlockCopy(samples, 0, bytes, 0, bytes.Length);
            Send(bytes);
        }

        public void Flush() { Send("{\"type\":\"flush\"}"); }

        public void Interrupt() { Send("{\"type\":\"interrupt\"}"); }

        public void Dispose() { ending.Cancel(); }

        static string Quote(string text)
        {
            return "\"" + string.Concat(text.Select(
                c => c < ' ' || c == '"' || c == '\\' ? "\\u" + ((int)c).ToString("x4") : c.ToString())) + "\"";
        }

        void Send(object message)
        {
            outgoing.Enqueue(message);
            waiting.Release();
        }

        async Task Run(Uri address)
        {
            using (var socket = new ClientWebSocket())
            {
                socket.Options.Proxy = null;
                try
                {
                    await socket.ConnectAsync(address, ending.Token);
                    await Task.WhenAny(Write(socket), Read(socket));
                }
                catch (WebSocketException) { }  // no server yet, which IsLost tells
                finally { ending.Cancel(); }
            }
        }

        async Task Write(WebSocket socket)
        {
            while (true)
            {
                await waiting.WaitAsync(ending.Token);
                object message;
                outgoing.TryDequeue(out message);
                var sound = message as byte[];
                var bytes = new ArraySegment<byte>(sound ?? Encoding.UTF8.GetBytes((string)message));
                var kind = sound == null ? WebSocketMessageType.Text : WebSocketMessageType.Binary;
                await socket.SendAsync(bytes, kind, true, ending.Token);
            }
        }

        async Task Read(WebSocket socket)
        {
            var buffer = new byte[1 << 14];
            var message = new MemoryStream();
            while (true)
            {
                var part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), ending.Token);
                if (part.MessageType == WebSocketMessageType.Close) return;
                message.Write(buffer, 0, part.Count);
                if (!part.EndOfMessage) continue;
                replies.Enqueue(Reply.Parse(message.ToArray()));
                message.SetLength(0);
            }
        }
    }
}
