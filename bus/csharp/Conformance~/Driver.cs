using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>Makes and drops the game, and hands it the other commands.</summary>
    internal sealed class Driver : IDisposable
    {
        private readonly Notes _notes;
        private readonly Dictionary<string, Actor> _prefabs = new();
        private Game? _game;

        public Driver(Notes notes)
        {
            _notes = notes;
        }

        public void Follow(Words words)
        {
            string command = words.Next();
            switch (command)
            {
                case "hello":
                    _notes.Write("speaks http");
                    break;
                case "open":
                    string call = words.Next();
                    Open(call, words.Rest.Select(pair => pair.Split('=', 2)).ToDictionary(p => p[0], p => p[1]));
                    break;
                case "drop":
                    Dispose();
                    break;
                case "prefab":
                    Actor prefab = words.Message(new Actor());
                    _prefabs[prefab.Class] = prefab;
                    break;
                case "tick" when _game == null:
                    break;
                default:
                    (_game ?? throw new InvalidOperationException("no client is open")).Follow(command, words);
                    break;
            }
        }

        public void Dispose()
        {
            _game?.Dispose();
            _game = null;
            _prefabs.Clear();
        }

        private void Open(string call, Dictionary<string, string> given)
        {
            double? Number(string name) =>
                given.TryGetValue(name, out string? text) ? double.Parse(text, CultureInfo.InvariantCulture) : null;

            var options = new ClientOptions
            {
                Servers = given["url"],
                World = given["world"],
                Shard = given["shard"],
                Secret = given.GetValueOrDefault("secret"),
                TrustedCertificates = given.TryGetValue("ca", out string? path) ? File.ReadAllText(path) : null,
                Design = given.GetValueOrDefault("design"),
                Settle = given.ContainsKey("settle"),
                Outbox = given.GetValueOrDefault("outbox"),
                Space = given.GetValueOrDefault("space") switch
                {
                    "unity" => EngineSpace.Unity,
                    "godot" => EngineSpace.Godot,
                    _ => EngineSpace.Unreal,
                },
            };
            options.BufferBytes = (int?)Number("buffer") ?? options.BufferBytes;
            _game?.Dispose();
            _game = null;
            try
            {
                _game = new Game(options, _prefabs, _notes);
                _game.Start(call, Number("lease") ?? 0);
            }
            catch (CoppiceException error)
            {
                _notes.Write(Notes.Failure(call, error));
            }
        }
    }
}
