using System.Linq;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Net;

namespace Coppice.Watching
{
    /// <summary>Reads a state's pages, and joins them.</summary>
    internal static class StatePages
    {
        /// <summary>It takes the request over.</summary>
        public static async Task<State> Read(Service service, StateRequest request)
        {
            Task<State> NextPage() => service.Call("state", request, () => new State(), Timing.Costly);

            State whole = await NextPage().ConfigureAwait(false);
            while (whole.Next.Length > 0)
            {
                request.Page = whole.Next;
                Join(whole, await NextPage().ConfigureAwait(false));
            }
            return whole;
        }

        /// <summary>Appends a page, mending the level and the component that the cut ran through.</summary>
        private static void Join(State whole, State page)
        {
            if (whole.Levels.LastOrDefault() is { } last && page.Levels.FirstOrDefault()?.Level == last.Level)
            {
                Join(last, page.Levels[0]);
                page.Levels.RemoveAt(0);
            }
            whole.Levels.AddRange(page.Levels);
            whole.Players.AddRange(page.Players);
            whole.Next = page.Next;
        }

        private static void Join(LevelState level, LevelState rest)
        {
            ComponentState? last = level.Components.LastOrDefault();
            ComponentState? next = rest.Components.FirstOrDefault();
            if (last != null && (last.Actor, last.Component, last.Mesh) == (next?.Actor, next?.Component, next?.Mesh))
            {
                last.Removed.AddRange(next!.Removed);
                last.Changed.AddRange(next.Changed);
                last.Added.AddRange(next.Added);
                last.Unmatched.AddRange(next.Unmatched);
                last.Instances.AddRange(next.Instances);
                rest.Components.RemoveAt(0);
            }
            level.Components.AddRange(rest.Components);
            rest.Components.Clear();
            level.MergeFrom(rest.ToByteArray());
        }
    }
}
