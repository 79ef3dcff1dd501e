using System;
using System.Linq;
using System.Text.RegularExpressions;
using Coppice.Wire;

namespace Coppice
{
    /// <summary>Where a <see cref="Client"/> writes, and as whom. World and Shard are required.</summary>
    public sealed class ClientOptions
    {
        public string World { get; set; } = "";

        /// <summary>Names this game server. Two clients of a world must not share a name.</summary>
        public string Shard { get; set; } = "";

        /// <summary>
        /// The service's HTTP addresses, separated by commas. The client moves on from one that fails.
        /// </summary>
        public string Servers { get; set; } = "http://127.0.0.1:8422";

        /// <summary>The secret of a user in the service's access file. Never ship it in a build for players.</summary>
        public string? Secret { get; set; }

        /// <summary>The text of a PEM file whose certificates are trusted beside the system's.</summary>
        public string? TrustedCertificates { get; set; }

        /// <summary>The axes and the unit in which levels and trackers speak to the game.</summary>
        public EngineSpace Space { get; set; } = EngineSpace.Unreal;

        /// <summary>
        /// Pins the manifest that this build was made for: while the world has another, writes and entries fail with
        /// DesignMismatch. The pin follows the client's own Bind and PushDesign.
        /// </summary>
        public string? Design { get; set; }

        /// <summary>Holds a clock event's receipt until its regrowth and resets are logged, for 2 s at most.</summary>
        public bool Settle { get; set; }

        /// <summary>Bounds the encoded events that have no receipt yet.</summary>
        public int BufferBytes { get; set; } = 4 << 20;

        /// <summary>
        /// A folder of this shard's own that keeps events until they are answered. Opening sends what an earlier client
        /// left there, each event once.
        /// </summary>
        public string? Outbox { get; set; }

        /// <summary>Carries requests in place of HttpClient. It stays the caller's to dispose of.</summary>
        public ITransport? Transport { get; set; }

        /// <summary>Returns a copy that the game can't change, or throws what is wrong.</summary>
        internal ClientOptions Checked()
        {
            string? fault = WorldFault(World ?? "") ?? Check.Name(nameof(Shard), Shard, needed: true) ?? OtherFault();
            return fault == null
                ? (ClientOptions)MemberwiseClone()
                : throw new CoppiceException(ErrorCode.Invalid, fault);
        }

        internal Uri[] ParseServers() => Array.ConvertAll((Servers ?? "").Split(','), ParseServer);

        private static Uri ParseServer(string address)
        {
            if (address.Contains('@', StringComparison.Ordinal))
            {
                throw new CoppiceException(
                    ErrorCode.Invalid, "Servers: an address holds a login; give the secret as Secret");
            }
            bool isUrl = Uri.TryCreate(address.Trim().TrimEnd('/') + "/", UriKind.Absolute, out Uri? server);
            if (!isUrl || server.Scheme is not ("http" or "https"))
            {
                throw new CoppiceException(
                    ErrorCode.Invalid,
                    $"Servers: \"{address}\" is no http:// or https:// address; give that of ingest's --http");
            }
            return server;
        }

        private static string? WorldFault(string world) =>
            world.Length <= Limits.WorldNameBytes && Regex.IsMatch(world, @"\A[a-z0-9][a-z0-9_-]*\z")
                ? null
                : $"World: \"{world}\" is not a world's name; use up to {Limits.WorldNameBytes} of " +
                    "a-z, 0-9, _ and -, starting with a letter or digit";

        private string? OtherFault() => this switch
        {
            { BufferBytes: <= 0 } => "BufferBytes: must be above 0",
            { Space: null } => "Space: is null; give EngineSpace.Unity, Godot or Unreal",
            { Secret: { } secret } when secret.Any(letter => letter is < ' ' or > '~') =>
                "Secret: holds what no header can, such as a line break; trim the secret",
            { Transport: not null, TrustedCertificates: not null } =>
                "TrustedCertificates: a Transport of your own must do its own trusting; leave one of the two out",
            _ => null,
        };
    }
}
