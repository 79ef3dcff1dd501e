using System;
using System.Collections.Generic;
using Coppice.Events;

namespace Coppice.Conformance
{
    /// <summary>A client, and the levels that it is in.</summary>
    internal sealed class Game : IDisposable
    {
        private static readonly TimeSpan ClosingPatience = TimeSpan.FromSeconds(30);

        private readonly Client _client;
        private readonly EngineSpace _space;
        private readonly Dictionary<string, Actor> _prefabs;
        private readonly Notes _notes;
        private readonly Dictionary<string, GameLevel> _levels = new();

        // Calls that have met a full buffer, or must stay behind one that has. Each says whether it has gone through.
        private readonly Queue<Func<bool>> _backlog = new();

        public Game(ClientOptions options, Dictionary<string, Actor> prefabs, Notes notes)
        {
            _space = options.Space;
            _prefabs = prefabs;
            _notes = notes;
            _client = Client.Open(options);
            _client.EventHeard += heard => notes.Heard($"event {Notes.Hex(heard)}");
            _client.Error += Tell;
        }

        public void Start(string call, double lease) =>
            _notes.Await(call, _client.Start(new ShardStarted { Dedicated = true, Lease = lease }));

        public void Dispose() => _client.Dispose();

        public void Follow(string command, Words words)
        {
            switch (command)
            {
                case "tick":
                    _notes.Tick(_client, TimeSpan.FromTicks(words.Number() * (TimeSpan.TicksPerMillisecond / 1000)));
                    SendBacklog();
                    break;
                case "enter":
                    Enter(words);
                    break;
                case "leave":
                    _levels.Remove(words.Next(), out GameLevel? left);
                    left?.Level.Leave();
                    break;
                case "list":
                    _notes.Write(FindList(words) is { } found ? $"list {Notes.Hex(found.Describe())}" : "none");
                    break;
                case "key":
                    Tracker tracker = List(words).Tracker;
                    InstanceKey key = tracker.KeyAt(words.Number());
                    _notes.Write($"key {Notes.Hex(key)} {tracker.IndexOf(key) ?? -1}");
                    break;
                case "actors":
                    GameLevel? level = _levels.GetValueOrDefault(words.Next());
                    _notes.Write(level == null ? "none" : $"actors {Notes.Hex(level.Describe())}");
                    break;
                default:
                    string call = words.Next();
                    Attempt(call, () => Call(command, call, words));
                    break;
            }
        }

        private void Tell(CoppiceException error)
        {
            // The start fails with the same error, and tells of it.
            if (error == _client.Opened.Error)
            {
                return;
            }
            bool isTrouble = error.Code is ErrorCode.Unavailable or ErrorCode.Untrusted;
            _notes.Heard(isTrouble ? $"trouble {error.Message}" : Notes.Failure("-", error));
        }

        private void Attempt(string call, Action action)
        {
            try
            {
                action();
            }
            catch (CoppiceException error)
            {
                _notes.Write(Notes.Failure(call, error));
            }
        }

        private void Call(string command, string call, Words words)
        {
            switch (command)
            {
                case "send":
                    Batch batch = words.Message(new Batch());
                    Send(call, batch.Events, batch.Atomic);
                    break;
                case "flush":
                    InTurn(() => _notes.Await(call, _client.Flush()));
                    break;
                case "close":
                    InTurn(() => _notes.Await(call, _client.Close(ClosingPatience)));
                    break;
                case "state":
                    Await(call, _client.ReadState(words.Message(new StateRequest())));
                    break;
                case "push":
                    Pending<string> pushed = _client.PushDesign(words.Next(), Build(words.Message(new Design())));
                    _notes.Await(call, pushed, () => new Receipt { Design = pushed.Result });
                    break;
                case "bind":
                    _notes.Await(call, _client.Bind(words.Next()));
                    break;
                case "sync":
                    Await(call, List(words).Sync(words.Message(new Component()).Instances));
                    break;
                default:
                    Event played = Play(command, words);
                    InTurn(() => Send(call, new[] { played }, isAtomic: false), call);
                    break;
            }
        }

        private Event Play(string command, Words words)
        {
            switch (command)
            {
                case "remove":
                    return List(words).PlayRemoval(words.Number());
                case "change":
                    return List(words).PlayChange(words.Number(), words.Message(new InstanceState()));
                case "add":
                    return List(words).PlayAddition(words.Message(new InstanceState()));
                case "clear":
                    return List(words).PlayClearing();
                case "act":
                    Event act = words.Message(new Event());
                    return _levels[act.Level].Play(act);
                default:
                    throw new InvalidOperationException("there is no such command");
            }
        }

        private void Send(string call, IReadOnlyList<Event> events, bool isAtomic)
        {
            if (call == "-" && !isAtomic)
            {
                _client.Send(events);
            }
            else
            {
                Await(call, isAtomic ? _client.SubmitAtomic(events) : _client.Submit(events));
            }
        }

        private void Await<T>(string call, Pending<T> pending) where T : Message
        {
            if (call != "-")
            {
                _notes.Await(call, pending, () => pending.Result);
            }
        }

        private void InTurn(Action send, string call = "-")
        {
            _backlog.Enqueue(() =>
            {
                try
                {
                    send();
                }
                catch (CoppiceException error) when (error.Code != ErrorCode.BufferFull)
                {
                    _notes.Write(Notes.Failure(call, error));
                }
                catch (CoppiceException)
                {
                    return false;
                }
                return true;
            });
            SendBacklog();
        }

        private void SendBacklog()
        {
            while (_backlog.Count > 0 && _backlog.Peek()())
            {
                _backlog.Dequeue();
            }
        }

        private void Enter(Words words)
        {
            string name = words.Next();
            Removal removal = words.Next() == "shift" ? Removal.Shifts : Removal.Swaps;
            Design design = words.Message(new Design());
            Level level = _client.Enter(name, words.Message(new LevelEntered()));
            _levels[name] = new GameLevel(level, design, removal, _space, _prefabs, _notes);
            level.Loaded += (_, _) => _notes.Heard($"restored {name}");
            level.Lost += error =>
            {
                _levels.Remove(name);
                _notes.Heard(error.Code == ErrorCode.PutOut ? $"lost {name}" : Notes.Failure("-", error));
            };
        }

        private Design Build(Design given)
        {
            var builder = new DesignBuilder(_space);
            foreach (Actor actor in given.Actors)
            {
                builder.AddActor(new Actor
                {
                    Name = actor.Name,
                    Class = actor.Class,
                    At = actor.At,
                    Rotation = actor.Rotation,
                    Scale = actor.Scale,
                });
                foreach (Component component in actor.Components)
                {
                    builder.AddComponent(
                        actor.Name, component.Name, component.Mesh, component.Instances, component.Kind);
                }
            }
            return builder.Build();
        }

        private GameList List(Words words) => FindList(words) ?? throw new InvalidOperationException("no such list");

        private GameList? FindList(Words words)
        {
            GameLevel? level = _levels.GetValueOrDefault(words.Next());
            string actor = words.Next();
            string component = words.Next();
            return level?.FindList(actor, component);
        }
    }
}
