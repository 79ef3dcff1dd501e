using System.Collections.Generic;
using System.Threading.Tasks;
using Coppice.Events;
using Coppice.Net;
using Coppice.Wire;

namespace Coppice.Designs
{
    /// <summary>
    /// Cuts a design into pages that each fit a request. It cuts exactly where <c>coppice design push</c> does, since a
    /// large design's hash is that of its pages.
    /// </summary>
    internal sealed class DesignPages
    {
        private const int PageBytes = 512 << 10;

        /// <summary>What each entry counts for beside its own size.</summary>
        private const int Framing = 4;

        private readonly Writer _scratch = new();
        private readonly List<Design> _pages = new();
        private int _used;

        // The last page's copies of what is being cut, if it has any yet.
        private Actor? _actor;
        private Component? _component;

        /// <summary>Stores a design of any size, and returns its hash. No world changes.</summary>
        public static async Task<string> Stage(Service service, Design design)
        {
            var joined = new Design();
            foreach (Design page in new DesignPages().Cut(design))
            {
                joined.Parts.Add(await StagePage(service, page).ConfigureAwait(false));
            }
            return joined.Parts.Count == 1 ? joined.Parts[0] : await StagePage(service, joined).ConfigureAwait(false);
        }

        private static async Task<string> StagePage(Service service, Design page)
        {
            var request = new StageRequest { Design = page };
            return (await service.Call("stage", request, () => new Staged(), Timing.Costly).ConfigureAwait(false)).Hash;
        }

        private List<Design> Cut(Design design)
        {
            if (SizeOf(design) <= PageBytes)
            {
                return new List<Design> { design };
            }
            _pages.Add(design.WithoutLists());
            _used = SizeOf(_pages[0]);
            design.Actors.ForEach(Add);
            design.Areas.ForEach(area => PageFor(SizeOf(area)).Areas.Add(area));
            design.Triggers.ForEach(trigger => PageFor(SizeOf(trigger)).Triggers.Add(trigger));
            design.Collections.ForEach(collection => PageFor(SizeOf(collection)).Collections.Add(collection));
            return _pages;
        }

        private void Add(Actor actor)
        {
            Actor head = actor.WithoutComponents();
            PageFor(SizeOf(head)).Actors.Add(head);
            _actor = head;
            foreach (Component component in actor.Components)
            {
                _component = null;
                Resume(PageFor(SizeOf(component.WithoutInstances())), actor, component);
                foreach (Instance instance in component.Instances)
                {
                    Resume(PageFor(SizeOf(instance)), actor, component).Instances.Add(instance);
                }
            }
        }

        /// <summary>Returns the page to put so many more bytes on.</summary>
        private Design PageFor(int size)
        {
            if (_used > 0 && _used + size > PageBytes)
            {
                _pages.Add(new Design());
                _used = 0;
                _actor = null;
                _component = null;
            }
            _used += size + Framing;
            return _pages[^1];
        }

        /// <summary>Returns a page's copy of a component, which it makes if need be.</summary>
        private Component Resume(Design page, Actor actor, Component component)
        {
            if (_actor == null)
            {
                _actor = new Actor { Name = actor.Name };
                page.Actors.Add(_actor);
            }
            if (_component == null)
            {
                _component = component.WithoutInstances();
                _actor.Components.Add(_component);
            }
            return _component;
        }

        private int SizeOf(Message message)
        {
            _scratch.Clear();
            message.Write(_scratch);
            return _scratch.Length;
        }

        private int SizeOf(in Instance instance)
        {
            _scratch.Clear();
            _scratch.InstanceFields(instance);
            return _scratch.Length;
        }
    }
}
